"""Showing progress to a person."""

import sys
import time
from collections.abc import Mapping
from typing import Any, TextIO

from keel.train._callbacks import Callback
from keel.train._run import Run

_REDRAWN_EVERY = 0.1


def _described(values: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {value:.4g}" for name, value in values.items())


def _is_watched(stream: TextIO) -> bool:
    """A terminal, or the output of a notebook's cell. Both redraw a line that ends in a carriage return."""
    return stream.isatty() or type(stream).__module__.startswith("ipykernel.")


class ProgressBar(Callback):
    """A line for each epoch. In a terminal or a notebook, but not in a log, a moving bar comes before it."""

    first_process_only = True

    def __init__(self, stream: TextIO | None = None) -> None:
        self._given = stream
        self._bar: Any = None
        self._started = self._drawn = 0.0

    @property
    def _stream(self) -> TextIO:
        # A notebook shows standard error as a warning, in red.
        return self._given or (sys.stdout if type(sys.stdout).__module__.startswith("ipykernel.") else sys.stderr)

    def on_epoch_start(self, run: Run) -> None:
        self._started = time.monotonic()
        if run.resumed_from == run.step:
            self._say(f"Resuming from the checkpoint of step {run.step:,}.")

    def on_step(self, run: Run) -> None:
        if time.monotonic() - self._drawn < _REDRAWN_EVERY:
            return
        self._drawn = time.monotonic()
        if self._bar is None and _is_watched(self._stream):
            from tqdm import tqdm

            title, total = f"Epoch {run.epoch + 1}/{run.epochs}", run.batches_per_epoch
            self._bar = tqdm(desc=title, total=total, initial=run.batch, unit="step", leave=False, file=self._stream)
        if self._bar is not None:
            self._bar.set_postfix_str(_described(run.running()), refresh=False)
            self._bar.n = run.batch
            self._bar.refresh()

    def on_epoch_end(self, run: Run) -> None:
        self.close()
        self._say(
            f"Epoch {run.epoch}/{run.epochs} ({time.monotonic() - self._started:.1f} s): {_described(run.latest())}"
        )

    def on_end(self, run: Run) -> None:
        if run.resumed_from == run.step and not run.stop_reason:
            self._say(f"The checkpoint of step {run.step:,} has every epoch already.")
        if run.stop_reason:
            self._say(f"Stopped: {run.stop_reason}.")
        if run.best_epoch not in (None, run.epoch):
            self._say(f"Kept the weights of epoch {run.best_epoch}.")

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    def _say(self, line: str) -> None:
        print(line, file=self._stream, flush=True)
