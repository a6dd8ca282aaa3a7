"""Logging from `keel.fit`."""

import os
import time
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from keel import nn, train, tree_util
from modelyard.tracker.outbox import warn
from modelyard.tracker.run import Run, current_run_if_any

_RUNNING_EVERY = 1.0
_MOST_HISTOGRAM_EPOCHS = 50
_MOST_ARRAYS = 200
_FREE_SECONDS = 0.5
_SHARE_OF_TIME = 0.02
_MOST_FITS = 50

_fits: "weakref.WeakKeyDictionary[Run, int]" = weakref.WeakKeyDictionary()


class Histograms(train.Callback):
    """The distributions of weights and gradients by epoch. Epochs are left out if they would slow the training."""

    first_process_only = True

    def __init__(self, log: Callable[[Mapping[str, Any], int], None], prefix: str = "") -> None:
        self._log, self._prefix = log, prefix
        self._spent = self._first_at = 0.0
        self._broken = False

    def on_epoch_end(self, run: train.Run) -> None:
        started = time.monotonic()
        is_due = run.epoch == 1 or run.epoch % -(-run.epochs // _MOST_HISTOGRAM_EPOCHS) == 0
        affordable = self._spent <= _FREE_SECONDS + _SHARE_OF_TIME * (started - self._first_at)
        if self._broken or not ((is_due and affordable) or run.epoch == run.epochs or run.stop_reason):
            return
        try:
            arrays = self._named("weights", nn.partition(run.model)[0]) | self._named("gradients", run.gradients())
            self._log(arrays, run.epoch)
        except Exception as error:
            # A training that only just fits in a GPU's memory must not fail for a chart.
            self._broken = True
            warn(f"No more histograms are logged for this training: {error}")
        if self._first_at:
            self._spent += time.monotonic() - started
        else:  # The first time is mostly compilation, which says nothing of later ones.
            self._first_at = time.monotonic()

    def _named(self, group: str, tree: Any) -> dict[str, Any]:
        leaves = tree_util.tree_leaves_with_path(tree)
        return {
            f"{group}/{self._prefix}{tree_util.keystr(path, simple=True, separator='/')}".rstrip("/"): leaf
            for path, leaf in leaves[:: -(-len(leaves) // _MOST_ARRAYS) or 1]
        }


class Tracking(train.Callback):
    """The history by epoch, the epoch's values so far by step under "running/", and the histograms."""

    first_process_only = True

    def __init__(self, tracked: Run, *, prefix: str = "", histograms: bool = True) -> None:
        self._tracked, self._prefix = tracked, prefix
        self._histograms = Histograms(tracked.log_histograms, prefix) if histograms else train.Callback()
        self._next_at = 0.0
        self._running_step = 0

    def on_start(self, run: train.Run) -> None:
        weights = sum(leaf.size for leaf in tree_util.tree_leaves(nn.partition(run.model)[0]))
        facts = {"epochs": run.epochs, "steps_per_epoch": run.batches_per_epoch, "trainable_weights": weights}
        self._tracked.log_params({f"{self._prefix}fit.{name}": v for name, v in facts.items() if v is not None})

    def on_step(self, run: train.Run) -> None:
        # Reading a value waits for the device, so it is not done at each step.
        if (now := time.monotonic()) >= self._next_at:
            if self._next_at:
                self._log_running(run)
            self._next_at = now + _RUNNING_EVERY

    def on_epoch_end(self, run: train.Run) -> None:
        self._tracked.log({self._prefix + name: value for name, value in run.latest().items()}, run.epoch)
        if 0 < self._running_step < run.step and (run.epoch == run.epochs or run.stop_reason):
            self._log_running(run)
        self._histograms.on_epoch_end(run)

    def _log_running(self, run: train.Run) -> None:
        self._running_step = run.step
        self._tracked.log({f"{self._prefix}running/{name}": value for name, value in run.running().items()}, run.step)


def automatic(given: Sequence[train.Callback]) -> list[train.Callback]:
    """What KEEL_FIT_CALLBACKS names in a workload. A run's later trainings get a prefix, to keep the curves apart."""
    if os.environ.get("MODELYARD_RANK", "0") != "0" or any(isinstance(each, Tracking) for each in given):
        return []
    if (tracked := current_run_if_any()) is None:
        return []
    number = _fits[tracked] = _fits.get(tracked, 0) + 1
    if number == _MOST_FITS + 1:
        warn(f"Only the first {_MOST_FITS} calls of fit are logged to one run. Start a run for each.")
    return [Tracking(tracked, prefix="" if number == 1 else f"fit-{number}/")] if number <= _MOST_FITS else []
