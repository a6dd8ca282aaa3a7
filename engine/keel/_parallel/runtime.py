"""Starting and ending the MPI library."""

import contextlib
import ctypes
import importlib
import os
import signal
import stat
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from typing import Any

from keel._parallel.link import Link
from keel._parallel.waiting import Patience

_LAUNCHERS = ("PMI_RANK", "PMI_ID", "PMIX_RANK")
"""An MPI launcher sets one of these for each process that it starts."""

_KEPT_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)
_SIGACTION_BYTES = 512
_CHECK_SECONDS = 0.2


def is_launched() -> bool:
    return any(name in os.environ for name in _LAUNCHERS)


def _check_connection() -> None:
    """MPI would abort the process, and say only that a write has failed."""
    descriptor = os.environ.get("PMI_FD", "")
    with contextlib.suppress(OSError):
        if not descriptor.isdecimal() or stat.S_ISSOCK(os.fstat(int(descriptor)).st_mode):
            return
    raise RuntimeError(
        f"This process has mpiexec's variables but not its connection (PMI_FD={descriptor}), as a rank's subprocess "
        'does. Call keel.distributed.initialize() in the rank itself, under `if __name__ == "__main__":` if it uses '
        "multiprocessing. A wrapper that starts the real script must pass that descriptor on."
    )


@contextlib.contextmanager
def _keeping_handlers() -> Iterator[None]:
    """MPI's network libraries take signals for themselves, behind the back of Python's `signal` module."""
    sigaction = ctypes.CDLL(None).sigaction
    saved = {number: ctypes.create_string_buffer(_SIGACTION_BYTES) for number in _KEPT_SIGNALS}
    for number, action in saved.items():
        sigaction(number, None, action)
    try:
        yield
    finally:
        for number, action in saved.items():
            sigaction(number, action, None)


@_keeping_handlers()
def _import_mpi() -> Any:
    try:
        if "mpi4py.MPI" not in sys.modules:
            importlib.import_module("mpi4py").rc(initialize=False, finalize=False)
        return importlib.import_module("mpi4py.MPI")
    except (ImportError, RuntimeError) as error:
        raise RuntimeError(
            f"keel needs mpi4py and an MPI library to join other processes: pip install mpi4py mpich. {error}"
        ) from None


def _result(future: "Future[Any]", what: str) -> Any:
    patience = Patience("this process", what, "the other processes")
    while True:
        with contextlib.suppress(TimeoutError):
            return future.result(_CHECK_SECONDS)
        patience.check_timeout()
        patience.check_termination()


class Runtime:
    """MPI's start and end block until all processes get there, and belong on one thread.

    They run on a thread of their own, so that the caller still sees signals and the timeout. Between the two, that
    thread keeps the time of the collectives.
    """

    def __init__(self) -> None:
        _check_connection()
        self._mpi = _import_mpi()
        self._started: Future[Link] = Future()
        self._ended: Future[None] = Future()
        self._may_end = threading.Event()

    def start(self) -> Link:
        with _keeping_handlers():
            threading.Thread(target=self._run, args=[self._mpi], name="keel-mpi", daemon=True).start()
            link: Link = _result(self._started, "keel.distributed.initialize()")
        return link

    def end(self) -> None:
        self._may_end.set()
        _result(self._ended, "the end of its program")

    def fail_at_exit(self) -> None:
        """Abort the launch once Python has run its last exit handler."""
        importlib.import_module("mpi4py.run").set_abort_status(1)

    def _run(self, mpi: Any) -> None:
        try:
            # A program that started MPI itself also ends it.
            is_ours = not mpi.Is_initialized()
            if is_ours:
                # mpi4py's own function would keep the interpreter lock. The library is found through its module.
                provided = ctypes.c_int()
                if ctypes.CDLL(mpi.__file__).MPI_Init_thread(None, None, mpi.THREAD_MULTIPLE, ctypes.byref(provided)):
                    raise RuntimeError("MPI did not start. Its own message, if any, is above.")
            self._started.set_result(link := Link(mpi))
        except Exception as error:
            self._started.set_exception(error)
            return
        while not self._may_end.wait(_CHECK_SECONDS):
            link.check_timeout()
        try:
            if is_ours and not mpi.Is_finalized():
                mpi.Finalize()
        finally:
            self._ended.set_result(None)
