"""Size the blocks of a band: small enough for a core's cache, large enough to be efficient, and even among threads."""

import math
from collections.abc import Collection, Sequence

from keel._compiler import tiles
from keel._compiler.machine import Machine
from keel._compiler.memory import place
from keel._compiler.rows import Rows, cut_axis
from keel._core.loops import Buffer, Kernel, Packing, Product, extent
from keel._core.plans import Band

WORTH_SHARING = 6000
"""A thread is called in for no fewer cycles than this."""

_BLOCK_BYTES = 1 << 13
# So that fetching the panels is a small part of a product's work.
_FEWEST_ROWS = 48
_LINE = 64


def balance(units: int, threads: int) -> float:
    """The share of the threads' time that is used, if they divide this many equal units."""
    return units / (-(-units // threads) * threads) if units else 1


def _needs(rows: Rows, units: int, machine: Machine) -> tuple[int, int]:
    """The fewest units that make an efficient block of a step, and the number of which it likes a multiple."""
    step, each = rows.step, rows.passes // units
    if isinstance(step, Kernel) and len(step.axes) == 1:
        return 1, _LINE // math.gcd(_LINE, each)
    if isinstance(step, Packing) and not step.batch and not step.panel:
        return -(-_LINE // 2 // each), _LINE // 4 // math.gcd(_LINE // 4, each)
    if not isinstance(step, Product) or step.batch or cut_axis(step) is None:
        return 1, 1
    height, each = tiles.tile_of(step, machine).rows, each * extent(step.rows[1:])
    # A right operand that outgrows the cache is fetched again for each block.
    wanted = tiles.HEIGHT if extent(step.columns + step.inner) > 1 << 18 else _FEWEST_ROWS
    return -(-wanted // each), height // math.gcd(height, each)


def into_blocks(group: Sequence[Rows], private: Collection[Buffer], machine: Machine) -> Band:
    """`private` are the temporaries that no step outside the group touches."""
    steps, units = tuple(rows.step for rows in group), math.gcd(*(rows.passes for rows in group))
    threads = max(min(machine.threads, units, int(sum(rows.cycles for rows in group) / WORTH_SHARING)), 1)
    needs = [_needs(rows, units, machine) for rows in group]
    fewest, granule = max(need[0] for need in needs), max(needs)[1]
    # The cache has to hold what one step leaves for the next.
    widest = max(rows.aligned_bytes for rows in group)
    wanted = max(_BLOCK_BYTES * units // widest, fewest) if widest else -(-units // (2 * threads))
    if len(group) == 1:
        wanted = units if threads == 1 else max(wanted, units // (16 * threads))
    blocks = max(round(units / wanted / threads), 1) * threads
    block = -(-units // blocks)
    rounded = -(-block // granule) * granule
    if -(-units // rounded) >= 8 * threads or rounded <= 1.03 * block:
        block = rounded
    staging = max((tiles.room_bytes(step, machine) for step in steps if isinstance(step, Product)), default=0)
    if block >= units:
        return Band(steps, room_bytes=staging)
    threads = min(threads, -(-units // block))
    astray = {buffer for rows in group for buffer in (rows.reads | rows.writes) - rows.aligned}
    touched = [[b for b in rows.order if b in private and b not in astray] for rows in group]
    local, room_bytes = place(touched, lambda buffer: buffer.nbytes // units * block, staging)
    return Band(steps, units, block, threads, local, room_bytes)
