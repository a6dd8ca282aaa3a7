"""A call that recurs is replayed as one CUDA graph.

A graph has its addresses built in. An argument that stays in one place, such as donated state or frozen weights, is
used where it lies, and each replay first checks that it still does. Arguments that move, and all new results, have
places in the graph's own memory. Two kernels inside the graph copy them in and out, by a table of this call's
addresses. So a replay is two calls into CUDA however many arrays there are, and no result shares the graph's memory.

Collectives stay outside, and cut the graph into parts. NCCL would need all ranks to capture and to replay together,
whereas each GPU makes and drops its graphs by its own addresses and its own free memory.
"""

from __future__ import annotations

import ctypes
import functools
import itertools
import logging
import threading
import weakref
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from keel._core.loops import Call
from keel._core.plans import Band
from keel._cuda import transfers
from keel._cuda.context import Context
from keel._cuda.memory import Memory
from keel._cuda.walker import Code, Step, Walker
from keel.errors import OutOfMemoryError

FEWEST_LAUNCHES = 4
MOST_LAUNCHES = 10_000
MOST_GRAPHS = 64
SHARE_OF_MEMORY = 0.25
"""Of the limit. Older graphs are dropped while all together hold more."""
BYTES_PER_LAUNCH = 1 << 20
"""How much copying it is worth to save one launch."""
PATIENCE = 3
"""How many calls go without a graph before one is made. It doubles each time, which bounds the cost of capturing."""

_ALIGNMENT, _CHUNK, _THREADS = 256, 32 << 10, 256
_uses = itertools.count()

# Each block of 256 threads copies one chunk. Arrays start at multiples of 16 bytes, and so do chunks.
SOURCE = """
typedef unsigned long long Word;
struct alignas(16) Wide { Word low, high; };
struct Chunk { Word array, offset, place, bytes; };

static __device__ void keel_move(Word to, Word from, Word bytes) {
  for (Word n = threadIdx.x; n < bytes / 16; n += 256) ((Wide*)to)[n] = ((const Wide*)from)[n];
  Word last = bytes / 16 * 16 + threadIdx.x;
  if (last < bytes) ((char*)to)[last] = ((const char*)from)[last];
}

extern "C" __global__ void keel_copy_in(const Word* arrays, const Chunk* chunks) {
  Chunk chunk = chunks[blockIdx.x];
  keel_move(chunk.place, arrays[chunk.array] + chunk.offset, chunk.bytes);
}

extern "C" __global__ void keel_copy_out(const Word* arrays, const Chunk* chunks) {
  Chunk chunk = chunks[blockIdx.x];
  keel_move(arrays[chunk.array] + chunk.offset, chunk.place, chunk.bytes);
}
"""


@functools.cache
def _copiers(context: Context) -> Mapping[str, int]:
    return context.load(SOURCE, ["keel_copy_in", "keel_copy_out"], context)


class _Recorder:
    """Makes graphs of what is queued on the capturing stream, with other steps between them."""

    def __init__(self, context: Context) -> None:
        self._context, self._is_capturing = context, False
        self.parts: list[Step] = []

    def begin(self) -> None:
        if not self._is_capturing:
            self._context.card.begin_capture(self._context.capturing)
            self._is_capturing = True

    def end(self) -> None:
        if self._is_capturing:
            card, self._is_capturing = self._context.card, False
            graph = card.end_capture(self._context.capturing)
            self.parts.append(functools.partial(card.replay, graph, self._context.main))

    def captured(self, band: Band, step: Step) -> Step:
        """A part begins only at a kernel or a product, so none is empty."""

        def capture() -> None:
            self.begin()
            step()

        return step if isinstance(band.steps[0], Call) else capture

    def between(self, step: Step) -> None:
        self.end()
        self.parts.append(step)


class Graph:
    """`addresses` are those of the inputs and then the outputs, and `copied` are positions among them."""

    def __init__(
        self, context: Context, code: Code, addresses: Sequence[int], copied: Sequence[int], tf32: bool
    ) -> None:
        plan, card = code.module.plan, context.card
        buffers = [*plan.inputs, *plan.outputs]
        self._context, self._copied, self._tf32 = context, copied, tf32
        self._fixed = sorted(set(range(len(plan.inputs))) - set(copied))
        self._expected = [addresses[n] for n in self._fixed]
        self.last_use = next(_uses)

        # An output that is computed in an input has the same buffer, and so the same place.
        own = list(dict.fromkeys(buffers[n] for n in copied))
        sizes = [8 * len(copied), *(buffer.nbytes for buffer in own)]
        starts = list(itertools.accumulate((-(-size // _ALIGNMENT) * _ALIGNMENT for size in sizes), initial=0))
        # On its own, the workspace fits the block that the calls so far have used.
        workspace, room = self._memory = [context.allocator.workspace(n) for n in (plan.workspace_bytes, starts[-1])]
        self._table, *rest = (room.address + start for start in starts[:-1])
        places = dict(zip(own, rest, strict=True))
        self.nbytes = workspace.nbytes + room.nbytes

        chunks: dict[str, list[tuple[int, int, int, int]]] = {"keel_copy_in": [], "keel_copy_out": []}
        for entry, n in enumerate(copied):
            place, nbytes = places[buffers[n]], buffers[n].nbytes
            chunks["keel_copy_in" if n < len(plan.inputs) else "keel_copy_out"] += [
                (entry, offset, place + offset, min(_CHUNK, nbytes - offset)) for offset in range(0, nbytes, _CHUNK)
            ]
        self._chunks: dict[str, Memory] = {
            name: transfers.upload(context, np.array(rows, np.uint64)) for name, rows in chunks.items() if rows
        }
        # Whatever loads code or allocates comes before the capture.
        kernels, recorder = _copiers(context), _Recorder(context)
        walker = Walker(context, code, context.capturing, tf32, recorder.captured, recorder.between)

        def copy(name: str) -> None:
            if chunks[name]:
                recorder.begin()
                values = (ctypes.c_uint64 * 2)(self._table, self._chunks[name].address)
                parameters = (ctypes.c_uint64 * 2)(ctypes.addressof(values), ctypes.addressof(values) + 8)
                card.launch(kernels[name], len(chunks[name]), _THREADS, context.capturing, ctypes.addressof(parameters))

        with context.capture_lock:
            try:
                copy("keel_copy_in")
                walker.run([places.get(b, at) for b, at in zip(buffers, addresses, strict=True)], workspace.address)
                copy("keel_copy_out")
            finally:
                recorder.end()
        self._parts = recorder.parts

    def fits(self, addresses: Sequence[int], tf32: bool) -> bool:
        return tf32 == self._tf32 and [addresses[n] for n in self._fixed] == self._expected

    def replay(self, addresses: Sequence[int]) -> None:
        context, self.last_use = self._context, next(_uses)
        transfers.write(context, self._table, np.array([addresses[n] for n in self._copied], np.uint64), context.main)
        for part in self._parts:
            part()


class Replayer:
    """Watches the calls of one executable, and keeps at most one graph for them."""

    def __init__(self, context: Context, code: Code, launches: int) -> None:
        self._context, self._code, self._launches = context, code, launches
        self._key = object()
        # Between a call's table and its graph, no other call's may be queued.
        self._lock = threading.Lock()
        self._previous: Sequence[int] = ()
        self._moves: Counter[int] = Counter()
        self._misses, self._patience = 0, PATIENCE
        weakref.finalize(self, context.graphs.pop, self._key, None).atexit = False

    def replayed(self, addresses: Sequence[int], tf32: bool) -> bool:
        """Queue the call as a graph if there is one for it, or if it is time to make one."""
        with self._lock:
            graph = self._context.graphs.get(self._key)
            if graph is None or not graph.fits(addresses, tf32):
                graph = self._missed(addresses, tf32)
            self._previous = addresses
            if graph is not None:
                graph.replay(addresses)
            return graph is not None

    def _missed(self, addresses: Sequence[int], tf32: bool) -> Graph | None:
        plan = self._code.module.plan
        self._moves.update(n for n, was in enumerate(self._previous[: len(plan.inputs)]) if was != addresses[n])
        self._misses += 1
        if self._misses < self._patience:
            return None
        # One move is a new model taking the place of an old one. A batch moves again and again.
        moving = {plan.inputs[n] for n, count in self._moves.items() if count > 1}
        moving |= set(plan.outputs) - set(plan.inputs)
        self._moves.clear()
        self._misses, self._patience = 0, 2 * self._patience
        copied = {n: b.nbytes for n, b in enumerate([*plan.inputs, *plan.outputs]) if b.size and b in moving}
        if sum(copied.values()) > self._launches * BYTES_PER_LAUNCH:
            return None
        self._context.graphs.pop(self._key, None)
        try:
            graph = Graph(self._context, self._code, addresses, list(copied), tf32)
        except OutOfMemoryError:
            return None
        except RuntimeError as error:
            # Another thread spoils a capture by waiting for the whole device. Nothing has run, so nothing is lost.
            logging.getLogger("keel").warning("A CUDA graph was not made, so kernels are launched singly: %s", error)
            return None
        self._keep(graph)
        return graph

    def _keep(self, graph: Graph) -> None:
        graphs = self._context.graphs
        room = SHARE_OF_MEMORY * self._context.allocator.limit() - graph.nbytes
        newest_first = sorted(graphs.copy().items(), key=lambda item: -item[1].last_use)
        for count, (key, other) in enumerate(newest_first, 2):
            room -= other.nbytes
            if count > MOST_GRAPHS or room < 0:
                graphs.pop(key, None)
        graphs[self._key] = graph
