"""The loops of a matrix product around its strips, and those of a packing around its copies."""

import contextlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

from keel._compiler import tiles
from keel._compiler.cpu.builder import Builder, Count
from keel._compiler.cpu.panels import Copy, layout_of, offset_of
from keel._compiler.cpu.steps import ROOM, Span, StepFunction
from keel._compiler.cpu.strips import ENTRY_BYTES, Strip
from keel._compiler.cpu.traffic import FETCHED_FROM
from keel._compiler.machine import Machine
from keel._compiler.rows import cut_axis
from keel._core.dtypes import INT64
from keel._core.loops import Expr, Load, Packing, Product, extent

# The last rows of a block get a tile of their own height if padding them would waste more than this.
_WASTE = 0.02
# A transposition writes this many rows at a time, and so reads whole cache lines.
_TURNED = 16


class _Run(NamedTuple):
    """Rows that go through the panels together."""

    table: str
    top: Count
    rows: Count
    short: int
    """The height of the tile for the last of them, if it is not the usual."""


class ProductRenderer(StepFunction):
    def __init__(self, b: Builder, span: Span, machine: Machine, routine: Callable[[Strip | Copy], str]) -> None:
        super().__init__(b, span)
        self._machine, self._routine = machine, routine

    @contextlib.contextmanager
    def _batch(self, step: Product | Packing, operands: list[Expr]) -> Iterator[list[str]]:
        """Loop over the batch, with the address at which each operand's matrix starts."""
        b = self.builder
        with contextlib.ExitStack() as nest:
            positions = [
                nest.enter_context(b.loop(*((0, axis.extent) if n else self.range(axis.extent)))).index
                for n, axis in enumerate(step.batch)
            ]
            addresses = []
            for operand in operands:
                assert isinstance(operand, Load)
                offset: Count = operand.index.offset
                for axis, position in zip(step.batch, positions, strict=True):
                    offset = b.add(offset, position, tiles.stride(operand, axis))
                addresses.append(b.address(self.pointer(operand.buffer), offset, operand.dtype))
            yield addresses

    def _panels(self, step: Product | Packing, width: int) -> Iterator[tuple[Count, int]]:
        """Loop over the panels, as their numbers and widths. The caller's body is emitted once for each width."""
        b, (whole, rest) = self.builder, divmod(extent(step.columns), width)
        count = whole + bool(rest)
        begin, end = self.range(count) if cut_axis(step) is None else (0, count)
        if whole:
            with b.when(b.compare("slt", begin, whole)), b.loop(begin, b.least(end, whole)) as panel:
                yield panel.index, width
        if rest:
            with b.when(b.compare("eq", end, count)):
                yield whole, rest

    def _copy(
        self, step: Product | Packing, source: str, target: str, start: Count, terms: Count, columns: int, width: int
    ) -> None:
        operand = step.roots()[-1]
        stride, lanes = tiles.stride(operand, step.columns[0]), self._machine.register(operand.dtype)
        copy = Copy(
            operand.dtype, lanes, width, columns if stride == 1 else width, stride, layout_of(operand, step.inner)
        )
        self.builder.invoke(self._routine(copy), [source, target, start, terms, columns - 1])

    def transposition(self, step: Packing) -> None:
        b, dtype, (down,), (across,) = self.builder, step.result.dtype, step.inner, step.columns
        first, last = (0, down.extent) if step.batch else self.range(down.extent)
        pitch, lanes = tiles.stride(step.result, down), self._machine.register(dtype)
        copy = Copy(dtype, lanes, pitch, across.extent, tiles.stride(step.source, across), ((0, 1),))
        with self._batch(step, [step.source, step.result]) as (source, result), b.loop(first, last, _TURNED) as top:
            terms = b.least(b.integer("sub", last, top.index), _TURNED)
            target = b.address(result, b.integer("mul", top.index, pitch), dtype)
            b.invoke(self._routine(copy), [source, target, top.index, terms, across.extent - 1])

    def packing(self, step: Packing) -> None:
        b, dtype, terms = self.builder, step.result.dtype, extent(step.inner)
        with self._batch(step, [step.source, step.result]) as (source, result):
            for panel, columns in self._panels(step, step.panel):
                first = b.integer("mul", panel, step.panel * tiles.stride(step.source, step.columns[0]))
                target = b.address(result, b.integer("mul", panel, step.panel * terms), dtype)
                self._copy(step, b.address(source, first, dtype), target, 0, terms, columns, step.panel)

    def product(self, step: Product) -> None:
        b, height = self.builder, tiles.tile_of(step, self._machine).rows
        first, last, lengths = self._rows(step)
        tallest, short = _heights(lengths, height)
        table = b.stack((tallest + height) * ENTRY_BYTES)
        with self._batch(step, [step.left, step.right, step.result]) as matrices, b.loop(first, last, tallest) as top:
            rows = b.least(b.integer("sub", last, top.index), tallest)
            self._list_rows(step, table, top.index, rows, height)
            with b.loop(0, extent(step.inner), tiles.depth_of(step, self._machine)) as stretch:
                self._stretch(step, matrices, stretch.index, _Run(table, top.index, rows, short))

    def _stretch(self, step: Product, matrices: list[str], start: Count, run: _Run) -> None:
        """Take the terms from `start` on into the sums of some rows, a panel at a time."""
        b, dtype, (left, right, result) = self.builder, step.result.dtype, matrices
        height, width = tiles.tile_of(step, self._machine)
        terms, depth, inner = extent(step.inner), tiles.depth_of(step, self._machine), layout_of(step.left, step.inner)
        count = b.least(b.integer("sub", terms, start), depth)
        along: Count | str = inner[0][1] * dtype.itemsize
        if len(inner) == 1:
            left = b.address(left, offset_of(b, inner, start), dtype)
            if pitch := tiles.staging_pitch(step, self._machine):
                left, along = self._stage(step, left, run, count, pitch), dtype.itemsize
        else:
            along = b.stack(depth * INT64.itemsize)
            with b.loop(0, count) as term:
                offset = b.integer("mul", offset_of(b, inner, b.add(start, term.index)), dtype.itemsize)
                b.store(offset, b.address(along, term.index, INT64))
        in_place = not step.panel and tiles.reads_in_place(step, self._machine)
        panel = "" if in_place or step.panel else self._own_panel(step)
        ahead = terms * step.panel * dtype.itemsize * (terms * extent(step.columns) * dtype.itemsize > FETCHED_FROM)
        for number, columns in self._panels(step, width):
            column, down = b.integer("mul", number, width), width
            if step.panel:
                panel = b.address(right, b.add(b.integer("mul", column, terms), start, width), dtype)
            elif in_place:
                down = tiles.steady_stride(step.right, step.inner) or 0
                panel = b.address(right, b.add(column, start, down), dtype)
            else:
                source = b.address(right, b.integer("mul", column, tiles.stride(step.right, step.columns[0])), dtype)
                self._copy(step, source, panel, start, count, columns, width)
            strip = Strip(dtype, self._machine.register(dtype), height, columns, not in_place, len(inner) > 1, ahead)
            addresses = [left, panel, b.address(result, column, dtype)]
            self._strips(strip, run, addresses, [count, start, along, down * dtype.itemsize])

    def _own_panel(self, step: Product) -> str:
        nbytes = tiles.panel_bytes(step, self._machine)
        if nbytes <= tiles.STACKED_BYTES:
            return self.builder.stack(nbytes)
        return self.builder.address(self.pointer(ROOM), tiles.staging_bytes(step, self._machine))

    def _stage(self, step: Product, left: str, run: _Run, terms: Count, pitch: int) -> str:
        """Copy a stretch of the left operand's rows into the thread's room."""
        b, dtype, room = self.builder, step.left.dtype, self.pointer(ROOM)
        down, along = (tiles.stride(step.left, axes[-1]) for axes in (step.rows, step.inner))
        if along == 1:
            with b.loop(0, run.rows) as row:
                source = b.address(left, b.integer("mul", b.add(run.top, row.index), down), dtype)
                target = b.address(room, b.integer("mul", row.index, pitch), dtype)
                b.copy(target, source, b.integer("mul", terms, dtype.itemsize))
        else:
            depth = tiles.depth_of(step, self._machine)
            copy = Copy(dtype, self._machine.register(dtype), pitch, depth, along, ((0, 1),))
            b.invoke(self._routine(copy), [left, room, run.top, run.rows, b.add(terms, -1)])
        return room

    def _rows(self, step: Product) -> tuple[Count, Count, list[int]]:
        """The range of rows, and the lengths that it may have."""
        if step.batch or cut_axis(step) is None:
            return 0, extent(step.rows), [extent(step.rows)]
        each = extent(step.rows[1:])
        first, last = (self.builder.integer("mul", end, each) for end in self.range(step.rows[0].extent))
        return first, last, [length * each for length in self.span or [step.rows[0].extent]]

    def _list_rows(self, step: Product, table: str, top: Count, rows: Count, height: int) -> None:
        """Fill the table that strips read. Beyond the last row, it repeats that."""
        b = self.builder
        with b.loop(0, b.add(rows, height - 1)) as entry:
            row = b.least(entry.index, b.add(rows, -1))
            offsets = [
                offset_of(b, layout_of(matrix, step.rows), b.add(top, row)) for matrix in (step.left, step.result)
            ]
            if pitch := tiles.staging_pitch(step, self._machine):
                offsets[0] = b.integer("mul", row, pitch)
            for field, offset in enumerate(offsets):
                place = b.address(table, b.add(field, entry.index, 2), INT64)
                b.store(b.integer("mul", offset, step.result.dtype.itemsize), place)

    def _strips(self, strip: Strip, run: _Run, matrices: list[str], rest: list[Count | str]) -> None:
        b, (table, _, rows, short) = self.builder, run
        covered = rows if short else b.add(rows, strip.rows - 1)
        end = b.integer("mul", b.integer("udiv", covered, strip.rows), strip.rows * ENTRY_BYTES)
        if end != 0:
            with b.when(b.compare("ne", end, 0)):
                b.invoke(self._routine(strip), [*matrices, table, end, *rest])
        if short:
            with b.when(b.compare("ne", end, b.integer("mul", rows, ENTRY_BYTES))):
                last = self._routine(strip._replace(rows=short))
                b.invoke(last, [*matrices, b.address(table, end), short * ENTRY_BYTES, *rest])


def _heights(lengths: list[int], height: int) -> tuple[int, int]:
    """How many rows go through the panels together, and the height of the tile for the last of them, if it has one."""
    longest = max(lengths)
    tallest = -(-longest // (-(-longest // tiles.HEIGHT) * height)) * height
    wasteful = any(-length % height > _WASTE * longest for length in lengths)
    return tallest, max(length % height for length in lengths) * wasteful
