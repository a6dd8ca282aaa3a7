"""Which of the waiting requests run together.

Nothing ever waits for company. A batch is what arrived while the one before it ran, so it grows with the load.
"""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

from modelyard.bundle import BATCH_SIZES

MAX_BATCH_BYTES = 16 * 2**20
# A batch that is quicker than this is not worth cutting.
_QUICK_SECONDS = 0.01
# A slow batch must save a fifth of the time of its pieces, since its first rows wait for its last.
_WORTHWHILE = 0.8
# A size that is avoided is thought a little quicker each time, so that one unlucky run does not condemn it for good.
_FORGIVENESS = 0.995

Item = TypeVar("Item")


class Batcher(Generic[Item]):
    """First come, first served. A request is never split."""

    def __init__(self) -> None:
        self._waiting: deque[tuple[Item, int, int, bool]] = deque()
        self._rows = 0
        # How long the last batch took, for each of the sizes to which rows are padded.
        self._seconds = [0.0] * len(BATCH_SIZES)

    def __len__(self) -> int:
        return len(self._waiting)

    def add(self, item: Item, rows: int, size: int, joins: bool) -> None:
        """`size` is in bytes."""
        self._waiting.append((item, rows, size, joins))
        self._rows += rows

    def take(self) -> tuple[list[Item], int]:
        """The next batch, and its rows."""
        waiting, most_rows = self._waiting, self._most_rows()
        item, rows, size, joins = waiting.popleft()
        batch = [item]
        while joins and waiting:
            item, more_rows, more_size, joins = waiting[0]
            if not joins or rows + more_rows > most_rows or size + more_size > MAX_BATCH_BYTES:
                break
            waiting.popleft()
            batch.append(item)
            rows, size = rows + more_rows, size + more_size
        self._rows -= rows
        return batch, rows

    def remove(self, is_unwanted: Callable[[Item], bool]) -> list[Item]:
        removed = [item for item, *_ in self._waiting if is_unwanted(item)]
        self._waiting = deque(entry for entry in self._waiting if not is_unwanted(entry[0]))
        self._rows = sum(rows for _, rows, *_ in self._waiting)
        return removed

    def ran(self, rows: int, seconds: float) -> None:
        if rows <= BATCH_SIZES[-1]:
            self._seconds[bisect_left(BATCH_SIZES, rows)] = seconds

    def _most_rows(self) -> int:
        """The size that holds all that waits, unless smaller batches have been about as quick in all.

        So a slow model runs 9 rows as 8 and 1, and not padded to 64, while one with a cost for each call gets them all.
        """
        rows = min(self._rows, BATCH_SIZES[-1])
        seconds = self._seconds
        for place in range(bisect_left(BATCH_SIZES, rows), 0, -1):
            rows = min(rows, BATCH_SIZES[place])
            in_pieces = min(math.ceil(rows / BATCH_SIZES[one]) * (seconds[one] or math.inf) for one in range(place))
            if seconds[place] < max(_QUICK_SECONDS, _WORTHWHILE * in_pieces):
                return BATCH_SIZES[place]
            seconds[place] *= _FORGIVENESS
        return BATCH_SIZES[0]
