"""Copying a panel of a product's right operand so that its rows follow each other in memory."""

from collections.abc import Sequence
from typing import NamedTuple

from keel._compiler import tiles
from keel._compiler.cpu.builder import Builder, Count, Value
from keel._compiler.memory import ALIGNMENT
from keel._core.dtypes import INT64, DType
from keel._core.loops import Axis, Expr

Layout = tuple[tuple[int, int], ...]
"""The extents of some axes that are counted through as one, outermost first, and their strides."""

PARAMETERS = ("ptr %source", "ptr %panel", "i64 %start", "i64 %terms", "i64 %last")
"""It copies the terms from `start` on. Columns after the one numbered `last` hold any number that is in the source."""


class Copy(NamedTuple):
    dtype: DType
    lanes: int
    width: int
    """From row to row of the panel."""
    columns: int
    """How many it writes. Where they are neighbours in the source, zeros fill the last vector."""
    stride: int
    """From column to column."""
    inner: Layout


def layout_of(operand: Expr, axes: Sequence[Axis]) -> Layout:
    """Evenly spaced axes become one, whose extent does not matter."""
    steady = tiles.steady_stride(operand, axes)
    return tuple((axis.extent, tiles.stride(operand, axis)) for axis in axes) if steady is None else ((0, steady),)


def offset_of(b: Builder, layout: Layout, flat: Count) -> Count:
    offset: Count = 0
    for extent, stride in reversed(layout[1:]):
        quotient = b.integer("udiv", flat, extent)
        offset, flat = b.add(offset, b.add(flat, quotient, -extent), stride), quotient
    return b.add(offset, flat, layout[0][1])


def _transposed(b: Builder, rows: list[Value]) -> list[Value]:
    """A square of vectors. Each round interleaves pairs, and all but the last stay within 128 bits, which is cheap."""
    lanes, group = len(rows), min(16 // rows[0].dtype.itemsize, len(rows))

    def within(half: int) -> list[int]:
        firsts = [base + half * group // 2 + n for base in range(0, lanes, group) for n in range(group // 2)]
        return [pick for first in firsts for pick in (first, first + lanes)]

    def across(half: int) -> list[int]:
        firsts = range(half * lanes // 2, (half + 1) * lanes // 2, group)
        return [first + side + n for first in firsts for side in (0, lanes) for n in range(group)]

    def interleaved(vectors: list[Value], picks: Sequence[list[int]]) -> list[Value]:
        half = len(vectors) // 2
        for _ in range(half.bit_length()):
            vectors = [b.shuffle(vectors[n], vectors[n + half], chosen) for n in range(half) for chosen in picks]
        return vectors

    squares = [interleaved(rows[n : n + group], [within(0), within(1)]) for n in range(0, lanes, group)]
    columns = [interleaved([square[n] for square in squares], [across(0), across(1)]) for n in range(group)]
    return [columns[n % group][n // group] for n in range(lanes)]


def render_copy(b: Builder, copy: Copy) -> str:
    dtype, width, terms = copy.dtype, copy.width, Value("%terms", INT64)

    def source(term: Count) -> str:
        return b.address("%source", offset_of(b, copy.inner, b.add(Value("%start", INT64), term)), dtype)

    def target(term: Count, column: Count) -> str:
        return b.address("%panel", b.add(column, term, width), dtype)

    def across(column: Count) -> Count:
        return b.integer("mul", b.least(column, Value("%last", INT64)), copy.stride)

    if copy.stride == 1:
        with b.loop(0, terms) as term:
            for start in range(0, copy.columns, copy.lanes):
                part = b.load(b.address(source(term.index), start, dtype), dtype, min(copy.lanes, copy.columns - start))
                b.store(b.resized(part, copy.lanes), target(term.index, start))
            # Rows lie too far apart for the processor to foresee them, so each asks for its part of the next panel.
            for start in range(0, width * dtype.itemsize, ALIGNMENT):
                b.prefetch(b.address(source(term.index), 2 * width * dtype.itemsize - 1 - start))
        return b.text(PARAMETERS)

    side, done = min(copy.lanes, 8), Value("0", INT64)
    if copy.inner[-1][1] == 1 and not copy.inner[-1][0] % side:
        done = b.binary("and", terms, Value(str(-side), INT64))
        with b.when(b.compare("ne", done, 0)), b.loop(0, copy.columns, side) as square:
            column = b.least(square.index, copy.columns - side)  # The last square may overlap the one before it.
            offsets = [across(b.add(column, n)) for n in range(side)]
            with b.loop(0, done, side) as term:
                rows = [b.load(b.address(source(term.index), offset, dtype), dtype, side) for offset in offsets]
                for n, vector in enumerate(_transposed(b, rows)):
                    b.store(vector, b.address(target(term.index, column), n * width, dtype))
    with b.when(b.compare("ne", done, terms)), b.loop(done, terms) as term:
        row = source(term.index)
        with b.loop(0, copy.columns) as lane:
            b.store(b.load(b.address(row, across(lane.index), dtype), dtype), target(term.index, lane.index))
    return b.text(PARAMETERS)
