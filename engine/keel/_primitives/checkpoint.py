"""The primitives behind `checkpoint`: a call whose partial evaluation keeps arguments in place of residuals."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

from keel._core.array import Array
from keel._core.loops import Operand, Step
from keel._core.plans import CallSite, Switch
from keel._core.primitive import Primitive
from keel._core.program import Equation, Program, interpret, prune, without_unused_inputs
from keel._core.staging import stage_closed
from keel._primitives.call import call_family, inlined, interpreted, without_calls
from keel._transforms.masks import Mask, groups, kept, merge, partition
from keel._transforms.partial import PartialTrace, split_program

Policy: TypeAlias = Callable[..., bool] | None


class _Halves(NamedTuple):
    now: Program
    """From the known operands to the known results, followed by what the policy keeps."""
    again: Program
    """From the `needed` operands and what was kept to the `waiting` results."""
    needed: Mask
    waiting: Mask


def _halves(program: Program, unknown: Mask, policy: Policy) -> _Halves:
    split = program.derived(split_program, unknown)
    now = without_calls(split.now)

    def is_kept(equation: Equation) -> bool:
        return policy is not None and policy(
            equation.primitive, *(x.type for x in equation.operands), **equation.params
        )

    repeated, once = partition(list(map(is_kept, now.equations)), now.equations)
    saved = tuple(result for equation in once for result in equation.results)
    # An effect has happened in the forward pass. Only a collective whose result is needed happens twice.
    residuals = prune(Program(now.inputs + saved, tuple(repeated), now.outputs[split.ready :]), effects=False)

    def recomputed(*values: Array) -> list[Array]:
        operands, given = groups(values, len(unknown))
        known, rest = partition(unknown, operands)
        forwarded = [operands[position] for position in split.forwarded]
        return interpret(split.later, [*forwarded, *interpret(residuals, known + given), *rest])

    types = program.input_types + [variable.type for variable in saved]
    again, used = without_unused_inputs(prune(stage_closed(recomputed, types, "checkpoint")))
    outputs = (*now.outputs[: split.ready], *kept(used[len(unknown) :], saved))
    return _Halves(prune(Program(now.inputs, now.equations, outputs)), again, used[: len(unknown)], split.waiting)


def _split(trace: PartialTrace, operands: Sequence[Array], *, program: Program, name: str, policy: Policy) -> Any:
    unknown = tuple(map(trace.owns, operands))
    now, again, needed, waiting = program.derived(_halves, unknown, policy)
    early = trace.parent.run(interpret, now, partition(unknown, operands)[0])
    given = [*kept(needed, operands), *early[waiting.count(False) :]]
    return merge(waiting, early, trace.record(recompute_p, given, {"program": again, "name": name, "policy": policy}))


def _recompute_call(site: CallSite, *operands: Operand, program: Program, **_: Any) -> list[Step]:
    return [site.call(Switch((site.plan(program),)), list(map(site.stored, operands)))]


checkpoint_p: Primitive = call_family("checkpoint", _split, evaluate=interpreted, on_gpu=inlined, expand=inlined)

# It is compiled apart. Inlined, its work would be recognised as a repeat, and the first results kept after all.
recompute_p: Primitive = call_family("recompute", _split, evaluate=interpreted, on_gpu=inlined, call=_recompute_call)
