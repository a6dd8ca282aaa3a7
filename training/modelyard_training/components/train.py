import math
import re
import time

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator

import keel
from modelyard.bundle import Bundle
from modelyard.tables.wording import count
from modelyard_training.components._architecture import build
from modelyard_training.components._descent import Descent
from modelyard_training.components._ports import Features, LearningSketch, Model, Network
from modelyard_training.graph.declare import Draft, Step, component
from modelyard_training.graph.params import Fault, Params
from modelyard_training.graph.results import ModelResult

# Fewer rows than this say too little about a network to choose its weights by.
_MIN_ROWS_TO_JUDGE = 20
_MIN_ROWS_TO_SPARE = 5
# Features and targets are standardised, so a sound loss is near 1.
_DIVERGED = 1e8
_LOGGED_EPOCHS = 20
_LONGEST_SILENCE = 5.0


class TrainParams(Params):
    model_name: str = Field("model", title="Model name", description="The model's name in the registry.")
    epochs: int = Field(100, ge=1, le=100_000, title="Epochs", description="The most passes over the training rows.")
    batch_size: int = Field(64, ge=1, le=65_536, title="Batch size", description="The rows in each step.")
    learning_rate: float = Field(
        0.003, ge=1e-9, title="Learning rate", description="Adam's first step size. It falls to zero along a cosine."
    )
    seed: int = Field(
        0, ge=0, le=2**31 - 1, title="Seed", description="Fixes the first weights, the order of the rows and dropout."
    )
    validation_fraction: float = Field(
        0.1, ge=0, le=0.5, title="Validation share", description="The share of the rows that judge each epoch."
    )
    patience: int = Field(
        30,
        ge=1,
        le=100_000,
        title="Patience",
        description="Stop after this many epochs without a better validation loss.",
    )
    budget_seconds: float | None = Field(
        None, ge=0.001, title="Time budget", description="Stop after this many seconds. Leave it empty for no limit."
    )

    @field_validator("model_name")
    @classmethod
    def _is_a_registry_name(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", name):
            raise ValueError("should be up to 64 letters, digits, dots, hyphens or underscores, from a letter or digit")
        return name


def _preview(draft: Draft, params: TrainParams, network: LearningSketch | None) -> LearningSketch | None:
    draft.summary = f"{params.model_name} · {count(params.epochs, 'epoch')}"
    return network


@component("Train", "Models", preview=_preview)
def train(step: Step, params: TrainParams, network: Network) -> Model:
    """Fits the network with Adam, on cross-entropy or on the squared error of the standardised target, and saves it
    as a model. Given 20 validation rows or more, it stops when they no longer improve and keeps the best weights.
    """
    features = network.features
    model = _fit(step, params, network)
    row = keel.ShapeDtypeStruct((features.preprocessing.width,), np.float32)
    exported = keel.export.export(model, row).serialize()
    path = step.output_file("bundle.zip")
    Bundle.create(features.manifest, features.preprocessing, exported, features.sample).save(path)

    result = ModelResult(node=step.node, name=params.model_name, file=path.name, metrics={})
    step.results.models.append(result)
    scaling = features.preprocessing.target
    constant = np.array([scaling.centre]) if scaling else np.bincount(features.y) / len(features.y)
    return Model(path, result, features.target, constant)


def _fit(step: Step, params: TrainParams, network: Network) -> keel.nn.Sequential:
    features, started = network.features, time.monotonic()
    budget = params.budget_seconds or math.inf
    random = np.random.default_rng(params.seed)
    training, validation = _hold_out(features, params.validation_fraction, random)
    batch_size = min(params.batch_size, len(training))
    judged = len(validation) >= _MIN_ROWS_TO_JUDGE and np.ptp(features.y[validation]) > 0
    step.log(
        f"{count(len(training), 'row')} in batches of {batch_size:,}, and {len(validation):,} for validation"
        + ("." if judged else ", which are too few or too alike to stop early by.")
    )
    weights_key, dropout_key = keel.random.split(keel.random.key(params.seed))
    descent = Descent(
        build(network.architecture, features.preprocessing.width, features.outputs, weights_key),
        features,
        learning_rate=min(params.learning_rate, float(np.finfo(np.float32).max)),
        steps=params.epochs * math.ceil(len(training) / batch_size),
        key=dropout_key,
    )

    best, best_loss, best_epoch = descent.model, math.inf, 0
    logged_at = -math.inf
    for epoch in range(1, params.epochs + 1):
        total, seen = 0.0, 0
        for loss, rows in descent.epoch(random.permutation(training), batch_size):
            total, seen = total + loss, seen + rows
            if not math.isfinite(loss) or time.monotonic() - started > budget:
                break
        losses = {"loss": total / seen}
        if len(validation):
            losses["validation_loss"] = descent.mean_loss(validation)
        _report(step, params, epoch, losses)
        if epoch % max(1, params.epochs // _LOGGED_EPOCHS) == 0 or time.monotonic() - logged_at > _LONGEST_SILENCE:
            values = ", ".join(f"{name.replace('_', ' ')} {value:.4g}" for name, value in losses.items())
            step.log(f"epoch {epoch:,} of {params.epochs:,}: {values}")
            logged_at = time.monotonic()

        if not judged or losses["validation_loss"] < best_loss:
            best, best_loss, best_epoch = descent.model, losses.get("validation_loss", 0), epoch
        spent = (time.monotonic() - started) / budget
        if spent > 1:
            step.log(f"stopped in epoch {epoch:,}: the budget of {budget:g} s is spent.")
            break
        if epoch - best_epoch >= params.patience:
            step.log(f"stopped after epoch {epoch:,}: {count(params.patience, 'epoch')} brought no improvement.")
            break
        step.progress(max(epoch / params.epochs, spent))
    if judged:
        step.log(f"kept the weights of epoch {best_epoch:,}, with a validation loss of {best_loss:.4g}.")
    step.progress(1.0)
    return best


def _hold_out(
    features: Features, fraction: float, random: np.random.Generator
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Rows for training and for validation. Each class gives its share, and keeps at least one row for training."""
    order = random.permutation(len(features.y))
    groups = features.y[order] if features.manifest.classes else np.zeros(len(order), np.intp)
    sizes = np.bincount(groups)
    # Without a rare class among the validation rows, the best epoch would be one that never predicts it.
    shares = np.maximum((sizes * fraction).astype(int), (sizes >= _MIN_ROWS_TO_SPARE) & (fraction > 0))
    if fraction and not shares.any() and sizes.max() > 1:
        shares[sizes.argmax()] = 1
    held = np.concatenate([order[groups == group][:share] for group, share in enumerate(shares)])
    return np.setdiff1d(order, held), held


def _report(step: Step, params: TrainParams, epoch: int, losses: dict[str, float]) -> None:
    remedy = f"Lower the learning rate, now {params.learning_rate:g}; 0.003 suits most networks."
    if not all(map(math.isfinite, losses.values())):
        raise Fault(f"The loss became NaN or infinite in epoch {epoch:,}. {remedy}")
    if losses["loss"] > _DIVERGED:
        raise Fault(f"The loss grew to {losses['loss']:.2g} in epoch {epoch:,}, on its way to NaN. {remedy}")
    for name, value in losses.items():
        step.metric(name, epoch, value)
