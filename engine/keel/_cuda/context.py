"""What keel holds on one GPU: streams, memory, cuBLAS, and the things that queued work still needs."""

from __future__ import annotations

import threading
import time
import weakref
from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from keel._compiler.cuda.commands import NVRTC_OPTIONS
from keel._core.config import config
from keel._cuda import driver
from keel._cuda.blas import Blas, workspace_bytes
from keel._cuda.memory import Allocator, Memory

if TYPE_CHECKING:
    from keel._cuda.graphs import Graph
    from keel._cuda.runtime import Gpu

PINNED_BYTES = 256 << 20
"""How far uploads may run ahead of the GPU."""

_LONGEST_SLEEP = 0.02


class _Held(NamedTuple):
    until: driver.Event
    things: object
    pinned_bytes: int


def machine_code(source: str, architecture: str) -> bytes:
    options = (*NVRTC_OPTIONS, f"--gpu-architecture={architecture}")

    def build() -> list[bytes]:
        return [driver.cubin(source, options)]

    if not (config.enable_compilation_cache and config.compilation_cache_max_size):
        return build()[0]
    from keel._compiler import disk_cache  # Slow to import.

    return disk_cache.cached([f"NVRTC {driver.nvrtc_version()}", *options, source], build)[0]


class Context:
    """Its methods expect to be called inside `card.current()`."""

    def __init__(self, gpu: Gpu) -> None:
        self.gpu = gpu
        card = self.card = driver.Card(gpu.id, stays_current=gpu.is_kept)
        with card.current():
            # CuPy and PyTorch work on the default stream unless told otherwise, and DLPack says nothing of when shared
            # memory may be reused. A blocking stream is in order with that one.
            self.main = card.new_stream(blocking=True)
            self.uploads, self.downloads, self.capturing = (card.new_stream(blocking=False) for _ in range(3))
        self.allocator = Allocator(gpu, card, self._make_room)
        self.graphs: dict[object, Graph] = {}
        """They only save time, so any may be dropped at any moment."""
        self.capture_lock = threading.Lock()
        self.has_peers = False
        """Its work may wait for other GPUs, and so for ever."""
        self._lock = threading.RLock()
        self._held: deque[_Held] = deque()
        self._pinned_bytes = 0
        self._retired: deque[object] = deque()
        self._blas: dict[int, Blas] = {}
        self._blas_workspace: Memory | None = None

    def use(self, memory: Memory, nbytes: int) -> int:
        """The address, for work that is about to be queued on the main stream."""
        if memory.gpu is not self.gpu or memory.nbytes != nbytes:
            memory.check(self.gpu, nbytes)
        if memory.arriving:
            self.card.hold_back(self.main, memory.ready)
            memory.arriving = False
        return memory.address

    def written(self, memory: Memory) -> driver.Event:
        if memory.ready is None:
            memory.ready = self.card.mark(self.main)
        return memory.ready

    def wait(self, event: driver.Event) -> None:
        """Python handles no signal while CUDA waits, so a wait that may never end is made of short sleeps."""
        if self.has_peers:
            start = time.monotonic()
            while not event.done:
                waited = time.monotonic() - start
                # In proportion, so that sleeping adds a percent to a wait of any length.
                time.sleep(min(waited / 100, _LONGEST_SLEEP))
        event.synchronize()

    def load(self, source: str, names: Sequence[str], user: object) -> dict[str, int]:
        """Kernels that stay loaded while `user` lives."""
        module, kernels = self.allocator.with_room(self.card.load, machine_code(source, self.card.architecture), names)
        self.outlive(user, module)
        return kernels

    def blas(self, stream: int) -> Blas:
        """Graphs run on the main stream too, so no two products overlap and one workspace serves all."""
        with self._lock:
            if stream not in self._blas:
                if self._blas_workspace is None:
                    self._blas_workspace = self.allocator.new(workspace_bytes(self.card.architecture))
                workspace = self._blas_workspace
                with driver.settled:
                    self._blas[stream] = self.allocator.with_room(Blas, stream, workspace.address, workspace.nbytes)
            return self._blas[stream]

    def outlive(self, user: object, thing: object) -> None:
        """Keep `thing` until `user` has gone, and the work that was queued by then is done."""
        # A finalizer may interrupt anything, so it takes no lock and calls no CUDA function.
        weakref.finalize(user, self._retired.append, thing).atexit = False

    def hold(self, until: driver.Event, things: object, pinned_bytes: int = 0) -> None:
        with self._lock:
            self._held.append(_Held(until, things, pinned_bytes))
            self._pinned_bytes += pinned_bytes

    def tidy(self) -> None:
        """Let go of what the GPU has finished with."""
        if not (self._held or self._retired):
            return
        with self._lock:
            if retired := [self._retired.popleft() for _ in range(len(self._retired))]:
                self.hold(self.card.mark(self.main), retired)
            while self._held and self._held[0].until.done:
                with driver.settled:  # To let go of a module unloads it.
                    self._pinned_bytes -= self._held.popleft().pinned_bytes

    def pinned(self, nbytes: int) -> driver.Block:
        self.tidy()
        while self._pinned_bytes + nbytes > PINNED_BYTES:
            with self._lock:
                if not self._held:
                    break
                oldest = self._held[0].until
            self.wait(oldest)
            self.tidy()
        return self.card.allocate_pinned(nbytes)

    def _make_room(self) -> None:
        self.graphs.clear()
        for stream in (self.uploads, self.main):
            self.card.finish(stream)
        self.tidy()
