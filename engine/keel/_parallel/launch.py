"""Running one compiled program on several devices at once."""

import functools
import os
import threading
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, TypeVar

from keel._core.config import config
from keel._core.devices import Device, process_count
from keel._core.primitive import user_line
from keel._core.program import Program
from keel._core.sharded_array import Part
from keel._parallel import workers
from keel._parallel.grid import Grid
from keel._parallel.member import Aborted, Member, Seat, joined, members
from keel._primitives.nested import executable

T = TypeVar("T")


class _Turn:
    """One program runs at a time, since two that each held some of the devices would wait for each other for ever."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.running: Sequence[Device] = ()
        """Also after a caller has been interrupted twice, and has left its devices at work."""
        self.abort: Callable[[], None] = lambda: None
        """Ends their program."""
        self.is_taken = False


_turn = _Turn()
os.register_at_fork(after_in_child=_turn.__init__)  # type: ignore[misc]


class Group(NamedTuple):
    """This process's devices along a named axis."""

    axis_name: Hashable
    devices: tuple[Device, ...]
    size: int
    """Of the axis. It is more than the number of `devices` if it spans as many of every process."""
    grid: Grid | None = None
    """Where the function holds more `pmap`s, each of `devices` is the first of a row of this."""

    def __str__(self) -> str:
        return f"{self.axis_name!r} on {', '.join(map(str, self.devices))}{' and others' * self.spans_processes}"

    @property
    def spans_processes(self) -> bool:
        return self.size > len(self.devices)

    @classmethod
    def in_every_process(cls, axis_name: Hashable, devices: Sequence[Device]) -> "Group":
        return cls(axis_name, tuple(devices), len(devices) * process_count())

    @property
    def members(self) -> list[Member]:
        found = members(self.devices, local=not self.spans_processes)
        if found[0].size != self.size:
            raise RuntimeError(
                f"{user_line()}: this function was traced for an axis of {self.size} devices, but only "
                f"{found[0].size} are left. Call it before keel.distributed.shutdown(), or after keel.clear_caches()."
            )
        return found

    def compiled(self, program: Program, donated: tuple[int, ...] = (), name: str | None = None) -> list[Any]:
        """Each device's machine code. The CPU's devices share one, which is made for their share of the threads."""
        devices = self.devices
        if self.grid is not None:  # A row shares its operands, so none of its devices may overwrite them.
            program, donated, devices = self.grid.flattened(program), (), self.grid.devices
        if not devices[0].is_cpu:
            return [executable(program, donated, name=name, device=device) for device in devices]
        if len(devices) == 1:
            return [executable(program, donated, name=name)]
        from keel._compiler.cpu import threads  # A process that only traces never loads the compiler.

        with config.overriding("cpu_threads", max(threads.count() // len(devices), 1)):
            return [executable(program, donated, name=name)] * len(devices)

    def run(self, compiled: Sequence[Any], arguments: Sequence[list[Part]]) -> list[list[Part]]:
        """Each device's results. A donated argument is overwritten if its device's list alone holds it."""
        given, width = (arguments, 1) if self.grid is None else (self.grid.spread(arguments), self.grid.width)
        return self.call([functools.partial(code.run, data) for code, data in zip(compiled, given, strict=True)])[
            ::width
        ]

    def call(self, jobs: Sequence[Callable[[], T]]) -> list[T]:
        """Call one job for each device, as its member of the axis. A lone one runs on this thread."""
        if workers.current_device() is not None:
            raise _nested_error()
        seats: Sequence[Seat]
        if self.grid is None:
            devices, seats = self.devices, [{self.axis_name: member} for member in self.members]
        else:
            devices, seats = self.grid.devices, self.grid.seats(self.axis_name)
        everyone = [member for seat in seats for member in seat.values()]

        def abort() -> None:
            for member in everyone:
                member.abort()

        with _turn.lock:
            if _turn.is_taken:
                raise _nested_error()
            try:
                _turn.is_taken = True
                if _turn.running:
                    _turn.abort()
                    workers.wait_until_idle(_turn.running)
                    _turn.running = ()
                for member in everyone:
                    member.reset()
                if len(jobs) == 1:
                    with joined(seats[0]):
                        return [jobs[0]()]
                _turn.running, _turn.abort = devices, abort
                wrapped = [functools.partial(_seated, *pair) for pair in zip(seats, jobs, strict=True)]
                results: list[Any] = workers.run_each(devices, wrapped, abort)
                _turn.running = ()
            finally:
                _turn.is_taken = False
        for result in results:
            if isinstance(result, Aborted):
                raise result
        return results


def _seated(seat: Seat, job: Callable[[], T]) -> T | Aborted:
    """`Aborted` is returned, so that it cannot overtake the exception that caused it."""
    try:
        with joined(seat):
            return job()
    except Aborted as error:
        return error


def _nested_error() -> RuntimeError:
    return RuntimeError(
        f"{user_line()}: pmap cannot be called from a callback of another pmap, whose devices are waiting for that "
        "callback. Use vmap or jit in it."
    )
