"""How a matrix product is cut up for the registers and the caches.

The result is computed a tile at a time, which stays in registers while the inner axis runs. The right operand is read
in panels as wide as a tile, and a panel serves every row of a block before the next is fetched.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from keel._compiler.machine import Machine
from keel._core.loops import Axis, Expr, Load, Product, extent

DEPTH = 320
"""A tile sums at most this many terms before it is added to the result. Its panel then stays in the L1 cache, and
rounding errors grow with the number of such sums rather than of terms."""
HEIGHT = 192
"""So many rows of the left operand, by `DEPTH`, stay in the L2 cache while the panels pass."""
CACHED_BYTES = 1 << 18
"""A right operand of this size stays in the L2 cache beside them."""
STACKED_BYTES = 40 << 10
"""No larger panel lies on the stack, since the caller may be a thread that was given little."""

# Each row needs a general register for its address.
_TALLEST, _WIDEST = 8, 8
# Two multiply-adds and two loads start in each cycle, and a sum is ready for its next term after four.
_PORTS, _LATENCY = 2, 4
_CLOSE_BYTES, _SMALL_BYTES = 512, 1 << 15
_STREAMS, _MANY_COLUMNS = 16, 128
_LINE, _PAGE = 64, 4096


class Tile(NamedTuple):
    rows: int
    columns: int


def _cycles(rows: int, vectors: int) -> float:
    """For one term of each sum in a tile. Of two tiles that keep the arithmetic busy, that with fewer loads wins."""
    if not rows * vectors:
        return 0
    return max(rows * vectors / _PORTS, (rows + vectors) / _PORTS, _LATENCY) + (rows + vectors) / 20


def cycles_per_term(tile: Tile, rows: int, columns: int, lanes: int) -> float:
    (down, below), (across, beside) = divmod(rows, tile.rows), divmod(columns, tile.columns)
    return sum(
        tall * wide * _cycles(height, -(-width // lanes))
        for tall, height in [(down, tile.rows), (1, below)]
        for wide, width in [(across, tile.columns), (1, beside)]
    )


@functools.lru_cache(maxsize=256)
def _best(rows: int, columns: int, lanes: int, registers: int) -> Tile:
    # Beside the sums, the registers hold a row of the panel and an element of the left operand.
    tiles = [
        Tile(max(min((registers - vectors - 1) // vectors, _TALLEST, rows), 1), vectors * lanes)
        for vectors in range(1, _WIDEST + 1)
    ]
    # A panel of an odd number of vectors straddles cache lines, and rarely divides the width.
    return min(tiles, key=lambda t: cycles_per_term(t, rows, columns, lanes) * (1 + 0.04 * (t.columns // lanes % 2)))


def tile_of(product: Product, machine: Machine) -> Tile:
    lanes = machine.register(product.result.dtype)
    return _best(extent(product.rows), extent(product.columns), lanes, machine.registers)


def depth_of(product: Product, machine: Machine) -> int:
    """The inner axes in equal stretches of at most `DEPTH`, a multiple of 8."""
    terms, itemsize = extent(product.inner), product.right.dtype.itemsize
    wide = abs(stride(product.right, product.inner[-1])) * itemsize > _CLOSE_BYTES
    large = terms * extent(product.columns) * itemsize > CACHED_BYTES
    if wide and large and not product.panel and reads_in_place(product, machine):
        return _STREAMS  # Each of its rows comes from memory, and the processor can follow only so many.
    return -(-terms // (-(-terms // DEPTH) * 8)) * 8


def stride(operand: Expr, axis: Axis) -> int:
    assert isinstance(operand, Load)
    return operand.index.terms.get(axis, 0)


def steady_stride(operand: Expr, axes: Sequence[Axis]) -> int | None:
    """The stride of several axes taken as one, if they are evenly spaced."""
    last = stride(operand, axes[-1]) if axes else 0
    return last if all(stride(operand, a) == last * extent(axes[n + 1 :]) for n, a in enumerate(axes)) else None


def reads_in_place(product: Product, machine: Machine) -> bool:
    """Whether the right operand serves as it is. Rows that lie far apart compete for a few sets of the cache."""
    step, itemsize = steady_stride(product.right, product.inner), product.right.dtype.itemsize
    if step is None or stride(product.right, product.columns[0]) != 1:
        return False
    if extent(product.rows) <= 2 * tile_of(product, machine).rows:
        return True
    span = abs(step) * itemsize
    return span <= _CLOSE_BYTES // 2 or (span <= _CLOSE_BYTES and span * extent(product.inner) <= _SMALL_BYTES)


def staging_pitch(product: Product, machine: Machine) -> int:
    """If a block of the left operand is first copied to rows of its own, the elements from one of those to the next.

    That pays if many panels follow, and the operand is transposed or has rows that fall into the same cache sets.
    """
    itemsize = product.left.dtype.itemsize
    down, along = steady_stride(product.left, product.rows), steady_stride(product.left, product.inner)
    if down is None or along is None or extent(product.columns) < _MANY_COLUMNS or extent(product.rows) < 16:
        return 0
    if (along == 1 and not down * itemsize % _PAGE) or (down == 1 and abs(along) * itemsize >= _CLOSE_BYTES):
        return (-(-depth_of(product, machine) * itemsize // _LINE) | 1) * _LINE // itemsize
    return 0


def staging_bytes(product: Product, machine: Machine) -> int:
    rows = min(extent(product.rows), HEIGHT + _TALLEST)
    return rows * staging_pitch(product, machine) * product.left.dtype.itemsize


def panel_bytes(product: Product, machine: Machine) -> int:
    """The size of the panel that a product packs for itself, if it does."""
    if product.panel or reads_in_place(product, machine):
        return 0
    return depth_of(product, machine) * tile_of(product, machine).columns * product.right.dtype.itemsize


def room_bytes(product: Product, machine: Machine) -> int:
    """What it needs of a thread's room: the staged rows, and then a panel that is too large for the stack."""
    panel = panel_bytes(product, machine)
    return staging_bytes(product, machine) + panel * (panel > STACKED_BYTES)
