"""What every driver can do."""

import ssl
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from modelyard.connections.drivers.hosts import Failure

T = TypeVar("T")

Mode = Literal["append", "replace", "upsert"]
FILE_TYPES = (".csv", ".parquet", ".xlsx")

_TICK = 0.2


@dataclass(frozen=True)
class Entry:
    """`path` is what browses a folder or imports anything else: a table's name as SQL writes it, or an object's key."""

    name: str
    path: str
    type: Literal["folder", "table", "view", "file"]
    rows: int | None = None
    size: int | None = None


@dataclass(frozen=True)
class Listing:
    entries: list[Entry]
    next: str = ""


@dataclass(frozen=True)
class Write:
    parquet: Path
    destination: str
    mode: Mode
    keys: Sequence[str] = ()
    columns: Sequence[str] = ()  # All, if empty.


class Driver(ABC):
    """One piece of work on one server. Whatever goes wrong there is raised as a `Failure`."""

    done = 0
    """The rows or bytes that it has read or written so far."""

    _interrupted = False

    def run(self, work: Callable[[], T], watch: Callable[[], None]) -> T:
        """Connects and does `work` in a thread. `watch` is called meanwhile, and stops the work by raising."""

        def connected() -> T:
            with self._session():
                self._go_on()
                return work()

        with ThreadPoolExecutor(1, "connection") as pool:
            future = pool.submit(connected)
            try:
                while not wait([future], _TICK).done:
                    watch()
            except BaseException:
                self._interrupted = True
                while not future.done():
                    with suppress(Exception):
                        self._interrupt()
                    wait([future], 1)
                # It may have committed just before, and then that is the truth.
                if future.exception() is not None:
                    raise
            return future.result()

    def _go_on(self) -> None:
        if self._interrupted:
            raise Failure("It was stopped.")

    @abstractmethod
    def _session(self) -> AbstractContextManager[None]: ...

    @abstractmethod
    def _interrupt(self) -> None:
        """From another thread, ends whatever the session is waiting for."""

    @abstractmethod
    def greet(self) -> str:
        """Proves that the credentials work, and says what answered."""

    @abstractmethod
    def browse(self, path: str, search: str, after: str, limit: int) -> Listing:
        """`after` is the `next` of the listing before."""

    @abstractmethod
    def write(self, job: Write, committing: Callable[[str], None]) -> int:
        """Writes all of the rows or none, and counts them. Just before the commit, `committing` gets a receipt."""

    def has_committed(self, receipt: str) -> bool | None:
        """None if the server cannot tell."""
        return None


@contextmanager
def authorities(certificate: str) -> Iterator[str | None]:
    """A file that holds the certificate, or else the system's."""
    if not certificate:
        yield ssl.get_default_verify_paths().cafile
        return
    with tempfile.NamedTemporaryFile("w", suffix=".pem") as file:
        file.write(certificate)
        file.flush()
        yield file.name
