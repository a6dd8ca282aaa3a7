"""Keeping memory busy while a kernel computes, and the caches free of what will not be read again."""

from typing import NamedTuple

from keel._compiler.cost import cycles
from keel._compiler.machine import Machine
from keel._core import loops
from keel._core.loops import Buffer, Kernel, Reduce
from keel._core.plans import Band

STREAMED_FROM = 1 << 26
"""A buffer of this many bytes outgrows the caches, so reading its lines in before overwriting them is only waste."""
FETCHED_FROM = 1 << 21
"""A buffer of this many bytes is in no core's own cache."""
_BYTES_AHEAD = 2048


class Traffic(NamedTuple):
    streamed: frozenset[Buffer] = frozenset()
    """These start aligned and are not read again soon, so stores to them may bypass the caches."""
    fetched: tuple[tuple[Buffer, int], ...] = ()
    """These are as large as the kernel's loops. Each pass asks for the element that lies so far beyond its own."""
    revisits: bool = True


def plan_traffic(band: Band, machine: Machine, *, aligned: bool) -> dict[int, Traffic]:
    """For the kernels of a band, by their place in it."""
    if not any(b.nbytes >= min(FETCHED_FROM, STREAMED_FROM) for s in band.steps for b in loops.written(s)):
        return {}
    kernels = {n: step for n, step in enumerate(band.steps) if isinstance(step, Kernel)}
    read = {buffer for step in band.steps for buffer in loops.read(step)}
    written = {buffer for kernel in kernels.values() for buffer in loops.written(kernel)}
    streamed = frozenset(buffer for buffer in written - read if aligned and buffer.nbytes >= STREAMED_FROM)
    plans = dict.fromkeys(kernels, Traffic(streamed))
    if len(kernels) == len(band.steps):
        busiest = max(kernels, key=lambda n: cycles(kernels[n], loops.walk(kernels[n].roots()), machine))
        plans[busiest] = Traffic(streamed, _fetched(band, busiest, streamed))
        if streamed and not plans[busiest].fetched:
            plans[busiest] = Traffic(streamed, _passing(kernels[busiest]), revisits=False)
    return plans


def _passing(kernel: Kernel) -> tuple[tuple[Buffer, int], ...]:
    """What is read once, in order, and is too large to stay in any cache."""
    buffers = dict.fromkeys(load.buffer for load in loops.loads(kernel) if kernel.is_dense(load.index))
    return tuple((b, _BYTES_AHEAD // b.dtype.itemsize) for b in buffers if b.nbytes >= STREAMED_FROM)


def _fetched(band: Band, busiest: int, streamed: frozenset[Buffer]) -> tuple[tuple[Buffer, int], ...]:
    """A row goes through several loops, of which only the first and the last touch memory, and wait for it.

    So the loop that computes most asks for what the others will need: the next rows to read, and those to write.
    """
    kernel = band.steps[busiest]
    assert isinstance(kernel, Kernel)
    size = loops.extent(kernel.axes)
    distances: dict[Buffer, int] = {}
    reduces = len(kernel.axes) > 1 and any(isinstance(expr, Reduce) for expr in loops.walk(kernel.roots()))
    for n, step in reversed(list(enumerate(band.steps))):
        if n != busiest:
            distances |= dict.fromkeys([*loops.read(step), *loops.written(step)], size // band.blocks * (n < busiest))
        elif reduces:
            distances |= dict.fromkeys(loops.read(step), kernel.axes[-1].extent)
    return tuple(
        (buffer, distance)
        for buffer, distance in distances.items()
        if buffer.size == size and buffer.nbytes >= FETCHED_FROM and buffer not in band.local and buffer not in streamed
    )
