"""What has been read and is not yet stored."""

import contextlib
import math
import secrets
import time
from collections import defaultdict

from modelyard.core.errors import Refusal
from modelyard_training.tracking.models import TrackedRun
from modelyard_training.tracking.services import checks, images, logging
from modelyard_training.tracking.watching.event_files import Event

_MOST_ENTRIES = 20_000
_MOST_IMAGE_BYTES = 16 * 2**20
_ENTRIES_PER_HISTOGRAM = 50


class Batch:
    """`suffix` tells one worker's names from another's."""

    def __init__(self, suffix: str) -> None:
        self._id, self._suffix = secrets.token_hex(12), suffix
        self._points: defaultdict[str, tuple[list[int], list[float], list[int]]] = defaultdict(lambda: ([], [], []))
        self._params: dict[str, str] = {}
        self._histograms: list[logging.Bins] = []
        self._pictures: list[images.Picture] = []
        self._entries = self._image_bytes = 0

    @property
    def is_empty(self) -> bool:
        return not self._entries

    @property
    def is_full(self) -> bool:
        return self._entries >= _MOST_ENTRIES or self._image_bytes >= _MOST_IMAGE_BYTES

    def add_point(self, name: str, step: int, value: float, seconds: float) -> None:
        steps, values, times = self._points[self._name(name)]
        steps.append(step)
        values.append(value)
        times.append(round(1000 * (seconds if math.isfinite(seconds) and 0 < seconds < 1e11 else time.time())))
        self._entries += 1

    def add_event(self, event: Event) -> None:
        step, seconds, found = event
        for name, value in found.scalars.items():
            self.add_point(name, step, value, seconds)
        self._params |= {checks.as_name(name, "unnamed"): checks.as_name(v, "") for name, v in found.params.items()}
        self._histograms += [logging.Bins(self._name(name), step, *bins) for name, bins in found.histograms.items()]
        self._pictures += [images.Picture(self._name(name), step, file) for name, file in found.images.items()]
        self._entries += len(found.params) + len(found.images) + _ENTRIES_PER_HISTOGRAM * len(found.histograms)
        self._image_bytes += sum(map(len, found.images.values()))

    def store(self, run: TrackedRun) -> None:
        """Doing so twice stores it once."""
        logging.log(
            run,
            params=self._params,
            points=self._points,
            histograms=self._histograms,
            batch_id=self._id,
            provisional=True,
        )
        for picture in self._pictures:
            # Such as the GIF of a video. The file itself is kept, if it is among the outputs.
            with contextlib.suppress(Refusal):
                images.add(run, [picture])

    def _name(self, name: str) -> str:
        return checks.as_name(name + self._suffix, "unnamed")
