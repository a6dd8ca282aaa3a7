"""Telling a run's page how `keel.fit` is getting on."""

import math
import time

from keel.train import Callback, Run, TimeLimit
from modelyard.tables.wording import count
from modelyard_training.graph.declare import Step
from modelyard_training.graph.params import Fault

# Features and targets are standardised, so a sound loss is near 1.
_DIVERGED = 1e8
_LOGGED_EPOCHS = 20
_LONGEST_SILENCE = 5.0


class Reporter(Callback):
    def __init__(self, step: Step, budget: TimeLimit, learning_rate: float) -> None:
        self._step, self._budget = step, budget
        self._remedy = f"Lower the learning rate, now {learning_rate:g}; 0.003 suits most networks."
        self._logged_at = -math.inf
        self._out_of_time = self._caught_up = False
        self._histograms = Callback()
        if not step.quiet and step.context.log_arrays:
            from modelyard.tracker.fitting import Histograms

            self._histograms = Histograms(step.context.log_arrays, f"{step.node}/")

    def diverged(self, epoch: int) -> Fault:
        return Fault(f"The loss became NaN or infinite in epoch {epoch:,}. {self._remedy}")

    def on_epoch_start(self, run: Run) -> None:
        """Each attempt has curves of its own, so a resumed one first reports the epochs that came before it."""
        if self._caught_up or run.resumed_from is None:
            return
        self._caught_up = True
        self._out_of_time = run.stop_reason is not None and self._budget.spent > 1
        self._step.log(f"resumed from step {run.resumed_from:,}, with {count(run.epoch, 'epoch')} done.")
        for name, values in run.history.items():
            for epoch, value in enumerate(values, 1):
                self._step.metric(name, epoch, value)

    def on_epoch_end(self, run: Run) -> None:
        losses = run.latest()
        if not all(map(math.isfinite, losses.values())):
            raise self.diverged(run.epoch)
        if losses["loss"] > _DIVERGED:
            raise Fault(
                f"The loss grew to {losses['loss']:.2g} in epoch {run.epoch:,}, on its way to NaN. {self._remedy}"
            )
        for name, value in losses.items():
            self._step.metric(name, run.epoch, value)
        self._histograms.on_epoch_end(run)
        if (
            run.epoch % max(1, run.epochs // _LOGGED_EPOCHS) == 0
            or time.monotonic() - self._logged_at > _LONGEST_SILENCE
        ):
            values = ", ".join(f"{name.replace('_', ' ')} {value:.4g}" for name, value in losses.items())
            self._step.log(f"epoch {run.epoch:,} of {run.epochs:,}: {values}")
            self._logged_at = time.monotonic()
        self._out_of_time = run.stop_reason is not None
        self._step.progress(min(max(run.epoch / run.epochs, self._budget.spent), 1.0))

    def on_end(self, run: Run) -> None:
        self.on_epoch_start(run)
        if self._out_of_time:
            self._step.log(f"stopped in epoch {run.epoch:,}: {run.stop_reason}.")
        elif run.stop_reason:
            waited = count(run.epoch - (run.best_epoch or 0), "epoch")
            self._step.log(f"stopped after epoch {run.epoch:,}: {waited} brought no improvement.")
        if run.best_epoch:
            best = run.history["validation_loss"][run.best_epoch - 1]
            self._step.log(f"kept the weights of epoch {run.best_epoch:,}, with a validation loss of {best:.4g}.")
        self._step.progress(1.0)
