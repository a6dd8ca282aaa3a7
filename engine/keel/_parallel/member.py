"""A device's place in a group of devices, and the collectives that it carries out with the others."""

import contextlib
import os
import threading
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from keel._core.devices import Device
from keel._core.dtypes import DType, NDArray
from keel._core.types import ArrayType, Shape

Reduction: TypeAlias = Literal["sum", "max", "min"]
Pairs: TypeAlias = tuple[tuple[int, int], ...]
"""(source, destination). No member is twice on one side."""


class Aborted(RuntimeError):
    """A collective was given up because another device failed. That device's exception is the one to report."""


class Disagreement(RuntimeError):
    """The members have asked for different collectives, so none was carried out."""


class Request(NamedTuple):
    """What a member is about to do. Members compare theirs before any data moves."""

    name: str
    dtype: DType | None = None
    shape: Shape = ()
    detail: Hashable = None

    def __str__(self) -> str:
        operand = "" if self.dtype is None else f" of {ArrayType(self.shape, self.dtype)}"
        detail = "" if self.detail is None else str(self.detail)
        if len(detail) > 60:
            detail = f"{detail[:40]}... #{zlib.crc32(detail.encode()):08x}"
        return f"{self.name}{operand}{detail and f' ({detail})'}"


def disagreement(kind: str, doing: Mapping[int, object]) -> Disagreement:
    """The error for members, each a "device" or a "process", that have not asked for the same thing."""
    first: dict[str, int] = {}
    for index, request in sorted(doing.items()):
        first.setdefault(str(request), index)
    found = ", but ".join(f"{kind} {index} is at {request}" for request, index in first.items())
    return Disagreement(
        f"A collective cannot go on: {found}. Every {kind} must reach the same collectives in the same order, with "
        "the same shapes and dtypes. Look for a branch, a loop or a batch that differs between them."
    )


class Member(ABC):
    """Every member of a group calls the same method, with buffers of the same shapes and dtypes.

    Buffers are C-contiguous, and a source does not overlap its target. A method returns when its target is filled and
    its source is no longer needed. Members that should get the same values get the same bits.
    """

    index: int
    size: int
    bytes_sent: int = 0
    """What this member has passed to others, and not what it kept for itself."""

    @abstractmethod
    def all_reduce(self, source: NDArray, target: NDArray, reduction: Reduction = "sum") -> None:
        """NaN wins a max or a min. 16-bit floats travel in 16 bits, and are added in 32."""

    @abstractmethod
    def all_gather(self, source: NDArray, target: NDArray) -> None:
        """`target[n]` becomes member n's source."""

    @abstractmethod
    def reduce_scatter(self, source: NDArray, target: NDArray) -> None:
        """The target becomes the sum of every member's `source[self.index]`."""

    @abstractmethod
    def all_to_all(self, source: NDArray, target: NDArray) -> None:
        """`target[n]` becomes member n's `source[self.index]`."""

    @abstractmethod
    def ragged_all_to_all(
        self, source: NDArray, send_counts: Sequence[int], target: NDArray, receive_counts: Sequence[int]
    ) -> None:
        """Send `send_counts[n]` rows to member n, and take `receive_counts[n]` from it.

        Rows are packed from the start of each buffer, in the members' order. The rest of the target is left alone, and
        only the shape of a row must be the same for all.
        """

    @abstractmethod
    def permute(self, source: NDArray, target: NDArray, pairs: Pairs) -> None:
        """A member that is no destination gets zeros."""

    @abstractmethod
    def broadcast(self, buffer: NDArray, root: int = 0) -> None:
        """Every buffer becomes the root's."""

    @abstractmethod
    def together(self, request: Request, mine: Any, work: Callable[[list[Any]], None]) -> None:
        """Once every member has asked for the same, call `work` once in each process, with what its members brought."""

    def barrier(self, name: str | None = None) -> None:
        self.together(Request("a barrier", detail=name), None, lambda brought: None)

    @abstractmethod
    def abort(self) -> None:
        """Make the group's members in this process raise `Aborted`, now or at their next collective. Any thread may."""

    @abstractmethod
    def reset(self) -> None:
        """Prepare the group for another program. None of its members in this process may be running one."""

    @abstractmethod
    def finish(self) -> None:
        """This member's program has ended, so any member that waits for it would wait in vain."""

    def count_sent(self, count: int) -> None:
        global _bytes_sent
        with _counting:
            self.bytes_sent += count
            _bytes_sent += count


_counting = threading.Lock()
_bytes_sent = 0


def bytes_sent() -> int:
    return _bytes_sent


Seat: TypeAlias = Mapping[Hashable, Member]
"""A device's member of each named axis."""


class _Current(threading.local):
    members: Mapping[Hashable, Member] = {}


_CURRENT = _Current()


def current(axis_name: Hashable) -> Member | None:
    """The member as which this thread takes part in collectives over a named axis."""
    return _CURRENT.members.get(axis_name)


@contextlib.contextmanager
def joined(seat: Seat) -> Iterator[None]:
    """Run one device's program inside. If it raises, the other devices are freed."""
    outer, _CURRENT.members = _CURRENT.members, seat
    try:
        yield
    except BaseException:
        for member in seat.values():
            member.abort()
        raise
    else:
        for member in seat.values():
            member.finish()
    finally:
        _CURRENT.members = outer


_groups: dict[Hashable, list[Member]] = {}


def members(devices: Sequence[Device], *, local: bool = False) -> list[Member]:
    """A member for each of these devices of this process. Their buffers are on the host, whatever the devices.

    Once `keel.distributed.initialize` has run, and unless `local` is set, the group holds as many devices of every
    other process too, in the order of the processes. A group runs one program at a time: `reset` it, run each device's
    part inside `joined`, and wait for all of them.
    """
    from keel._parallel import link, mpi, nested, threads  # They are built on this module.

    world = None if local else link.current
    key = (world, *devices)
    if (found := _groups.get(key)) is not None:
        return found
    made: list[Member]
    if world is None:
        made = list(threads.group(len(devices)))
    elif len(devices) == 1:
        made = [mpi.ProcessMember(world)]
    else:
        made = list(nested.group(len(devices), world))
    return _groups.setdefault(key, made)


def _forget() -> None:
    """A forked child has none of the threads that may hold these locks."""
    global _counting
    _counting = threading.Lock()
    _groups.clear()


os.register_at_fork(after_in_child=_forget)
