"""`fit`: checking its arguments, and putting a training together."""

import contextlib
import pkgutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from keel import optim, random
from keel._core import termination
from keel._core.config import config
from keel._core.dtypes import DTypeLike
from keel._core.files import PathLike
from keel.data import Dataset
from keel.nn.metrics import Metric
from keel.train import _inference
from keel.train._autosave import Autosave, allow_any_size
from keel.train._batches import batched, labelled
from keel.train._callbacks import Callback
from keel.train._checkpoints import Checkpoints
from keel.train._loop import Given, Loop
from keel.train._precision import half_of
from keel.train._progress import ProgressBar
from keel.train._run import Run
from keel.train._scoring import Loss, Scoring
from keel.train._sharing import failing, processes, start
from keel.train._sharing.loop import SharedLoop
from keel.train._sharing.run import SharedRun
from keel.train._sharing.spread import Spread
from keel.train._step import Trainer
from keel.train._strategies import strategy_of
from keel.train._strategy import Strategy

BATCH_SIZE = 32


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
    strategy: Strategy | str | None = None,
) -> Run:
    """Train a copy of `model`, which is the `model` of the `Run` that is returned.

    `data` and `validation` are (inputs, targets) or (inputs, targets, weights): as arrays, or as a `keel.data.Dataset`
    of such examples or batches. Arrays to train on are shuffled for each epoch. A step lowers the mean of
    `loss(outputs, targets) × weights` over a batch, plus `penalty(model)`. `seed` fixes the order and dropout.

    With `checkpoints`, a folder, the same call goes on from where an earlier one ended or was killed, and reaches the
    same weights bit for bit. With KEEL_CHECKPOINT_DIR every call does so by itself, and saves on SIGTERM too.
    `precision` is "bfloat16" or "float16" to compute in 16 bits over float32 weights.

    With a `strategy`, such as "data_parallel", every device of every process takes some rows of each batch. All
    processes make the same call with all of the data, and get the result that one device would, to rounding.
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
    store = checkpoints if checkpoints is None or isinstance(checkpoints, Checkpoints) else Checkpoints(checkpoints)
    strategy = strategy_of(strategy)
    outline = trainer.scoring, epochs, batches.length
    with contextlib.ExitStack() as stack:
        if strategy is None or (crew := start.crew(strategy)) is None:
            run = Run(trainer.start(model, random.key(seed)), *outline, validates=held_out is not None)
            _, root = _folders(store, epochs, strategy)
            loop = Loop(run, trainer, batches, held_out, callbacks, store)
        else:
            stack.enter_context(failing.together())
            facts = {"the data": batches, "the validation": held_out, "epochs": epochs, "strategy": strategy}
            state = start.first_state(crew, trainer, model, seed, facts)
            run = SharedRun(Spread(crew, trainer.scoring), state, *outline, validates=held_out is not None)
            del state
            # Process 0's folders count. The others only need to know when it saves, and never open theirs.
            saves, root = processes.led(lambda: _folders(store, epochs, strategy))
            store = (store or Checkpoints("")) if saves else None
            loop = SharedLoop(run, trainer, crew.dealt(batches), held_out, callbacks, store, crew=crew)
        loop.watchers = _watchers(callbacks)
        for callback in (*callbacks, *loop.watchers):
            stack.callback(callback.close)
        if root:
            stack.enter_context(termination.deferred())
            loop.autosave = Autosave(Path(root).absolute(), config.checkpoint_seconds)
            stack.callback(loop.autosave.close)
            loop.given = Given(
                [given for given in (data, validation) if not isinstance(given, Dataset)], repr(held_out)
            )
        stack.callback(loop.close)
        loop.train()
    return run


def _folders(store: Checkpoints | None, epochs: int, strategy: Strategy | None) -> tuple[bool, str | None]:
    """Whether checkpoints were asked for, and where the automatic ones go."""
    if store is not None:  # A folder that cannot be made must not cost an epoch.
        store.directory.mkdir(parents=True, exist_ok=True)
    # One that a callback starts is a part of the training around it, and is repeated with that.
    root = config.checkpoint_dir if epochs and not termination.is_training() else None
    if root and strategy is not None:
        allow_any_size(Path(root))
    return store is not None, root


def _watchers(callbacks: list[Callback]) -> list[Callback]:
    if not config.fit_callbacks:
        return []
    try:
        make = pkgutil.resolve_name(config.fit_callbacks)
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(
            f"The setting fit_callbacks is {config.fit_callbacks!r}, which cannot be found: {error}"
        ) from None
    return list(make(tuple(callbacks)))
