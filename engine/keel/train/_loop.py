"""The training loop."""

import itertools
import math
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from keel._core import termination
from keel._core.array import Array
from keel._core.config import config
from keel._transforms.jit import jit
from keel.data import Dataset
from keel.data._epoch import Epoch
from keel.train._autosave import Autosave, Standing
from keel.train._batches import labelled
from keel.train._callbacks import Callback, EarlyStopping
from keel.train._checkpoints import Checkpoints
from keel.train._identity import Identity, identify
from keel.train._inference import scorer
from keel.train._lookahead import Lookahead, ahead_of
from keel.train._resuming import RESIDUALS, Progress, progress_in
from keel.train._run import VALIDATION, Run
from keel.train._saving import AnyArrays, Saved
from keel.train._step import Trainer, is_sound

T = TypeVar("T")

# Reading the loss waits for the device, so it is not done at each step.
_WATCHED_EVERY = 32


class DivergedError(FloatingPointError):
    """The loss or a weight has become NaN or infinite. `run` is the training as it then stood."""

    def __init__(self, message: str, run: Run) -> None:
        super().__init__(message)
        self.run = run

    def __reduce__(self) -> tuple[Any, ...]:
        return FloatingPointError, self.args  # A run holds functions, and cannot pass to another process.


class Given(NamedTuple):
    """What tells one call from another, and is not in its step."""

    arrays: Any = None
    validation: str = ""


@dataclass
class Loop:
    """On one device. `SharedLoop` overrides the methods that touch a device, or that decide when to save."""

    run: Run
    trainer: Trainer
    data: Dataset
    validation: Dataset | None
    callbacks: Sequence[Callback]
    checkpoints: Checkpoints | None
    autosave: Autosave | None = None
    given: Given = field(default_factory=Given)
    position: Any = None
    """Where the data stands within the epoch."""
    full_size: int = 0
    """How many examples the largest batch so far had."""
    watchers: Sequence[Callback] = ()
    """Callbacks that the program did not ask for. They are no part of what tells one training from another."""

    def __post_init__(self) -> None:
        self._step = jit(self.trainer.step, donate_argnums=0, static_argnums=2)
        self._gradients = jit(self.trainer.gradients, static_argnums=2)
        self._scores = (
            None if self.validation is None else scorer(self.validation, self.trainer.scoring, self.trainer.half)
        )
        self._batch: Any = None
        self._loss: Array | None = None
        self._started = time.monotonic()
        self._opened: tuple[Epoch, list[Any]] | None = None

    def _listeners(self) -> Sequence[Callback]:
        return (*self.callbacks, *self.watchers)

    def notify(self, event: str) -> None:
        for callback in self._listeners():
            getattr(callback, event)(self.run)

    def train(self) -> None:
        run = self.run
        run._gradients = self._latest_gradients
        try:
            self._train()
        finally:
            run._gradients = None

    def _latest_gradients(self) -> Any:
        return self._batch and self._gradients(self.run._state, self._batch, self.full_size)

    def _train(self) -> None:
        run = self.run
        self.notify("on_start")
        whole = True
        if self._restore() and run.stop_reason:
            self.notify("on_epoch_start")
            self._end_epoch(whole=(whole := run.batch == run.batches_per_epoch))
        while run.epoch < run.epochs and not run.stop_reason:
            self.notify("on_epoch_start")
            if not run.stop_reason:
                self._end_epoch(whole=(whole := self._learn()))
        if whole:  # Before `on_end` changes the model, since a call that finds this runs `on_end` again.
            self._autosave(epoch_is_open=False, finished=True)
        self.notify("on_end")

    def close(self) -> None:
        if self._opened is not None:
            self._opened[0].close()
            self._opened = None

    def _learn(self) -> bool:
        """Step through the rest of the epoch, and say whether its end was reached."""
        run, checkpoints = self.run, self.checkpoints
        (epoch, first), self._opened = self._opened or (self.data.epoch(run.epoch, self.position), []), None
        with epoch:
            elements = self._ahead(epoch)
            for element in itertools.chain(first, elements):
                run._check_layout()
                self._take_step(element)
                run.step, run.batch = run.step + 1, run.batch + 1
                if run.step % _WATCHED_EVERY == 0:
                    self._check()
                self.notify("on_step")
                cut_short = run.stop_reason is not None and run.batch != run.batches_per_epoch
                checkpoint_is_due, autosave_is_due = self._due()
                if checkpoints is not None and (cut_short or checkpoint_is_due):
                    self.position = elements.position
                    self._save()
                if self.autosave is not None and (cut_short or autosave_is_due or self._is_signalled()):
                    self.position = elements.position
                    self._autosave(epoch_is_open=True, finished=cut_short)
                if cut_short:
                    return False
        if not run.batch:
            raise ValueError("There is nothing to train on: the data has no examples.")
        return True

    def _ahead(self, epoch: Epoch) -> Epoch | Lookahead:
        return ahead_of(self.run._state.model, epoch)

    def _note(self, batch: Any, size: int) -> None:
        self.full_size = max(self.full_size, size)
        if self._batch is None or size == self.full_size:  # Another size would be compiled again.
            self._batch = batch

    def _take_step(self, element: Any) -> None:
        run, batch = self.run, labelled(element)
        self._note(batch, batch.size)
        run._state, self._loss = self._step(run._state, batch, self.full_size)

    def _validate(self) -> dict[str, float]:
        assert self._scores is not None
        return self._scores(self.run._state.model)

    def _end_epoch(self, *, whole: bool) -> None:
        run = self.run
        self._check(weights=True)
        values = run.running()
        if self.validation is not None:
            values |= {VALIDATION + name: value for name, value in self._validate().items()}
        for name, value in values.items():
            run.history[name].append(value)
        run.epoch += 1
        self.notify("on_epoch_end")
        if whole:  # Otherwise the checkpoint from inside the epoch stands, and a later call finishes it.
            run._restart_totals()
            run.batch, self.position = 0, None
            self._save()
            if self._is_signalled():
                self._autosave(epoch_is_open=False)

    def _check(self, *, weights: bool = False) -> None:
        run = self.run
        suspect = self._loss is not None and not math.isfinite(self._loss)
        # The epoch's total has every batch but the skipped ones. float16 skips until its scale has nowhere to fall.
        hopeless = not math.isfinite(run._local().totals[0].read()[0]) or (suspect and run.loss_scale == 1)
        if hopeless or ((weights or suspect) and not self._model_is_sound()):
            raise DivergedError(
                f"The {'loss' if hopeless else 'weights'} became NaN or infinite in epoch {run.epoch + 1:,}, by step "
                f"{run.step:,}. Lower the learning rate, or clip the gradients; and check the data for NaN and for "
                "labels out of range.",
                run,
            )

    def _model_is_sound(self) -> bool:
        return bool(is_sound(self.run._local().model))

    def _due(self) -> tuple[bool, bool]:
        """Whether it is time for a checkpoint that was asked for, and for an automatic one."""
        checkpoints, autosave = self.checkpoints, self.autosave
        return checkpoints is not None and checkpoints.is_due(self.run.step), autosave is not None and autosave.is_due()

    def _is_signalled(self) -> bool:
        return termination.is_held()

    def _was_survived(self) -> bool:
        return termination.was_survived()

    def _give_way(self) -> None:
        termination.give_way()

    def _with_files(self, work: Callable[[], T]) -> T:
        return work()

    def _saved(self) -> dict[str, Any]:
        return {**self.run._state._asdict(), "kept": self.run.kept}

    def _progress(self) -> dict[str, Any]:
        """For a checkpoint, and so only of a sound model: a ruined one must not push the good checkpoints out."""
        self._check(weights=True)
        run = self.run
        run._check_layout()
        return Progress(
            run.epoch, run.step, run.batch, run.history, self.position, self.full_size, repr(self.data)
        )._asdict()

    def _save(self) -> None:
        if self.checkpoints is not None:
            self._with_files(partial(self.checkpoints.save, self.run.step, self._saved(), self._progress()))

    def _autosave(self, *, epoch_is_open: bool, finished: bool = False) -> None:
        run = self.run
        # A callback may leave a model of another layout when there is no step left to take with it.
        # And a training that is stopped early in answer to the signal must not pass for finished.
        if self.autosave is None or run._reshaped or self._was_survived():
            return
        signalled = self._is_signalled()
        standing = Standing(run.stop_reason, epoch_is_open, run._seconds_before + time.monotonic() - self._started)
        save = partial(self.autosave.save, run.step, self._saved(), self._progress(), standing, finished=finished)
        saved = self._with_files(save)
        if signalled:
            self._save()
            if saved:
                news = f"Saved step {run.step:,}, since the process was asked to stop."
                self._with_files(partial(print, news, file=sys.stderr, flush=True))
            self.autosave.close()
            self._give_way()

    def _restore(self) -> bool:
        """Whether the checkpoint, if there is one, is known to lie before the end of its epoch."""
        run, checkpoints = self.run, self.checkpoints
        identity, like = self.autosave and self._identify(), self._saved() | {RESIDUALS: AnyArrays()}
        if self.autosave and identity and (found := self.autosave.restore(identity, like)):
            saved, standing = found
            self._adopt(saved, Path(config.checkpoint_dir or ""))
            run.stop_reason, run._seconds_before = standing.stop_reason, standing.seconds
            if checkpoints is not None and max(checkpoints.steps(), default=-1) < run.step:
                self._save()
            return standing.epoch_is_open
        if checkpoints is not None and (own := checkpoints.restore(like)) is not None:
            self._adopt(own, checkpoints.directory)
        return False

    def _adopt(self, saved: Saved, directory: Path) -> None:
        self.close()
        run, tree = self.run, saved.tree
        progress = progress_in(saved.extra, directory, run.history.keys(), self.data)
        run.kept = tree.pop("kept")
        del tree[RESIDUALS]
        run._state = run._state._replace(**tree)
        run.epoch, run.step, run.batch, run.history = progress.epoch, progress.step, progress.batch, progress.history
        self.position, self.full_size, run.resumed_from = progress.position, progress.full_size, run.step

    def _first_batch(self) -> Any:
        """None if there is none. It is kept for the first step, since some data can be read only once."""
        epoch = self.data.epoch(0)
        first: list[Any] = []
        self._opened = epoch, first
        first.extend(itertools.islice(epoch, 1))
        return first[0] if first else None

    def _identify(self) -> Identity | None:
        if (first := self._first_batch()) is None:
            return None
        run, batch = self.run, labelled(first)
        traced = self._step._trace((run._state, batch, batch.size), {})[0].traced
        # The callbacks of others may hold anything, such as the time at which they were made.
        rules = [vars(c) if type(c) is EarlyStopping else type(c).__qualname__ for c in self.callbacks]
        settings = traced.program, self.data, self.given.validation, run.epochs, list(run.history), rules
        return identify(settings, (run._state, traced.captured), (batch, self.given.arrays))
