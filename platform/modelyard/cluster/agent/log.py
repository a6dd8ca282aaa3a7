"""An attempt's share of its workload's log. It is kept to a size: a script that prints in a loop fills any disk."""

import logging
import time
from collections.abc import Callable
from functools import partial

from django.db import InterfaceError, OperationalError

from modelyard.cluster.log import segments, text, writing
from modelyard.cluster.models import Attempt
from modelyard.cluster.services import attempts
from modelyard.storage.limits import in_units

logger = logging.getLogger(__name__)

END_KEPT = 256_000
"""The bytes that are kept of the end of what comes after the limit."""

GLIMPSE_SECONDS = 60.0
MOST_UNSEALED = 50 * 2**20
STORAGE_REST = 30.0

_GLIMPSE = 4096
_WORTH_SEALING_AT_THE_END = 64 * 1024


class Log:
    """A write that fails can be repeated.

    Past the limit, text is withheld. The log then gets a glimpse of it now and again, and its end when the process
    ends. The same goes while the storage is away, once the database has taken as much as it should.
    """

    def __init__(self, attempt: Attempt, most_bytes: int) -> None:
        self._attempt, self._most_bytes = attempt, most_bytes
        self._ranks = writing.ranks_of(attempt)
        self._room = most_bytes
        self._unsealed = 0
        self._storage_due = 0.0
        self._withheld, self._dropped = b"", 0
        self._warned = False
        self._glimpsed_at = 0.0

    def append(self, data: bytes) -> None:
        if self._room and self._unsealed < MOST_UNSEALED and not self._withheld:
            end = len(data) if len(data) <= self._room else data.rfind(b"\n", 0, self._room) + 1
            self._write(data[:end])
            self._room = self._room - end if end == len(data) else 0
            data = data[end:]
        self._withheld += data
        self._drop_all_but(END_KEPT)

    def tend(self) -> None:
        """Called after every turn's `append`s, also when there were none."""
        if self._unsealed >= segments.SMALLEST:
            self._seal()
        if not self._withheld:
            return
        if self._room and self._unsealed < MOST_UNSEALED:
            self._release()
            self._warned = False
        elif not self._warned:
            self._note(self._obstacle())
            self._warned, self._glimpsed_at = True, time.monotonic()
        elif time.monotonic() - self._glimpsed_at >= GLIMPSE_SECONDS:
            self._drop_all_but(_GLIMPSE)
            self._release()
            self._glimpsed_at = time.monotonic()

    def flush(self) -> None:
        """Called when a process has ended."""
        self._release()
        if self._unsealed >= _WORTH_SEALING_AT_THE_END:
            self._seal()

    def _obstacle(self) -> str:
        if self._room:
            return "The site's storage does not answer. Until it does, the log keeps only a few lines a minute."
        return (
            f"The log has reached its limit of {self._most_bytes / 2**20:,g} MB. Of what follows, it keeps a few lines "
            "a minute, and the end. Write long logs to a file among the outputs."
        )

    def _drop_all_but(self, size: int) -> None:
        if (excess := len(self._withheld) - size) > 0:
            start = self._withheld.find(b"\n", excess - 1, -1) + 1 or text.boundary(self._withheld, excess)
            self._withheld, self._dropped = self._withheld[start:], self._dropped + start

    def _release(self) -> None:
        if self._dropped:
            self._note(f"{in_units(self._dropped)} of output is left out here.")
            self._dropped = 0
        self._write(self._withheld)
        self._withheld = b""

    def _note(self, said: str) -> None:
        attempts.note(self._attempt, said)

    def _write(self, data: bytes) -> None:
        if not data or (len(data) >= segments.SMALLEST and self._try_storage(lambda: self._write_segment(data))):
            return
        with attempts.writing(self._attempt.pk):
            writing.append(self._attempt.workload_id, data, self._ranks)
        self._unsealed += len(data)

    def _write_segment(self, data: bytes) -> None:
        with segments.prepared(self._attempt.workload, data) as record, attempts.writing(self._attempt.pk):
            record({rank: writing.extend(self._attempt.workload_id, data, rank) for rank in self._ranks})

    def _seal(self) -> None:
        if all(self._try_storage(partial(segments.seal, self._attempt.workload, rank)) for rank in self._ranks):
            self._unsealed = 0

    def _try_storage(self, action: Callable[[], None]) -> bool:
        """A job must not fail, or wait for long, because its log cannot be stored."""
        if time.monotonic() < self._storage_due:
            return False
        try:
            action()
        except (OperationalError, InterfaceError, attempts.StaleAttempt):
            raise
        except Exception as error:
            logger.warning("The log of %s stays in the database, since it cannot be stored: %s", self._attempt, error)
            self._storage_due = time.monotonic() + STORAGE_REST
            return False
        return True
