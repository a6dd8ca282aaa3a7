"""Collectives among several devices in each of several processes.

A process's devices meet, and the last to come exchanges for all of them. So a sum crosses the network once for each
process, and MPI is called by one thread at a time.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from keel._core.dtypes import NDArray
from keel._parallel import buffers
from keel._parallel.link import Link
from keel._parallel.member import Member, Pairs, Reduction, Request
from keel._parallel.mpi import ProcessMember
from keel._parallel.team import Team


def _folded(reduction: Reduction, sources: Sequence[NDArray]) -> NDArray:
    total = buffers.scratch(sources[0].shape, sources[0].dtype)
    buffers.fold(reduction, sources, total)
    return total


def _stacked(sources: Sequence[NDArray], axis: int = 0) -> NDArray:
    shape = sources[0].shape
    return np.stack(sources, axis, buffers.scratch((*shape[:axis], len(sources), *shape[axis:]), sources[0].dtype))


def _deal(values: Sequence[NDArray], targets: Sequence[NDArray]) -> None:
    for value, target in zip(values, targets, strict=True):
        target[...] = value.reshape(target.shape)


def _spread(targets: Sequence[NDArray], filled: int) -> None:
    for other in (*targets[:filled], *targets[filled + 1 :]):
        other[...] = targets[filled]


def _runs(rows: NDArray, counts: Sequence[int]) -> list[NDArray]:
    return [rows[start : start + count] for start, count in zip(buffers.starts(counts), counts, strict=False)]


class NestedMember(Member):
    def __init__(self, team: Team, local_index: int, process: ProcessMember) -> None:
        self._team, self._local_index, self._process = team, local_index, process
        self._first = process.index * team.size
        self.index, self.size = self._first + local_index, process.size * team.size

    def _meet(self, request: Request, mine: tuple[Any, ...], exchange: Callable[..., None]) -> None:
        """`exchange` gets, for each item of `mine`, those of all the local members."""

        def for_all(brought: list[Any], _: int) -> None:
            before = self._process.bytes_sent
            exchange(*zip(*brought, strict=True))
            self.bytes_sent += self._process.bytes_sent - before  # It is in the process's total already.

        self._team.meet(self._local_index, request, mine, for_all)

    def all_reduce(self, source: NDArray, target: NDArray, reduction: Reduction = "sum") -> None:
        def exchange(sources: Sequence[NDArray], targets: Sequence[NDArray]) -> None:
            self._process.all_reduce(_folded(reduction, sources), targets[0], reduction)
            _spread(targets, 0)

        self._meet(Request(f"p{reduction}", source.dtype, source.shape), (source, target), exchange)

    def all_gather(self, source: NDArray, target: NDArray) -> None:
        def exchange(sources: Sequence[NDArray], targets: Sequence[NDArray]) -> None:
            self._process.all_gather(_stacked(sources), targets[0])
            _spread(targets, 0)

        self._meet(Request("all_gather", source.dtype, source.shape), (source, target), exchange)

    def reduce_scatter(self, source: NDArray, target: NDArray) -> None:
        def exchange(sources: Sequence[NDArray], targets: Sequence[NDArray]) -> None:
            partial = _folded("sum", sources).reshape(self._process.size, len(targets), target.size)
            totals = buffers.scratch(partial.shape[1:], partial.dtype)
            self._process.reduce_scatter(partial, totals)
            _deal(list(totals), targets)

        self._meet(Request("psum_scatter", source.dtype, source.shape), (source, target), exchange)

    def all_to_all(self, source: NDArray, target: NDArray) -> None:
        def exchange(sources: Sequence[NDArray], targets: Sequence[NDArray]) -> None:
            # The axes are the other process, the receiving device, the sending device and the values.
            shape = self._process.size, len(targets), source.size // self.size
            outgoing = _stacked([theirs.reshape(shape) for theirs in sources], 2)
            incoming = buffers.scratch(outgoing.shape, outgoing.dtype)
            self._process.all_to_all(outgoing, incoming)
            for n, theirs in enumerate(targets):
                theirs.reshape(shape)[...] = incoming[:, n]

        self._meet(Request("all_to_all", source.dtype, source.shape), (source, target), exchange)

    def ragged_all_to_all(
        self, source: NDArray, send_counts: Sequence[int], target: NDArray, receive_counts: Sequence[int]
    ) -> None:
        buffers.check_counts(source, send_counts, target, receive_counts)
        local = self._team.size

        def exchange(outgoing: Sequence[list[NDArray]], incoming: Sequence[list[NDArray]]) -> None:
            # Both lists go by the other process, then the receiving device, then the sending one.
            sent = [runs[receiver] for receiver in range(self.size) for runs in outgoing]
            firsts = range(0, self.size, local)
            rooms = [room for first in firsts for runs in incoming for room in runs[first : first + local]]
            sends, receives = (np.reshape(list(map(len, x)), (-1, local**2)).sum(1).tolist() for x in (sent, rooms))
            received = buffers.scratch((sum(receives), *source.shape[1:]), source.dtype)
            self._process.ragged_all_to_all(np.concatenate(sent), sends, received, receives)
            _deal(_runs(received, list(map(len, rooms))), rooms)

        mine = _runs(source, send_counts), _runs(target, receive_counts)
        self._meet(Request("ragged all_to_all", source.dtype, source.shape[1:]), mine, exchange)

    def permute(self, source: NDArray, target: NDArray, pairs: Pairs) -> None:
        request, local = Request("ppermute", source.dtype, source.shape, pairs), self._team.size
        here = range(self._first, self._first + local)

        def exchange(sources: Sequence[NDArray], targets: Sequence[NDArray]) -> None:
            sends = [(sources[sender % local], receiver // local) for sender, receiver in pairs if sender in here]
            receives = [(targets[receiver % local], sender // local) for sender, receiver in pairs if receiver in here]
            self._process.send_and_receive(request, sends, receives)
            for index in set(here).difference(receiver for _, receiver in pairs):
                targets[index % local][...] = 0

        self._meet(request, (source, target), exchange)

    def broadcast(self, buffer: NDArray, root: int = 0) -> None:
        process, device = divmod(root, self._team.size)

        def exchange(local: Sequence[NDArray]) -> None:
            self._process.broadcast(local[device], process)
            _spread(local, device)

        self._meet(Request("broadcast", buffer.dtype, buffer.shape, f"from {root}"), (buffer,), exchange)

    def together(self, request: Request, mine: Any, work: Callable[[list[Any]], None]) -> None:
        self._meet(request, (mine,), lambda brought: self._process.together(request, list(brought), lambda x: work(*x)))

    def abort(self) -> None:
        self._team.abort()

    def reset(self) -> None:
        self._team.reset()
        self._process.reset()

    def finish(self) -> None:
        self._team.finish(self._local_index)


def group(devices: int, link: Link) -> list[NestedMember]:
    process = ProcessMember(link, devices)
    team = Team(devices, process.abort)
    return [NestedMember(team, index, process) for index in range(devices)]
