"""The innermost code of a matrix product: one panel against a run of rows, a tile at a time.

It knows only the shape of its tile, so all the products of a module that have this shape share it.
"""

from typing import NamedTuple

from keel._compiler.cpu.builder import Builder, Value, constant, count
from keel._compiler.cpu.operations import operate
from keel._compiler.memory import ALIGNMENT
from keel._core.dtypes import INT64, DType

PARAMETERS = ("ptr %left", "ptr %right", "ptr %result", "ptr %rows", "i64 %end", "i64 %terms", "i64 %add")
ENTRY_BYTES = 16
"""`rows` is a table with two int64 for each row: its offsets in bytes in `left` and in `result`. `end` is its length
in bytes, a whole number of tiles. With `add`, the sums are added to the result."""
_LINES_AHEAD = 16


class Strip(NamedTuple):
    dtype: DType
    lanes: int
    rows: int
    columns: int
    padded: bool
    """The panel's rows go on to a whole number of vectors."""
    listed: bool
    """The terms of a row are not evenly spaced, and a table lists their offsets."""
    ahead: int = 0
    """How many bytes away the next panel is, if that will not be in the cache."""

    @property
    def parameters(self) -> tuple[str, ...]:
        """The last two are the steps in bytes from term to term."""
        return (*PARAMETERS, "ptr %offsets" if self.listed else "i64 %along", "i64 %down")


def render_strip(b: Builder, strip: Strip) -> str:
    dtype, lanes = strip.dtype, strip.lanes
    widths = {start: min(lanes, strip.columns - start) for start in range(0, strip.columns, lanes)}
    places = [(row, start) for row in range(strip.rows) for start in widths]
    zero, down = constant(0, dtype, lanes), Value("%down", INT64)

    with b.loop(0, Value("%end", INT64), strip.rows * ENTRY_BYTES) as tile:
        table = b.address("%rows", tile.index)

        def row_of(base: str, row: int, field: int) -> str:
            return b.address(base, b.load(b.address(table, 2 * row + field, INT64), INT64))

        if strip.ahead:
            # Each tile asks for a little of the next panel, so that it has come from memory by its turn.
            share = b.integer("mul", b.integer("udiv", tile.index, strip.rows * ENTRY_BYTES), _LINES_AHEAD * ALIGNMENT)
            for n in range(_LINES_AHEAD):
                b.prefetch(b.address(b.address("%right", share), strip.ahead + n * ALIGNMENT))
        lefts = [row_of("%left", row, 0) for row in range(strip.rows)]
        with b.loop(0, Value("%terms", INT64), 1, [count(0), count(0), *[zero] * len(places)]) as term:
            along, depth, *sums = term.carried
            if strip.listed:
                along = b.load(b.address("%offsets", term.index, INT64), INT64)
            line = b.address("%right", depth)
            panel = {
                start: b.resized(b.load(b.address(line, start, dtype), dtype, lanes if strip.padded else width), lanes)
                for start, width in widths.items()
            }
            for row, left in enumerate(lefts):
                factor = b.load(b.address(left, along), dtype)
                for n, start in enumerate(widths, row * len(widths)):
                    sums[n] = operate(b, "muladd", dtype, [factor, panel[start], sums[n]])
            along = count(0 if strip.listed else b.add(along, Value("%along", INT64)))
            term.carried = [along, count(b.add(depth, down)), *sums]

        results = [row_of("%result", row, 1) for row in range(strip.rows)]
        addresses = [b.address(results[row], start, dtype) for row, start in places]
        # A short tile repeats its last row, so everything is read before anything is written.
        with b.when(b.compare("ne", Value("%add", INT64), 0), sums) as totals:
            for n, (_, start) in enumerate(places):
                totals[n] = b.binary("fadd", sums[n], b.resized(b.load(addresses[n], dtype, widths[start]), lanes))
        for total, address, (_, start) in zip(totals, addresses, places, strict=True):
            b.store(b.resized(total, widths[start]), address)
    return b.text(strip.parameters)
