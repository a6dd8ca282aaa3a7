"""An attempt's log, kept to a size: a script that prints in a loop would otherwise fill the site's database."""

from collections import deque

from modelyard.cluster.models import Attempt
from modelyard.cluster.services import attempts

END_KEPT = 256_000
"""The characters that are kept of what comes after the limit."""


class Log:
    """Keeps all up to the limit, and from then on only the latest part. A write that fails can be repeated."""

    def __init__(self, attempt: Attempt, most_bytes: int) -> None:
        self._attempt, self._most_bytes = attempt, most_bytes
        self._bytes = 0
        self._warned = False
        self._latest: deque[tuple[int, int]] = deque()
        self._latest_length = 0

    @property
    def is_full(self) -> bool:
        return self._bytes >= self._most_bytes

    def append(self, text: str) -> None:
        if not self.is_full:
            attempts.append_log(self._attempt.pk, text)
            self._bytes += len(text.encode())
            return
        if not self._warned:
            attempts.append_log(
                self._attempt.pk,
                f"\n[attempt {self._attempt.number}] The log has reached its limit of {self._most_bytes / 2**20:g} MB. "
                "Of what follows, only the end is kept. Write long logs to a file among the outputs.\n",
            )
            self._warned = True
        stale, length = [], self._latest_length + len(text)
        for chunk_id, size in self._latest:
            if length - size < END_KEPT:
                break
            stale.append(chunk_id)
            length -= size
        self._latest.append((attempts.append_log(self._attempt.pk, text, replacing=stale), len(text)))
        for _ in stale:
            self._latest.popleft()
        self._latest_length = length
