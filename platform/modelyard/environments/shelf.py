"""One built environment in a node's cache."""

import contextlib
import stat
import threading
import weakref
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import psutil

from modelyard.private_files import write_private
from modelyard.sandbox import untrusted

_turns: weakref.WeakValueDictionary[str, threading.Semaphore] = weakref.WeakValueDictionary()
_turns_lock = threading.Lock()


@contextlib.contextmanager
def turn(key: str, *, on_wait: Callable[[], None], check: Callable[[], None]) -> Iterator[None]:
    """Lets one thread at a time work on `key`. One agent at a time has a node's folder, so that is all it takes."""
    with _turns_lock:
        mine = _turns.setdefault(key, threading.Semaphore())
    if not mine.acquire(timeout=1):
        on_wait()
        while not mine.acquire(timeout=0.1):
            check()
    try:
        yield
    finally:
        mine.release()


class Place:
    """A build writes `environment`, and the node then writes a seal beside it, out of any sandbox's reach.

    Without the seal it is the remains of a build that was interrupted. The seal holds the size of the contents, since
    after a power cut it may be on the disk while they are not.
    """

    def __init__(self, folder: Path) -> None:
        self.environment, self._seal = folder / "environment", folder / "seal"

    def is_whole(self) -> bool:
        boot, _, size = untrusted.read_text(self._seal, 100).partition(" ")
        if not size or not (self.environment / "bin" / "python").is_symlink():
            return False
        if boot != _boot():
            if size != self._size():
                return False
            self.seal()
        return True

    @contextlib.contextmanager
    def filling(self) -> Iterator[Path]:
        self._empty()
        self.environment.mkdir()
        try:
            yield self.environment
            self.seal()
        except BaseException:
            self._empty()
            raise

    def seal(self) -> None:
        write_private(self._seal, f"{_boot()} {self._size()}")

    def _empty(self) -> None:
        self._seal.unlink(missing_ok=True)
        untrusted.remove(self.environment)

    def _size(self) -> str:
        sizes = [status.st_size for _, _, status in untrusted.walk(self.environment) if stat.S_ISREG(status.st_mode)]
        return f"{len(sizes)} {sum(sizes)}"


@cache
def _boot() -> str:
    """Read once, since it moves when the clock is set."""
    return str(round(psutil.boot_time()))
