"""Place temporaries in one workspace, reusing the room of those that are no longer needed."""

import bisect
from collections.abc import Callable, Collection, Sequence

from keel._core import loops
from keel._core.loops import Buffer
from keel._core.plans import Band

ALIGNMENT = 64


def place(
    moments: Sequence[Sequence[Buffer]], nbytes: Callable[[Buffer], int], start: int = 0
) -> tuple[dict[Buffer, int], int]:
    """Offsets from `start` on for buffers that live from the first moment that names them to the last, and the end."""
    last_use = {buffer: time for time, buffers in enumerate(moments) for buffer in buffers}
    offsets: dict[Buffer, int] = {}
    live: list[tuple[int, int, int]] = []  # (start, stop, time of last use), by address.
    end = start
    for time, buffers in enumerate(moments):
        live = [region for region in live if region[2] >= time]
        for buffer in buffers:
            if buffer in offsets:
                continue
            length, offset = -(-nbytes(buffer) // ALIGNMENT) * ALIGNMENT, start
            for begin, stop, _ in live:
                if offset + length <= begin:
                    break
                offset = stop
            bisect.insort(live, (offset, offset + length, last_use[buffer]))
            offsets[buffer], end = offset, max(end, offset + length)
    return offsets, end


def plan_memory(bands: Sequence[Band], external: Collection[Buffer]) -> tuple[dict[Buffer, int], int]:
    """The byte offset of each temporary, and the size of the workspace."""
    moments: list[list[Buffer]] = []
    for band in bands:
        touched = [
            [b for b in (*loops.written(step), *loops.read(step)) if b not in external and b not in band.local]
            for step in band.steps
        ]
        # One block may be at a band's last step while another is at its first.
        moments += touched if band.blocks == 1 else [[buffer for buffers in touched for buffer in buffers]]
    moments.append([b for band in bands if band.once for step in band.steps for b in loops.written(step)])
    return place(moments, lambda buffer: buffer.nbytes, rooms_bytes(bands))


def rooms_bytes(bands: Sequence[Band]) -> int:
    return room_stride(bands) * max((band.threads for band in bands if band.room_bytes), default=0)


def room_stride(bands: Sequence[Band]) -> int:
    """A thread has the same room in every band, so that it stays in that thread's cache."""
    return max((band.room_bytes for band in bands), default=0)
