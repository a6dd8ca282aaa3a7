"""A process's output, held until the database has it."""

import codecs
import os
import selectors
import time
from typing import IO

from modelyard.cluster.agent.log import END_KEPT, Log

_CHUNK = 64 * 1024
_MOST_HELD = 8 * 2**20


class Output:
    def __init__(self, pipe: IO[bytes]) -> None:
        self._pipe = pipe
        # `select.select` fails on descriptors above 1023, and a node with many replicas has that many.
        self._selector = selectors.PollSelector()
        self._selector.register(self._pipe, selectors.EVENT_READ)
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._held = ""
        self._tail = ""

    @property
    def last_line(self) -> str:
        return self._tail.strip().rpartition("\n")[2]

    def read(self, seconds: float) -> None:
        """Gathers output for this long. Once too much is held it only waits, which pauses the process."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            if len(self._held) >= _MOST_HELD or not self._read_once(left):
                time.sleep(max(0.0, deadline - time.monotonic()))

    def close(self) -> None:
        """Takes what the dead process left in the pipe."""
        while len(self._held) < 2 * _MOST_HELD and self._read_once(0):
            pass
        if self._tail and not self._tail.endswith("\n"):
            self._held += "\n"
        self._selector.close()

    def deliver(self, log: Log) -> None:
        """What the log fails on is kept for the next call."""
        while self._held:
            if log.is_full:
                self._held = self._held[-END_KEPT:]
            log.append(self._held[:_CHUNK])
            self._held = self._held[_CHUNK:]

    def _read_once(self, timeout: float) -> bool:
        data = os.read(self._pipe.fileno(), _CHUNK) if self._selector.select(timeout) else b""
        # PostgreSQL cannot store a NUL.
        text = self._decoder.decode(data).replace("\0", "\ufffd")
        self._held += text
        self._tail = (self._tail + text)[-1000:]
        return bool(data)
