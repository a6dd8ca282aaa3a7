"""A process's output, cleaned of secrets and held until the log has it."""

import codecs
import os
import selectors
import time
from collections.abc import Iterable
from typing import IO

from modelyard import terminal
from modelyard.cluster.agent.log import Log
from modelyard.cluster.agent.masking import Masker
from modelyard.cluster.log import segments, text

_READ = 2**20
_MOST_HELD = 2 * segments.LARGEST
_FLOOD = 100_000
_FLOOD_SECONDS = 1.0
_TAIL = 64 * 1024
_LAST_LINES = 20
_LONGEST_LINE = 1000
_LINE_PATIENCE = 0.5


class Output:
    def __init__(self, pipe: IO[bytes], secrets: Iterable[str]) -> None:
        self.written_at = time.monotonic()
        self._pipe = pipe
        # `select.select` fails on descriptors above 1023, and a node with many replicas has that many.
        self._selector = selectors.PollSelector()
        self._selector.register(self._pipe, selectors.EVENT_READ)
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._masker = Masker(secrets)
        self._held = bytearray()
        self._tail = ""
        self._line_due = 0.0

    @property
    def last_lines(self) -> list[str]:
        """As a terminal would show them."""
        lines = self._tail.rstrip().split("\n")[-_LAST_LINES:] if self._tail.strip() else []
        return [terminal.plain(terminal.last_drawn(line))[-_LONGEST_LINE:].rstrip() for line in lines]

    def read(self, seconds: float) -> None:
        """Gathers output for this long. Once too much is held it only waits, which pauses the process.

        A flood is gathered for longer, until it fills a segment, and so never passes through the database.
        """
        started, data = time.monotonic(), bytearray()
        room = min(segments.LARGEST, _MOST_HELD - len(self._held))
        while len(data) < room:
            left = started + (_FLOOD_SECONDS if len(data) >= _FLOOD else seconds) - time.monotonic()
            if left <= 0 or not (more := self._read_once(left, room - len(data))):
                break
            data += more
        if data:
            self.written_at = time.monotonic()
            self._hold(self._masker.feed(self._decoded(data)))
        else:
            time.sleep(max(0.0, started + seconds - time.monotonic()))

    def close(self) -> None:
        """Takes what the dead process left in the pipe."""
        data = bytearray()
        while len(data) < _MOST_HELD and (more := self._read_once(0, _READ)):
            data += more
        self._hold(self._masker.finish(self._decoded(data, final=True)))
        if self._tail and not self._tail.endswith("\n"):
            self._held += b"\n"
        self._selector.close()

    def deliver(self, log: Log) -> None:
        """What the log fails on is kept for the next call.

        So, for a moment, is a line that has just begun: `print` writes in pieces, and another worker's line would
        come between them.
        """
        left = self._held.rfind(b"\n") + 1 if time.monotonic() < self._line_due else len(self._held)
        while left:
            end = min(left, text.boundary(self._held, segments.LARGEST))
            log.append(bytes(self._held[:end]))
            del self._held[:end]
            left -= end
        log.tend()

    def _read_once(self, timeout: float, most: int) -> bytes:
        return os.read(self._pipe.fileno(), min(most, _READ)) if self._selector.select(timeout) else b""

    def _decoded(self, data: bytearray, *, final: bool = False) -> str:
        # PostgreSQL cannot store a NUL.
        return self._decoder.decode(data, final).replace("\0", "\ufffd")

    def _hold(self, said: str) -> None:
        if "\n" in said or not self._tail or self._tail.endswith("\n"):
            self._line_due = time.monotonic() + _LINE_PATIENCE
        self._held += said.encode()
        self._tail = (self._tail + said[-_TAIL:])[-_TAIL:]
