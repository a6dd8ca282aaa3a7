"""Turn a sum of padded pieces that do not overlap into one concatenation. The gradient of a split is such a sum."""

import bisect
from collections import Counter
from typing import NamedTuple

from keel._compiler.rewriter import Rewriter, literal
from keel._core.program import Atom, Equation, Program, Var
from keel._primitives.arithmetic import add_p
from keel._primitives.assembly import concatenate_p, pad_p


class _Piece(NamedTuple):
    start: int
    stop: int
    value: Atom


class _Sum(NamedTuple):
    axis: int
    pieces: list[_Piece]
    """In order along the axis."""


def join_padded_sums(program: Program) -> Program:
    """The additions that this makes needless are left for `prune`."""
    if sum(equation.primitive is pad_p for equation in program.equations) < 2:
        return program
    uses = Counter([*program.outputs, *(atom for equation in program.equations for atom in equation.operands)])
    sums: dict[Atom, _Sum] = {}
    for equation in program.equations:
        if equation.primitive is pad_p and (alone := _padded(equation)):
            sums[equation.results[0]] = alone
        elif equation.primitive is add_p and all(x in sums for x in equation.operands):
            few, many = sorted(equation.operands, key=lambda x: len(sums[x].pieces))
            axis, pieces = sums[many]
            if sums[few].axis == axis and all(_fits(pieces, piece) for piece in sums[few].pieces):
                # A partial sum with no other use hands its list on, so a long chain takes linear time.
                pieces = sums.pop(many).pieces if uses[many] == 1 else pieces.copy()
                for piece in sums[few].pieces:
                    bisect.insort(pieces, piece, key=_start)
                sums[equation.results[0]] = _Sum(axis, pieces)

    equations: list[Equation] = []
    for equation in program.equations:
        found = equation.primitive is add_p and sums.get(equation.results[0])
        equations += _joined(equation.results[0], found) if found else [equation]
    return Program(program.inputs, tuple(equations), program.outputs)


def _start(piece: _Piece) -> int:
    return piece.start


def _padded(equation: Equation) -> _Sum | None:
    (x,), params = equation.operands, equation.params
    axes = [axis for axis, widths in enumerate(zip(params["low"], params["high"], strict=True)) if any(widths)]
    if len(axes) != 1 or any(params["interior"]) or not x.type.size:
        return None
    start = params["low"][axes[0]]
    return _Sum(axes[0], [_Piece(start, start + x.type.shape[axes[0]], x)])


def _fits(pieces: list[_Piece], new: _Piece) -> bool:
    before = bisect.bisect_left(pieces, new.stop, key=_start)
    return not before or pieces[before - 1].stop <= new.start


def _joined(result: Var, total: _Sum) -> list[Equation]:
    (axis, pieces), shape, zero = total, result.type.shape, literal(0, result)
    r = Rewriter()
    r.line = result.line
    parts: list[Atom] = []

    def fill(start: int, stop: int) -> None:
        if start < stop:
            parts.append(r.broadcast(zero, (*shape[:axis], stop - start, *shape[axis + 1 :])))

    end = 0
    for start, stop, value in pieces:
        fill(end, start)
        # The sum added the others' padding to each piece, which turns −0.0 into +0.0.
        parts.append(r.emit(add_p, value, zero))
        end = stop
    fill(end, shape[axis])
    return [*r.equations, Equation(concatenate_p, tuple(parts), {"axis": axis}, (result,))]
