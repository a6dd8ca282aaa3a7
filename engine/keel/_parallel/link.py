"""This process's communicator: agreeing with the others on each collective, and waiting for it without blocking.

A blocking MPI call would spin, never time out and keep Python's signal handlers from running. So every call is a
nonblocking one, which is polled.
"""

import contextlib
import functools
import os
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from keel._parallel.member import Aborted, Request, disagreement
from keel._parallel.waiting import Patience

_REQUEST_BYTES, _NUMBER_BYTES = 192, 8
_LEAVING = Request("the end of its program")

_SPIN_SECONDS = 0.01
"""Processes in step come within this time of each other, and a sleep would delay them all."""
_TRANSFER_SPIN_SECONDS = 2.0
"""Data moves only while both sides poll."""
_LONGEST_SLEEP = 0.02


@functools.lru_cache(1024)
def _encoded(request: Request, devices: int) -> bytes:
    text = f"{request} on {devices} devices" if devices > 1 else str(request)
    return text.encode().ljust(_REQUEST_BYTES)[: _REQUEST_BYTES - _NUMBER_BYTES]


def _never() -> bool:
    return False


class Link:
    def __init__(self, mpi: Any) -> None:
        self.mpi = mpi
        self.comm = mpi.COMM_WORLD.Dup()  # The program may use MPI too.
        self.comm.Set_errhandler(mpi.ERRORS_RETURN)
        self.index: int = self.comm.Get_rank()
        self.size: int = self.comm.Get_size()
        self.broken: str | None = None
        """Why there can be no more collectives. MPI cannot cancel one, and its buffers may have been freed."""
        self.skipped = 0
        """Programs that have failed here before their first collective, at which the others may still be waiting."""
        self._patience: Patience | None = None
        self.turn = threading.RLock()
        self._requests = bytearray(_REQUEST_BYTES * self.size)

    @contextlib.contextmanager
    def agreed(
        self, request: Request, devices: int = 1, number: int = 1, aborted: Callable[[], bool] = _never
    ) -> Iterator[Any]:
        """Wait until every process asks for the same. Yields a function that waits for MPI's requests.

        `number` counts a program's collectives, so that a loop that runs once too often in one process does not meet
        the next program of another.
        """
        with self.turn:
            if self.broken is not None:
                raise RuntimeError(f"The processes can exchange nothing more, because {self.broken}.")
            if aborted():
                raise Aborted(f"Process {self.index} gave up {request}, because one of its devices failed.")
            skipped, self.skipped = self.skipped, 0
            if skipped and request.dtype is not None:  # A barrier cannot be taken for a program's collective.
                request = request._replace(name=f"(after {skipped} of its calls failed) {request.name}")
            patience = Patience(f"process {self.index}", request, "the other processes")
            mine = _encoded(request, devices) + number.to_bytes(_NUMBER_BYTES)
            self.broken = f"process {self.index} was interrupted in a collective"
            try:
                self._patience = patience
                self._wait(patience, aborted, _SPIN_SECONDS, self.comm.Iallgather(mine, self._requests))
                if self._requests != mine * self.size:
                    raise self._disagreement()
                yield functools.partial(self._wait, patience, aborted, patience.waited() + _TRANSFER_SPIN_SECONDS)
            except self.mpi.Exception as error:
                self.broken = "MPI has failed"
                raise RuntimeError(
                    f"Process {self.index} gave up {request}, because another MPI process failed or is out of reach: "
                    + " ".join(str(error).split())
                ) from None
            finally:
                self._patience = None
            self.broken = None

    def check_timeout(self) -> None:
        """For another thread. Even a nonblocking call does not return while MPI tries to reach a lost peer."""
        if (patience := self._patience) is not None:
            patience.check_timeout()

    def leave(self) -> None:
        """Wait until every process is at its end. One that is at a collective gets an error, and so does this one."""
        with self.agreed(_LEAVING):
            pass
        self.broken = "keel.distributed.shutdown() has been called"

    def _disagreement(self) -> RuntimeError:
        texts = [self._requests[n * _REQUEST_BYTES : (n + 1) * _REQUEST_BYTES] for n in range(self.size)]
        doing = {n: text[:-_NUMBER_BYTES].decode(errors="replace").rstrip() for n, text in enumerate(texts)}
        if len(set(doing.values())) == 1:
            for n, text in enumerate(texts):
                doing[n] += f" as collective {int.from_bytes(text[-_NUMBER_BYTES:])} of its program"
        # All have seen the same list, and none has begun to send, so they are still in step.
        self.broken = "a process has ended" if _LEAVING.name in doing.values() else None
        return disagreement("process", doing)

    def _wait(self, patience: Patience, aborted: Callable[[], bool], spin_seconds: float, *requests: Any) -> None:
        for request in requests:
            while not request.Test():
                if aborted():
                    raise Aborted(f"Process {self.index} gave up a collective, because one of its devices failed.")
                if (waited := patience.waited()) < spin_seconds:
                    os.sched_yield()
                    continue
                patience.check_termination()
                # In proportion, so that sleeping adds a few percent to a wait of any length.
                time.sleep(min((waited - spin_seconds) / 50, _LONGEST_SLEEP))


current: Link | None = None
"""It is None in a world of one process."""


def _disown() -> None:
    if current is not None:
        current.broken = "this one is a forked copy of a process of the group"
        current.turn = threading.RLock()


os.register_at_fork(after_in_child=_disown)
