"""The training loop."""

import contextlib
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from keel import nn, optim, random
from keel import numpy as knp
from keel._core.array import Array
from keel._core.dtypes import DTypeLike
from keel._core.files import PathLike
from keel._core.pytree import tree_leaves
from keel._transforms.jit import jit
from keel.data import Dataset
from keel.nn.metrics import Metric
from keel.train import _inference
from keel.train._batches import batched, labelled
from keel.train._callbacks import Callback
from keel.train._checkpoints import Checkpoints
from keel.train._lookahead import ahead_of
from keel.train._precision import all_finite, half_of
from keel.train._progress import ProgressBar
from keel.train._resuming import Progress, progress_in
from keel.train._run import VALIDATION, Run
from keel.train._scoring import Loss, Scoring
from keel.train._step import Trainer

BATCH_SIZE = 32
# Reading the loss waits for the device, so it is not done at each step.
_WATCHED_EVERY = 32


class DivergedError(FloatingPointError):
    """The loss or a weight has become NaN or infinite. `run` is the training as it then stood."""

    def __init__(self, message: str, run: Run) -> None:
        super().__init__(message)
        self.run = run

    def __reduce__(self) -> tuple[Any, ...]:
        return FloatingPointError, self.args  # A run holds functions, and cannot pass to another process.


@dataclass
class _Loop:
    run: Run
    trainer: Trainer
    data: Dataset
    validate: Callable[[Any], dict[str, float]] | None
    callbacks: Sequence[Callback]
    checkpoints: Checkpoints | None
    position: Any = None
    """Where the data stands within the epoch."""
    full_size: int = 0
    """How many examples the largest batch so far had."""

    def __post_init__(self) -> None:
        self._step = jit(self.trainer.step, donate_argnums=0, static_argnums=2)
        self._loss: Array | None = None

    def notify(self, event: str) -> None:
        for callback in self.callbacks:
            getattr(callback, event)(self.run)

    def train(self) -> None:
        self.notify("on_start")
        self._restore()
        while self.run.epoch < self.run.epochs and not self.run.stop_reason:
            self.notify("on_epoch_start")
            if not self.run.stop_reason:
                self._end_epoch(whole=self._learn())
        self.notify("on_end")

    def _learn(self) -> bool:
        """Step through the rest of the epoch, and say whether its end was reached."""
        run, checkpoints = self.run, self.checkpoints
        with self.data.epoch(run.epoch, self.position) as epoch:
            elements = ahead_of(run._state.model, epoch)
            for element in elements:
                batch = labelled(element)
                self.full_size = max(self.full_size, batch.size)
                run._check_layout()
                run._state, self._loss = self._step(run._state, batch, self.full_size)
                run.step, run.batch = run.step + 1, run.batch + 1
                if run.step % _WATCHED_EVERY == 0:
                    self._check()
                self.notify("on_step")
                cut_short = run.stop_reason is not None and run.batch != run.batches_per_epoch
                if checkpoints is not None and (cut_short or checkpoints.is_due(run.step)):
                    self.position = elements.position
                    self._save()
                if cut_short:
                    return False
        if not run.batch:
            raise ValueError("There is nothing to train on: the data has no examples.")
        return True

    def _end_epoch(self, *, whole: bool) -> None:
        run, trainer = self.run, self.trainer
        self._check(weights=True)
        values = run.running()
        if self.validate is not None:
            values |= {VALIDATION + name: value for name, value in self.validate(run._state.model).items()}
        for name, value in values.items():
            run.history[name].append(value)
        run.epoch += 1
        self.notify("on_epoch_end")
        if whole:  # Otherwise the checkpoint from inside the epoch stands, and a later call finishes it.
            run._state, run.batch, self.position = run._state._replace(totals=trainer.scoring.start()), 0, None
            self._save()

    def _check(self, *, weights: bool = False) -> None:
        run = self.run
        suspect = self._loss is not None and not math.isfinite(self._loss)
        # The epoch's total has every batch but the skipped ones. float16 skips until its scale has nowhere to fall.
        hopeless = not math.isfinite(run._state.totals[0].read()[0]) or (suspect and run.loss_scale == 1)
        if hopeless or ((weights or suspect) and not _is_sound(run._state.model)):
            raise DivergedError(
                f"The {'loss' if hopeless else 'weights'} became NaN or infinite in epoch {run.epoch + 1:,}, by step "
                f"{run.step:,}. Lower the learning rate, or clip the gradients; and check the data for NaN and for "
                "labels out of range.",
                run,
            )

    def _saved(self) -> dict[str, Any]:
        return {**self.run._state._asdict(), "kept": self.run.kept}

    def _save(self) -> None:
        if self.checkpoints is not None:
            self._check(weights=True)  # A ruined model must not push the sound checkpoints out.
            run = self.run
            run._check_layout()
            progress = Progress(
                run.epoch, run.step, run.batch, run.history, self.position, self.full_size, repr(self.data)
            )
            self.checkpoints.save(run.step, self._saved(), progress._asdict())

    def _restore(self) -> None:
        if self.checkpoints is None or (found := self.checkpoints.restore(self._saved())) is None:
            return
        run, tree = self.run, found.tree
        progress = progress_in(found.extra, self.checkpoints.directory, run.history.keys(), self.data)
        run.kept = tree.pop("kept")
        run._state = run._state._replace(**tree)
        run.epoch, run.step, run.batch, run.history = progress.epoch, progress.step, progress.batch, progress.history
        self.position, self.full_size, run.resumed_from = progress.position, progress.full_size, run.step


@jit
def _is_sound(model: Any) -> Array:
    """What is not trained may hold −∞, as an attention mask does."""
    trainable, fixed = nn.partition(model)
    return all_finite((trainable, [knp.maximum(leaf, 0) for leaf in tree_leaves(fixed) if leaf.kind == "f"]))


def fit(
    model: Any,
    data: Any,
    *,
    loss: Loss,
    optimizer: optim.GradientTransformation,
    epochs: int = 1,
    batch_size: int | None = None,
    validation: Any = None,
    metrics: Iterable[Metric] = (),
    penalty: Callable[[Any], Any] | None = None,
    callbacks: Iterable[Callback] = (),
    checkpoints: Checkpoints | PathLike | None = None,
    precision: DTypeLike = "float32",
    seed: int = 0,
    progress: bool = True,
) -> Run:
    """Train a copy of `model`, which is the `model` of the `Run` that is returned.

    `data` and `validation` are (inputs, targets) or (inputs, targets, weights): as arrays, or as a `keel.data.Dataset`
    of such examples or batches. Arrays to train on are shuffled for each epoch. A step lowers the mean of
    `loss(outputs, targets) × weights` over a batch, plus `penalty(model)`. `seed` fixes the order and dropout.

    With `checkpoints`, a folder, the same call goes on from where an earlier one ended or was killed, and reaches the
    same weights bit for bit. `precision` is "bfloat16" or "float16" to compute in 16 bits over float32 weights.
    """
    callbacks = list(callbacks)
    if progress and not any(isinstance(callback, ProgressBar) for callback in callbacks):
        callbacks.append(ProgressBar())
    if loss is None or not hasattr(optimizer, "update"):
        raise TypeError(
            "fit needs a loss such as keel.nn.losses.cross_entropy, and an optimizer such as optim.adam(1e-3)."
        )
    if not isinstance(epochs, int) or epochs < 0:
        raise ValueError(f"epochs must be a whole number that is not negative, not {epochs!r}.")
    if wrong := [callback for callback in callbacks if not isinstance(callback, Callback)]:
        raise TypeError(f"A callback must be an instance of keel.train.Callback, but got {wrong[0]!r}.")
    for given in (data, validation):
        if given is not None and not isinstance(given, Dataset):
            labelled(given)

    trainer = Trainer(Scoring.of(loss, metrics), optimizer, penalty, half_of(precision))
    batches = batched(data, batch_size, BATCH_SIZE, seed)
    held_out = None if validation is None else batched(validation, None, batch_size or _inference.BATCH_SIZE)
    if held_out is not None and held_out.length == 0:
        raise ValueError("The validation data has no examples. Pass validation=None to do without.")
    state = trainer.start(model, random.key(seed))
    run = Run(state, trainer.scoring, epochs, batches.length, validates=held_out is not None)
    del state
    store = checkpoints if checkpoints is None or isinstance(checkpoints, Checkpoints) else Checkpoints(checkpoints)
    if store is not None:  # A folder that cannot be made must not cost an epoch.
        store.directory.mkdir(parents=True, exist_ok=True)
    validate = None if held_out is None else _inference.scorer(held_out, trainer.scoring, trainer.half)
    with contextlib.ExitStack() as stack:
        for callback in callbacks:
            stack.callback(callback.close)
        _Loop(run, trainer, batches, validate, callbacks, store).train()
    return run
