"""A line under a notebook's cell that says what the cell is waiting for. Anywhere else it does nothing."""

import sys
import threading
import time
from typing import Any, Self

from modelyard.client.api import Json

# A line that came and went at once would only make the page jump.
_QUIET_SECONDS = 0.5


class StatusLine:
    """It is one output, which is rewritten in place and emptied at the end, so a saved notebook keeps none of it."""

    def __init__(self) -> None:
        self._started, self._said = time.monotonic(), ""
        self._output: Any = None

    def say(self, text: str) -> None:
        waited = time.monotonic() - self._started
        if waited < _QUIET_SECONDS or not _in_a_cell() or (line := f"{text} ({waited:,.0f} s)") == self._said:
            return
        self._said = line
        if self._output is None:
            display = sys.modules["IPython.display"].display
            self._output = display({"text/plain": line}, raw=True, display_id=True)
        else:
            self._output.update({"text/plain": line}, raw=True)

    def progress(self, step: str, share: float | None) -> None:
        self.say(step if share is None else f"{step}: {share:.0%}")

    def state_of(self, work: Json) -> None:
        if "state" in work:
            place = f"Place {work['place']:,} in the queue." if work.get("place") else ""
            parts = f"{work.get('name', 'It')} is {work['state']}.", work.get("step") or work.get("reason"), place
            self.say(" ".join(filter(None, parts)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._output is not None:
            self._output.update({"text/plain": ""}, raw=True)


def _in_a_cell() -> bool:
    """Another thread's output would appear under whichever cell runs at the time."""
    is_kernel = type(sys.stdout).__module__.startswith("ipykernel.") and "IPython.display" in sys.modules
    return is_kernel and threading.current_thread() is threading.main_thread()
