"""What can watch a training, and end it."""

import math
import time

from keel.train._run import VALIDATION, Run


class Callback:
    """Override any of these. `fit` calls its callbacks in the order given."""

    first_process_only = False
    """Whether the other processes of a training with a strategy leave it out, as suits one that prints or writes."""

    def on_start(self, run: Run) -> None:
        """Before a checkpoint is restored, which replaces what this puts in `run.kept`."""

    def on_epoch_start(self, run: Run) -> None:
        """Also when a checkpoint resumes an epoch in its middle."""

    def on_step(self, run: Run) -> None:
        """After each step."""

    def on_epoch_end(self, run: Run) -> None:
        """After validation, when `run.history` has the epoch."""

    def on_end(self, run: Run) -> None:
        """After the last epoch, unless there was an error."""

    def close(self) -> None:
        """At the very end, error or not."""


class EarlyStopping(Callback):
    """Stops when `monitor` has not improved by more than `min_delta` for `patience` epochs.

    Unless the training ends in an error, the model then gets the weights of its best epoch, if `restore_best`.
    `monitor` is a name in the history: by default the validation loss, or without validation data the training loss.
    """

    def __init__(
        self, patience: int = 5, *, monitor: str | None = None, min_delta: float = 0.0, restore_best: bool = True
    ) -> None:
        if patience < 1 or min_delta < 0:
            raise ValueError(f"EarlyStopping needs patience ≥ 1 and min_delta ≥ 0, but got {patience} and {min_delta}.")
        self.patience, self.monitor, self.min_delta, self.restore_best = patience, monitor, min_delta, restore_best

    def _name(self, run: Run) -> str:
        return self.monitor or (f"{VALIDATION}loss" if f"{VALIDATION}loss" in run.history else "loss")

    def _slot(self, run: Run) -> str:
        return f"best {self._name(run)}"

    def on_start(self, run: Run) -> None:
        if self._name(run) not in run.history:
            raise ValueError(
                f"EarlyStopping cannot monitor {self.monitor!r}. This training has {', '.join(run.history)}."
            )
        run.kept[self._slot(run)] = {"epoch": 0, "score": math.inf, "model": run.model if self.restore_best else None}

    def on_epoch_start(self, run: Run) -> None:
        if run.epoch - run.kept[self._slot(run)]["epoch"] >= self.patience:
            run.stop(f"{self._name(run)} has not improved for {self.patience} epoch{'s' * (self.patience > 1)}")

    def on_epoch_end(self, run: Run) -> None:
        name, best = self._name(run), run.kept[self._slot(run)]
        score = float(run.history[name][-1]) * (-1 if run.higher_is_better[name] else 1)
        if score < best["score"] - self.min_delta:
            best.update(epoch=run.epoch, score=score, model=run.model if self.restore_best else None)

    def on_end(self, run: Run) -> None:
        best = run.kept[self._slot(run)]
        if self.restore_best and best["epoch"]:
            run.model, run.best_epoch = best["model"], best["epoch"]


class TimeLimit(Callback):
    """Stops after this many seconds of one call of `fit`. With checkpoints, the next call goes on from there.

    A call that is resumed from `config.checkpoint_dir` is the same call, and has only what was left of its time.
    """

    def __init__(self, seconds: float) -> None:
        if not seconds > 0:
            raise ValueError(f"TimeLimit needs a positive number of seconds, but got {seconds}.")
        self.seconds, self._started, self._before = seconds, time.monotonic(), 0.0

    @property
    def spent(self) -> float:
        """The share of the time that has passed."""
        return (self._before + time.monotonic() - self._started) / self.seconds

    def on_start(self, run: Run) -> None:
        self._started, self._before = time.monotonic(), 0.0

    def on_epoch_start(self, run: Run) -> None:
        self._before = run._seconds_before

    on_end = on_epoch_start  # A call that had finished has no epoch left to start.

    def on_step(self, run: Run) -> None:
        if self.spent > 1:
            run.stop(f"the budget of {self.seconds:g} s is spent")
