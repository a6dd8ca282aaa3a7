"""Collectives among processes, through MPI."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from keel._core import dtypes
from keel._core.dtypes import HALVES, NDArray
from keel._parallel import buffers
from keel._parallel.buffers import as_bytes
from keel._parallel.link import Link
from keel._parallel.member import Member, Pairs, Reduction, Request


def _is_native(buffer: NDArray, reduction: Reduction) -> bool:
    """MPI has no portable 16-bit floats, and its max and min keep or drop a NaN by the order of their operands."""
    return buffer.dtype not in HALVES and dtypes.kind(buffer.dtype) in ("iufc" if reduction == "sum" else "iu")


class ProcessMember(Member):
    """It stands for a whole process, which has `devices` devices in the group."""

    def __init__(self, link: Link, devices: int = 1) -> None:
        self._link, self._comm, self._devices = link, link.comm, devices
        self.index, self.size = link.index, link.size
        self._aborted, self._number = False, 0

    def _agreed(self, request: Request) -> AbstractContextManager[Any]:
        self._number += 1
        return self._link.agreed(request, self._devices, self._number, lambda: self._aborted)

    def _runs(self, buffer: NDArray, counts: Sequence[int], unit: int) -> list[Any]:
        """MPI's description of packed runs, each of so many units of bytes."""
        sizes = [count * unit for count in counts]
        return [as_bytes(buffer), (sizes, buffers.starts(sizes)[:-1]), self._link.mpi.BYTE]

    def all_reduce(self, source: NDArray, target: NDArray, reduction: Reduction = "sum") -> None:
        with self._agreed(Request(f"p{reduction}", source.dtype, source.shape)) as wait:
            source, target = source.reshape(-1), target.reshape(-1)
            if self.size == 2 and source.dtype not in HALVES:
                # A swap sends as much as MPI's reduction does, in one round and with one copy fewer.
                other = 1 - self.index
                wait(self._comm.Irecv(as_bytes(target), other), self._comm.Isend(as_bytes(source), other))
                buffers.fold(reduction, [target, source] if self.index else [source, target], target)
            elif _is_native(source, reduction):
                wait(self._comm.Iallreduce(source, target, getattr(self._link.mpi, reduction.upper())))
            else:
                edges = buffers.edges(source.size, self.size)
                counts, unit = np.diff(edges).tolist(), source.itemsize
                parts = buffers.scratch((self.size, counts[self.index]), source.dtype)
                equal = [counts[self.index]] * self.size
                wait(self._comm.Ialltoallv(self._runs(source, counts, unit), self._runs(parts, equal, unit)))
                buffers.fold(reduction, list(parts), target[edges[self.index] : edges[self.index + 1]])
                wait(self._comm.Iallgatherv(self._link.mpi.IN_PLACE, self._runs(target, counts, unit)))
        self.count_sent(buffers.reduced_bytes(source, self.size))

    def all_gather(self, source: NDArray, target: NDArray) -> None:
        with self._agreed(Request("all_gather", source.dtype, source.shape)) as wait:
            wait(self._comm.Iallgather(as_bytes(source), as_bytes(target)))
        self.count_sent(source.nbytes * (self.size - 1))

    def reduce_scatter(self, source: NDArray, target: NDArray) -> None:
        with self._agreed(Request("psum_scatter", source.dtype, source.shape)) as wait:
            parts = buffers.scratch((self.size, target.size), source.dtype)
            wait(self._comm.Ialltoall(as_bytes(source), as_bytes(parts)))
        buffers.fold("sum", list(parts), target.reshape(-1))
        self.count_sent(target.nbytes * (self.size - 1))

    def all_to_all(self, source: NDArray, target: NDArray) -> None:
        with self._agreed(Request("all_to_all", source.dtype, source.shape)) as wait:
            wait(self._comm.Ialltoall(as_bytes(source), as_bytes(target)))
        self.count_sent(buffers.row_bytes(source) * (self.size - 1))

    def ragged_all_to_all(
        self, source: NDArray, send_counts: Sequence[int], target: NDArray, receive_counts: Sequence[int]
    ) -> None:
        buffers.check_counts(source, send_counts, target, receive_counts)
        unit = buffers.row_bytes(source)
        with self._agreed(Request("ragged all_to_all", source.dtype, source.shape[1:])) as wait:
            wait(self._comm.Ialltoallv(self._runs(source, send_counts, unit), self._runs(target, receive_counts, unit)))
        self.count_sent(unit * (sum(send_counts) - send_counts[self.index]))

    def permute(self, source: NDArray, target: NDArray, pairs: Pairs) -> None:
        sends = [(source, destination) for sender, destination in pairs if sender == self.index]
        receives = [(target, sender) for sender, destination in pairs if destination == self.index]
        self.send_and_receive(Request("ppermute", source.dtype, source.shape, pairs), sends, receives)
        if not receives:
            target[...] = 0

    def send_and_receive(
        self, request: Request, sends: Sequence[tuple[NDArray, int]], receives: Sequence[tuple[NDArray, int]]
    ) -> None:
        """Each is a buffer and a process. What one process sends to another arrives in the order given."""
        with self._agreed(request) as wait:
            wait(
                *[self._comm.Irecv(as_bytes(buffer), process) for buffer, process in receives],
                *[self._comm.Isend(as_bytes(buffer), process) for buffer, process in sends],
            )
        self.count_sent(sum(buffer.nbytes for buffer, process in sends if process != self.index))

    def broadcast(self, buffer: NDArray, root: int = 0) -> None:
        with self._agreed(Request("broadcast", buffer.dtype, buffer.shape, f"from {root}")) as wait:
            wait(self._comm.Ibcast(as_bytes(buffer), root))
        self.count_sent(buffer.nbytes * (self.size - 1) * (self.index == root))

    def together(self, request: Request, mine: Any, work: Callable[[list[Any]], None]) -> None:
        with self._agreed(request):
            pass
        work([mine])

    def abort(self) -> None:
        self._link.skipped += not self._aborted and not self._number
        self._aborted = True

    def reset(self) -> None:
        self._aborted, self._number = False, 0

    def finish(self) -> None:
        """A process that still waits for this one finds out at this one's next collective, or at its end."""
