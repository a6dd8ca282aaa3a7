"""Starting and stopping the process's one profile."""

import contextlib
import os
import threading
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from keel._core import recording
from keel._core.files import PathLike, write_atomically
from keel._core.source import user_line
from keel.profiler._profile import Profile


class _Session:
    def __init__(self, folder: Path | None) -> None:
        self.folder, self.line = folder, user_line()
        self.recording = recording.Recording()
        self.profile = Profile(self.recording)


_lock = threading.Lock()
_session: _Session | None = None


def _forget() -> None:
    """A child process is not profiled by its parent, and may start a profile of its own."""
    global _lock, _session
    _lock, _session, recording.active = threading.Lock(), None, None


os.register_at_fork(after_in_child=_forget)


def _made(log_dir: PathLike) -> Path:
    folder = Path(log_dir).absolute()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise type(error)(error.errno, f"Cannot make the folder {folder} for a profile: {error.strerror}") from error
    return folder


def start_trace(
    log_dir: PathLike | None = None, create_perfetto_link: bool = False, create_perfetto_trace: bool = False
) -> Profile:
    """Time every kernel of every compiled call, in all threads, until `stop_trace`. The profile fills meanwhile.

    The trace always opens in Perfetto, so `create_perfetto_trace` has no effect.
    """
    global _session
    if create_perfetto_link:
        raise ValueError(
            f"{user_line()}: keel starts no server for a link to a profile. Leave out create_perfetto_link, and open "
            "the .trace.json file from log_dir in Perfetto."
        )
    with _lock:
        if _session is not None:
            raise RuntimeError(
                f"{user_line()}: the profile that was started at {_session.line} is still running, and a process has "
                "one at a time. End it with keel.profiler.stop_trace()."
            )
        _session = _Session(None if log_dir is None else _made(log_dir))
        recording.active = _session.recording
        return _session.profile


def stop_trace() -> Profile:
    """End the profile. If it has a `log_dir`, write its Chrome trace and its table there, under new names."""
    global _session
    with _lock:
        if _session is None:
            raise RuntimeError(f"{user_line()}: no profile is running. Start one with keel.profiler.start_trace().")
        ended, _session, recording.active = _session, None, None
    with ended.recording.lock:
        ended.recording.stop = recording.now()
    if ended.folder is not None:
        stem = f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{os.getpid()}"
        ended.profile.save(ended.folder / f"{stem}.trace.json")
        table = ended.profile.table(None) + "\n"
        write_atomically(ended.folder / f"{stem}.txt", table.encode(errors="backslashreplace"))
    return ended.profile


@contextlib.contextmanager
def trace(
    log_dir: PathLike | None = None, create_perfetto_link: bool = False, create_perfetto_trace: bool = False
) -> Iterator[Profile]:
    """`start_trace` and `stop_trace` around a block. The profile is written even if the block raises."""
    profile = start_trace(log_dir, create_perfetto_link, create_perfetto_trace)
    try:
        yield profile
    finally:
        if _session is not None and _session.profile is profile:
            stop_trace()
