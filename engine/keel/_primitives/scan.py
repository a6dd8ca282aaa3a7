"""The primitive behind `scan`: a loop of fixed length.

Its operands are `shared` values that every pass sees whole, the first `carried` values, and sequences of which each
pass sees one row. The body returns the next carry and one row of each stack. The results are the last carry and the
stacks.
"""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

from keel._core.array import Array
from keel._core.loops import Operand, Step
from keel._core.plans import CallSite, Scan
from keel._core.primitive import MappedAxis, Primitive
from keel._core.program import Atom, Equation, Program, interpret, prune, used_inputs
from keel._core.staging import stage_closed
from keel._core.types import ArrayType
from keel._primitives import views
from keel._primitives.call import without_calls
from keel._primitives.nested import check_types, front_axes, in_front, loop_on_gpu, run_compiled, settled, with_zeros
from keel._primitives.residuals import choose_residuals
from keel._primitives.rules import BatchAxes, MaybeLinear, Tangents, type_of_operand
from keel._transforms.batching import batch_program
from keel._transforms.forward import jvp_program
from keel._transforms.masks import Mask, groups, kept, merge, partition, presence, present, spread
from keel._transforms.partial import PartialTrace, split_program
from keel._transforms.transpose import backward


class _Loop(NamedTuple):
    """The parameters."""

    body: Program
    length: int
    reverse: bool
    shared: int
    carried: int

    def parts(self, operands: Sequence[Any]) -> list[list[Any]]:
        return groups(operands, self.shared, self.carried)

    def around(self, body: Program, shared: int, carried: int) -> dict[str, Any]:
        return self._replace(body=body, shared=shared, carried=carried)._asdict()

    def with_carry(self, mask: Sequence[Any], carry: Sequence[Any]) -> tuple[Any, ...]:
        return (*mask[: self.shared], *carry, *mask[self.shared + self.carried :])


def _scan_type(*operands: ArrayType, **params: Any) -> list[ArrayType]:
    loop = _Loop(**params)
    if min(loop.length, loop.shared, loop.carried) < 0 or loop.shared + loop.carried > len(operands):
        raise TypeError(f"scan cannot make {loop.length} passes with {loop.shared} + {loop.carried} of its operands.")

    def stacked(rows: Sequence[ArrayType]) -> list[ArrayType]:
        return [row.with_shape((loop.length, *row.shape)) for row in rows]

    shared, carry, rows = loop.parts(loop.body.input_types)
    check_types("This scan takes", [*shared, *carry, *stacked(rows)], operands)
    check_types("The body of this scan must carry", carry, loop.body.output_types[: loop.carried])
    return [*carry, *stacked(loop.body.output_types[loop.carried :])]


def _scan_call(site: CallSite, *operands: Operand, **params: Any) -> list[Step]:
    loop = _Loop(**params)
    shared, first, sequences = loop.parts(operands)
    carry = site.results[: loop.carried]
    body = site.plan(loop.body, range(loop.shared, loop.shared + loop.carried))
    reads = [*map(site.stored, shared), *carry, *map(site.stored, sequences)]
    return [*itertools.chain(*map(site.copy, first, carry)), site.call(Scan(body, *loop[1:]), reads)]


def paired(values: Sequence[Any], moving: Sequence[bool], *counts: int) -> list[Any]:
    """From all values followed by the tangents of the moving ones, to each group followed by its own tangents."""
    primals, tangents = groups(values[: len(moving)], *counts), groups(spread(moving, values[len(moving) :]), *counts)
    return [value for own, moved in zip(primals, tangents, strict=True) for value in (*own, *present(moved))]


def _scan_jvp(p: Primitive, primals: Sequence[Array], tangents: Tangents, **params: Any) -> Any:
    loop, given = _Loop(**params), presence(tangents)
    carry = settled(loop.parts(given)[1], lambda mask: loop.body.derived(jvp_program, loop.with_carry(given, mask))[1])
    moving = loop.with_carry(given, carry)
    derived, moved = loop.body.derived(jvp_program, moving, carry)
    inputs = paired(derived.inputs, moving, loop.shared, loop.carried)
    body = Program(tuple(inputs), derived.equations, tuple(paired(derived.outputs, moved, loop.carried)))
    operands = [*primals, *with_zeros(moving, [primal.type for primal in primals], tangents)]
    around = loop.around(body, loop.shared + sum(moving[: loop.shared]), loop.carried + sum(carry))
    results = p.bind(*paired(operands, moving, loop.shared, loop.carried), **around)
    last, last_moved, stacks, stacks_moved = groups(results, loop.carried, sum(carry), len(moved) - loop.carried)
    return last + stacks, spread(moved, last_moved + stacks_moved)


def _scan_split(trace: PartialTrace, operands: Sequence[Array], **params: Any) -> list[Array]:
    """The first loop stacks only what the second cannot cheaply compute from other stacks, rows and shared values."""
    loop, given = _Loop(**params), tuple(map(trace.owns, operands))
    body = loop.body.derived(without_calls)
    carry = settled(
        loop.parts(given)[1], lambda mask: body.derived(split_program, loop.with_carry(given, mask)).waiting
    )
    unknown = loop.with_carry(given, carry)
    split = body.derived(split_program, unknown, carry)
    (known_positions, unknown_positions), now = partition(unknown, range(len(unknown))), split.now
    known = [operands[position] for position in known_positions]
    shared, carried = unknown[: loop.shared].count(False), carry.count(False)

    inputs = dict(zip(known_positions, now.inputs, strict=True))
    wanted = [*(inputs[position] for position in split.forwarded), *now.outputs[split.ready :]]
    ready = now.outputs[: split.ready]
    once, stacked, again = choose_residuals(now, shared, carried, ready[carried:], wanted)

    first = prune(Program(now.inputs, now.equations, (*ready, *stacked)))
    constants = trace.parent.run(interpret, once, known[:shared])
    early = trace.parent.run(scan_p.bind, *known, **loop.around(first, shared, carried))
    rows: dict[Atom, Array] = dict(zip(first.outputs[carried:], early[carried:], strict=True))
    rows.update(zip(now.inputs[shared + carried :], known[shared + carried :], strict=True))
    varying = again.inputs[len(constants) :]

    def second(*values: Array) -> list[Array]:
        wholes, own, row = groups(values, len(constants), len(unknown_positions))
        return interpret(split.later, [*interpret(again, wholes + row), *own])

    types = [*once.output_types, *split.later.input_types[len(wanted) :], *(variable.type for variable in varying)]
    later = stage_closed(second, types, "partial evaluation")
    everything = [*constants, *(operands[position] for position in unknown_positions), *map(rows.__getitem__, varying)]
    around = loop.around(later, len(constants) + loop.shared - shared, sum(carry))
    return merge(split.waiting, early, trace.record(scan_p, everything, around))


def _scan_transpose(cotangents: Tangents, *operands: MaybeLinear, **params: Any) -> Tangents:
    """The loop backwards. It carries the cotangents of the carry, and the sums of those of the shared operands."""
    loop = _Loop(**params)
    linear = loop.with_carry([isinstance(x, ArrayType) for x in operands], [True] * loop.carried)
    linear_shared, _, linear_rows = loop.parts(linear)
    shared, carry, sequences = loop.parts(operands)
    fixed, summed = partition(linear_shared, shared)
    sums = [views.full(type_of_operand(x), 0) for x in summed]
    last = with_zeros([True] * loop.carried, list(map(type_of_operand, carry)), cotangents[: loop.carried])
    rows, seeds = partition(linear_rows, sequences)[0], cotangents[loop.carried :]

    def transposed(*values: Array) -> list[Array]:
        wholes, totals, carried, row, seed = groups(values, len(fixed), len(sums), len(last), len(rows))
        arguments = spread([not flag for flag in linear], wholes + row)
        found = backward(loop.body, arguments, [*carried, *spread(presence(seeds), seed)])
        shares, *_ = loop.parts(found)
        totals = [
            t if share is None else t + share for t, share in zip(totals, kept(linear_shared, shares), strict=True)
        ]
        rest = slice(loop.shared, None)
        return totals + with_zeros(linear[rest], loop.body.input_types[rest], found[rest])

    stacks = [*rows, *present(seeds)]
    types = [x.type for x in (*fixed, *sums, *last)] + [x.type.with_shape(x.shape[1:]) for x in stacks]
    around = loop.around(stage_closed(transposed, types, "transposition"), len(fixed), len(sums) + len(last))
    return spread(linear, scan_p.bind(*fixed, *sums, *last, *stacks, **around | {"reverse": not loop.reverse}))


def _scan_batch(axis: MappedAxis, operands: Sequence[Array], axes: BatchAxes, **params: Any) -> Any:
    loop = _Loop(**params)
    (shared, first, sequences), (shared_axes, carry_axes, sequence_axes) = loop.parts(operands), loop.parts(axes)

    def batched(carry: Mask) -> tuple[Program, list[int | None]]:
        given = (*shared_axes, *front_axes(carry), *front_axes(presence(sequence_axes)))
        return loop.body.derived(batch_program, axis, given, carry)

    carry = settled(presence(carry_axes), lambda mask: presence(batched(mask)[1]))
    body, found = batched(carry)
    sequences = [x if at is None else views.move_axis(x, at, 1) for x, at in zip(sequences, sequence_axes, strict=True)]
    operands = [*shared, *in_front(carry, first, carry_axes, axis.size), *sequences]
    results = scan_p.bind(*operands, **loop.around(body, loop.shared, loop.carried))
    return results, [*found[: loop.carried], *(None if at is None else at + 1 for at in found[loop.carried :])]


def _scan_trim(equation: Equation, used: Sequence[bool], effects: bool) -> Equation:
    if all(used):
        return equation
    loop = _Loop(**equation.params)

    def giving(carry: Mask) -> Program:
        outputs = kept([*carry, *used[loop.carried :]], loop.body.outputs)
        return prune(Program(loop.body.inputs, loop.body.equations, tuple(outputs)), effects=effects)

    carry = settled(used[: loop.carried], lambda mask: used_inputs(giving(mask))[loop.shared :])
    if all(carry) and all(used[loop.carried :]):
        return equation
    pruned = giving(carry)
    needed = loop.with_carry(used_inputs(pruned), carry)
    body = Program(tuple(kept(needed, pruned.inputs)), pruned.equations, pruned.outputs)
    around = loop.around(body, sum(needed[: loop.shared]), sum(carry))
    results = kept([*carry, *used[loop.carried :]], equation.results)
    return Equation(scan_p, tuple(kept(needed, equation.operands)), around, tuple(results))


scan_p: Primitive = Primitive(
    "scan",
    infer=_scan_type,
    evaluate=lambda *data, **params: run_compiled(scan_p, data, params),
    on_gpu=lambda *operands, **params: loop_on_gpu(scan_p, operands, params),
    jvp=_scan_jvp,
    split=_scan_split,
    transpose=_scan_transpose,
    batch=_scan_batch,
    sees_axis=True,
    trim=_scan_trim,
    call=_scan_call,
    multiple_results=True,
)
