"""Collectives among the devices of one process, which read and write each other's buffers."""

from collections.abc import Callable, Sequence
from typing import Any

from keel._core.dtypes import NDArray
from keel._parallel import buffers
from keel._parallel.member import Member, Pairs, Reduction, Request
from keel._parallel.team import Team

_SHARED_FROM = 1 << 18
"""With fewer bytes in a member's buffer, waking the others takes longer than doing their part."""


class ThreadMember(Member):
    def __init__(self, team: Team, index: int) -> None:
        self._team, self.index, self.size = team, index, team.size

    def _meet(self, request: Request, mine: Any, fill: Callable[[list[Any], int], None], large: bool) -> None:
        """`fill(what each brought, n)` does the n-th member's share of the work."""

        def fill_all(brought: list[Any], _: int) -> None:
            for n in range(self.size):
                fill(brought, n)

        self._team.meet(self.index, request, mine, fill if large else fill_all, self.size if large else 1)

    def _exchange(self, request: Request, source: NDArray, target: NDArray, fill: Callable[..., None]) -> None:
        """`fill(every source, the n-th member's target, n)`."""

        def share(brought: list[Any], n: int) -> None:
            fill([theirs for theirs, _ in brought], brought[n][1], n)

        self._meet(request, (source, target), share, max(source.nbytes, target.nbytes) >= _SHARED_FROM)

    def all_reduce(self, source: NDArray, target: NDArray, reduction: Reduction = "sum") -> None:
        pieces = self.size if source.nbytes >= _SHARED_FROM else 1
        edges = buffers.edges(source.size, pieces)

        def reduce(brought: list[Any], piece: int) -> None:
            part = slice(edges[piece], edges[piece + 1])
            first, *others = (theirs[part] for _, theirs in brought)
            buffers.fold(reduction, [theirs[part] for theirs, _ in brought], first)
            for other in others:
                other[...] = first

        request = Request(f"p{reduction}", source.dtype, source.shape)
        self._team.meet(self.index, request, (source.reshape(-1), target.reshape(-1)), reduce, pieces)
        self.count_sent(buffers.reduced_bytes(source, self.size))

    def all_gather(self, source: NDArray, target: NDArray) -> None:
        def fill(sources: list[NDArray], target: NDArray, _: int) -> None:
            for n, source in enumerate(sources):
                target[n] = source

        self._exchange(Request("all_gather", source.dtype, source.shape), source, target, fill)
        self.count_sent(source.nbytes * (self.size - 1))

    def reduce_scatter(self, source: NDArray, target: NDArray) -> None:
        def fill(sources: list[NDArray], target: NDArray, index: int) -> None:
            buffers.fold("sum", [source[index, ...] for source in sources], target)

        self._exchange(Request("psum_scatter", source.dtype, source.shape), source, target, fill)
        self.count_sent(target.nbytes * (self.size - 1))

    def all_to_all(self, source: NDArray, target: NDArray) -> None:
        def fill(sources: list[NDArray], target: NDArray, index: int) -> None:
            for n, source in enumerate(sources):
                target[n] = source[index]

        self._exchange(Request("all_to_all", source.dtype, source.shape), source, target, fill)
        self.count_sent(buffers.row_bytes(source) * (self.size - 1))

    def ragged_all_to_all(
        self, source: NDArray, send_counts: Sequence[int], target: NDArray, receive_counts: Sequence[int]
    ) -> None:
        buffers.check_counts(source, send_counts, target, receive_counts)

        def fill(brought: list[Any], index: int) -> None:
            _, _, target, places = brought[index]
            for n, (source, starts, _, _) in enumerate(brought):
                rows, room = source[starts[index] : starts[index + 1]], target[places[n] : places[n + 1]]
                if len(rows) != len(room):
                    raise ValueError(f"Device {n} sends {len(rows)} rows to device {index}, which expects {len(room)}.")
                room[...] = rows

        mine = source, buffers.starts(send_counts), target, buffers.starts(receive_counts)
        # How much there is differs between members, so they could not agree on whether it is worth sharing.
        self._meet(Request("ragged all_to_all", source.dtype, source.shape[1:]), mine, fill, large=True)
        self.count_sent(buffers.row_bytes(source) * (sum(send_counts) - send_counts[self.index]))

    def permute(self, source: NDArray, target: NDArray, pairs: Pairs) -> None:
        senders = {destination: sender for sender, destination in pairs}

        def fill(sources: list[NDArray], target: NDArray, index: int) -> None:
            target[...] = sources[senders[index]] if index in senders else 0

        self._exchange(Request("ppermute", source.dtype, source.shape, pairs), source, target, fill)
        self.count_sent(source.nbytes * (dict(pairs).get(self.index, self.index) != self.index))

    def broadcast(self, buffer: NDArray, root: int = 0) -> None:
        def fill(sources: list[NDArray], target: NDArray, index: int) -> None:
            if index != root:
                target[...] = sources[root]

        self._exchange(Request("broadcast", buffer.dtype, buffer.shape, f"from {root}"), buffer, buffer, fill)
        self.count_sent(buffer.nbytes * (self.size - 1) * (self.index == root))

    def together(self, request: Request, mine: Any, work: Callable[[list[Any]], None]) -> None:
        self._team.meet(self.index, request, mine, lambda brought, _: work(brought))

    def abort(self) -> None:
        self._team.abort()

    def reset(self) -> None:
        self._team.reset()

    def finish(self) -> None:
        self._team.finish(self.index)


def group(size: int) -> list[ThreadMember]:
    team = Team(size)
    return [ThreadMember(team, index) for index in range(size)]
