"""Place temporaries in one workspace, reusing the room of those that are no longer needed."""

import bisect
from collections.abc import Collection, Sequence

from keel._core import loops
from keel._core.loops import Buffer, Step

ALIGNMENT = 64


def plan_memory(steps: Sequence[Step], external: Collection[Buffer]) -> tuple[dict[Buffer, int], int]:
    """The byte offset of each temporary, and the size of the workspace."""
    last_use = {buffer: time for time, step in enumerate(steps) for buffer in (*loops.written(step), *loops.read(step))}
    offsets: dict[Buffer, int] = {}
    live: list[tuple[int, int, int]] = []  # (start, stop, time of last use), by address.
    size = 0
    for time, step in enumerate(steps):
        live = [region for region in live if region[2] >= time]
        for buffer in loops.written(step):
            if buffer in external or buffer in offsets:
                continue
            length, offset = -(-buffer.nbytes // ALIGNMENT) * ALIGNMENT, 0
            for start, stop, _ in live:
                if offset + length <= start:
                    break
                offset = stop
            bisect.insort(live, (offset, offset + length, last_use[buffer]))
            offsets[buffer], size = offset, max(size, offset + length)
    return offsets, size
