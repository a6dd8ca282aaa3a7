"""The primitive behind `while_loop`. Its test and its body both take the `shared` operands, and then the carry."""

import itertools
from collections.abc import Sequence
from typing import Any, NoReturn

from keel._core.array import Array
from keel._core.dtypes import BOOL
from keel._core.loops import Operand, Step
from keel._core.plans import CallSite, While
from keel._core.primitive import MappedAxis, Primitive, user_line
from keel._core.program import Program, Var, interpret, prune
from keel._core.staging import stage_closed
from keel._core.types import ArrayType
from keel._primitives import reductions, views
from keel._primitives.elementwise import select_p
from keel._primitives.nested import check_types, front_axes, in_front, loop_on_gpu, run_compiled, settled, with_zeros
from keel._primitives.rules import BatchAxes, Tangents
from keel._primitives.scan import paired
from keel._transforms.batching import batch_program
from keel._transforms.forward import jvp_program
from keel._transforms.masks import Mask, kept, merge, partition, presence, spread
from keel._transforms.partial import PartialTrace, Split, split_program


def _while_type(*operands: ArrayType, test: Program, body: Program, shared: int) -> list[ArrayType]:
    if not 0 <= shared <= len(operands):
        raise TypeError(f"A loop cannot share {shared} of {len(operands)} operands.")
    check_types("The test of this loop takes", test.input_types, operands)
    check_types("The body of this loop takes", body.input_types, operands)
    check_types("The test of this loop must return", [ArrayType((), BOOL)], test.output_types)
    check_types("The body of this loop must carry", body.input_types[shared:], body.output_types)
    return body.input_types[shared:]


def _while_call(site: CallSite, *operands: Operand, test: Program, body: Program, shared: int) -> list[Step]:
    action = While(site.plan(test), site.plan(body, range(shared, len(operands))))
    call = site.call(action, [*map(site.stored, operands[:shared]), *site.results])
    return [*itertools.chain(*map(site.copy, operands[shared:], site.results)), call]


def _while_jvp(
    p: Primitive, primals: Sequence[Array], tangents: Tangents, *, test: Program, body: Program, shared: int
) -> Any:
    given = presence(tangents)
    carry = settled(given[shared:], lambda mask: body.derived(jvp_program, given[:shared] + mask)[1])
    moving = given[:shared] + carry
    derived, _ = body.derived(jvp_program, moving, carry)
    ignored = map(Var, kept(moving, test.input_types))
    operands = [*primals, *with_zeros(moving, [primal.type for primal in primals], tangents)]
    results = p.bind(
        *paired(operands, moving, shared),
        test=Program(tuple(paired([*test.inputs, *ignored], moving, shared)), test.equations, test.outputs),
        body=Program(tuple(paired(derived.inputs, moving, shared)), derived.equations, derived.outputs),
        shared=shared + sum(moving[:shared]),
    )
    return results[: len(carry)], spread(carry, results[len(carry) :])


def _known_part(split: Split) -> Program:
    return prune(Program(split.now.inputs, split.now.equations, split.now.outputs[: split.ready]))


def _while_split(trace: PartialTrace, operands: Sequence[Array], **params: Any) -> list[Array]:
    """There is nowhere to keep the residuals of an unknown number of passes, so the second part repeats the first."""
    test, body, shared, given = params["test"], params["body"], params["shared"], tuple(map(trace.owns, operands))
    carry = settled(given[shared:], lambda mask: body.derived(split_program, given[:shared] + mask).waiting)
    unknown = given[:shared] + carry
    late: list[Array] = trace.record(while_p, operands, params)
    if (decision := test.derived(split_program, unknown)).waiting[0]:
        return late
    early = trace.parent.run(
        while_p.bind,
        *partition(unknown, operands)[0],
        test=_known_part(decision),
        body=_known_part(body.derived(split_program, unknown, carry)),
        shared=unknown[:shared].count(False),
    )
    return merge(carry, early, kept(carry, late))


def _while_transpose(*_: Any, **__: Any) -> NoReturn:
    raise ValueError(
        f"{user_line()}: reverse-mode differentiation cannot go through while_loop, or fori_loop with traced bounds, "
        "since it must store a number of passes that is not known. Use scan, or fori_loop with Python integers as "
        "bounds; or use jvp or jacfwd; or give the function a custom_vjp."
    )


def _while_batch(
    axis: MappedAxis, operands: Sequence[Array], axes: BatchAxes, *, test: Program, body: Program, shared: int
) -> Any:
    def batched(program: Program, carry: Mask, forced: Mask) -> tuple[Program, list[int | None]]:
        return program.derived(batch_program, axis, (*axes[:shared], *front_axes(carry)), forced)

    carry = settled(presence(axes[shared:]), lambda mask: presence(batched(body, mask, mask)[1]))
    together, (test_axis,) = batched(test, carry, ())
    if test_axis is None:
        test, body = together, batched(body, carry, carry)[0]
    else:
        # The loop runs until the last example has finished. The others keep their values meanwhile.
        carry = (True,) * len(carry)
        each, step = batched(test, carry, (True,))[0], batched(body, carry, carry)[0]

        def any_running(*xs: Array) -> list[Array]:
            (running,) = interpret(each, xs)
            return [reductions.max_p(running, axes=(0,)) if axis.size else views.full(ArrayType((), BOOL), False)]

        def masked(*xs: Array) -> list[Array]:
            (running,), pairs = interpret(each, xs), zip(interpret(step, xs), xs[shared:], strict=True)
            return [select_p(views.broadcast(running, new.shape, (0,)), new, old) for new, old in pairs]

        test, body = (stage_closed(function, step.input_types, "vmap") for function in (any_running, masked))
    first = in_front(carry, operands[shared:], axes[shared:], axis.size)
    return while_p.bind(*operands[:shared], *first, test=test, body=body, shared=shared), front_axes(carry)


while_p: Primitive = Primitive(
    "while",
    infer=_while_type,
    evaluate=lambda *data, **params: run_compiled(while_p, data, params),
    on_gpu=lambda *operands, **params: loop_on_gpu(while_p, operands, params),
    jvp=_while_jvp,
    split=_while_split,
    transpose=_while_transpose,
    batch=_while_batch,
    sees_axis=True,
    call=_while_call,
    multiple_results=True,
)
