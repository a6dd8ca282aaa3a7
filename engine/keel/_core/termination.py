"""Holding SIGTERM back until every training in the process has saved.

The signal is then passed on to whatever would have had it. If that is nothing, the process ends: by `SystemExit` out of
a training, so that `finally` blocks run, and otherwise by the signal itself.
"""

import contextlib
import os
import signal
import threading
from collections.abc import Iterator
from types import FrameType
from typing import Any

EXIT_STATUS = 128 + signal.SIGTERM


class _Process:
    """The handler interrupts the main thread anywhere, so it takes no lock: each step on these is atomic."""

    def __init__(self) -> None:
        self.training: set[int] = set()
        self.unsaved: set[int] = set()
        self.held = False
        """The signal has come, and is not yet passed on."""
        self.signalled = self.ending = self.patient = False
        self.passed_on = threading.Event()


_process = _Process()


class _Handler:
    def __init__(self, previous: Any) -> None:
        self.previous = previous

    def __call__(self, number: int, frame: FrameType | None) -> None:
        if not _process.held:
            _process.passed_on = threading.Event()
        _process.held = _process.signalled = True
        if _process.unsaved:
            return
        _process.held, passed_on = False, _process.passed_on
        try:
            self._pass_on(frame)
        except BaseException:
            _process.ending = True
            raise
        finally:
            passed_on.set()

    def _pass_on(self, frame: FrameType | None) -> None:
        if callable(self.previous):
            self.previous(signal.SIGTERM, frame)
        elif self.previous != signal.SIG_IGN:
            if not _process.training:
                signal.signal(signal.SIGTERM, signal.SIG_DFL)
                signal.raise_signal(signal.SIGTERM)
            raise SystemExit(EXIT_STATUS)


def listen() -> _Handler | None:
    """Only the main thread can, so this is also called as keel is imported, for trainings in other threads."""
    current = signal.getsignal(signal.SIGTERM)
    # A handler that Python does not know was installed by native code, and could not be called afterwards.
    if threading.current_thread() is not threading.main_thread() or current is None or isinstance(current, _Handler):
        return None
    signal.signal(signal.SIGTERM, handler := _Handler(current))
    return handler


def is_training() -> bool:
    return threading.get_ident() in _process.training


def is_held() -> bool:
    return _process.held


def hold() -> None:
    """Act as if the signal had come, since it has to another process of this training."""
    if not _process.held:
        _process.passed_on = threading.Event()
        _process.held = _process.signalled = True


def is_under_way() -> bool:
    """The signal is held, or has been turned into an exception that is ending the program."""
    return (_process.held and not _process.patient) or _process.ending


@contextlib.contextmanager
def patiently() -> Iterator[None]:
    """Inside, a held signal is no reason to give up on another process: that one is saving, and must not be cut off."""
    before, _process.patient = _process.patient, True
    try:
        yield
    finally:
        _process.patient = before


def was_survived() -> bool:
    """The program's own handler has had the signal, and may now be winding trainings up early."""
    return _process.signalled and not _process.held


@contextlib.contextmanager
def deferred() -> Iterator[None]:
    """Inside, this thread looks at `is_held` often, and then saves and calls `give_way`."""
    if _process.ending:
        raise SystemExit(EXIT_STATUS)
    thread, handler = threading.get_ident(), listen()
    _process.training.add(thread)
    _process.unsaved.add(thread)
    try:
        yield
    finally:
        try:
            _process.unsaved.discard(thread)
            if _process.held:
                give_way()
        finally:
            _process.training.discard(thread)
            _process.unsaved.discard(thread)
            if signal.getsignal(signal.SIGTERM) is handler and isinstance(handler, _Handler):
                signal.signal(signal.SIGTERM, handler.previous)


def give_way() -> None:
    """Waits for the other trainings to save. Returns only if the program's own handler lets the process go on."""
    thread, passed_on = threading.get_ident(), _process.passed_on
    _process.unsaved.discard(thread)
    if _process.held and not _process.unsaved:
        # Sent again to the main thread, because a handler runs there, and only there can it end the program.
        if not threading.main_thread().is_alive():
            os._exit(EXIT_STATUS)
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
    # With a timeout, since the program may have put another handler in this one's place.
    while not passed_on.wait(0.05) and isinstance(signal.getsignal(signal.SIGTERM), _Handler):
        pass
    if _process.ending:
        raise SystemExit(EXIT_STATUS)
    _process.held = False
    _process.unsaved.add(thread)


def _forget() -> None:
    """A forked child has none of its parent's trainings, and must die when its pool terminates it."""
    global _process
    _process = _Process()
    if isinstance(handler := signal.getsignal(signal.SIGTERM), _Handler):
        signal.signal(signal.SIGTERM, handler.previous)


os.register_at_fork(after_in_child=_forget)
