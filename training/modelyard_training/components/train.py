import math
import re

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator

import keel
from keel.nn import losses
from keel.train import DivergedError, EarlyStopping, TimeLimit
from modelyard.tables.wording import count
from modelyard_training.components._architecture import build
from modelyard_training.components._ports import Features, LearningSketch, Model, Network
from modelyard_training.components._reporter import Reporter
from modelyard_training.components._saving import save_model
from modelyard_training.graph.declare import Draft, Step, component
from modelyard_training.graph.params import Params
from modelyard_training.graph.results import ModelResult

# Fewer rows than this say too little about a network to choose its weights by.
_MIN_ROWS_TO_JUDGE = 20
_MIN_ROWS_TO_SPARE = 5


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
    saved = save_model(step, features, features.preprocessing, exported)
    step.results.models.append(ModelResult(node=step.node, name=params.model_name, file=saved.path.name, metrics={}))
    return saved


def _fit(step: Step, params: TrainParams, network: Network) -> keel.nn.Sequential:
    features = network.features
    training, validation = _hold_out(features, params.validation_fraction, np.random.default_rng(params.seed))
    batch_size = min(params.batch_size, len(training))
    judged = len(validation) >= _MIN_ROWS_TO_JUDGE and np.ptp(features.y[validation]) > 0
    step.log(
        f"{count(len(training), 'row')} in batches of {batch_size:,}, and {len(validation):,} for validation"
        + ("." if judged else ", which are too few or too alike to stop early by.")
    )
    x, y = features.encode(), features.scaled_y()
    weights_key, _ = keel.random.split(keel.random.key(params.seed))
    rate = min(params.learning_rate, float(np.finfo(np.float32).max))
    steps = params.epochs * math.ceil(len(training) / batch_size)
    budget = TimeLimit(params.budget_seconds or math.inf)
    reporter = Reporter(step, budget, params.learning_rate)
    try:
        run = keel.fit(
            build(network.architecture, features.preprocessing.width, features.outputs, weights_key),
            (x[training], y[training]),
            loss=losses.cross_entropy if features.task == "classification" else _squared_error,
            optimizer=keel.optim.adam(keel.optim.cosine_decay_schedule(rate, steps)),
            epochs=params.epochs,
            batch_size=batch_size,
            validation=(x[validation], y[validation]) if len(validation) else None,
            callbacks=[budget, *([EarlyStopping(params.patience)] if judged else []), reporter],
            seed=params.seed,
            progress=False,
        )
    except DivergedError as error:
        raise reporter.diverged(error.run.epoch + 1) from error
    trained: keel.nn.Sequential = run.model
    return trained


def _squared_error(outputs: keel.Array, targets: keel.Array) -> keel.Array:
    return losses.squared_error(outputs[:, 0], targets)


def _hold_out(
    features: Features, fraction: float, random: np.random.Generator
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Rows for training and for validation. Each class gives its share, and keeps at least one row for training."""
    order = random.permutation(len(features.y))
    groups = features.y[order] if features.classes else np.zeros(len(order), np.intp)
    sizes = np.bincount(groups)
    # Without a rare class among the validation rows, the best epoch would be one that never predicts it.
    shares = np.maximum((sizes * fraction).astype(int), (sizes >= _MIN_ROWS_TO_SPARE) & (fraction > 0))
    if fraction and not shares.any() and sizes.max() > 1:
        shares[sizes.argmax()] = 1
    held = np.concatenate([order[groups == group][:share] for group, share in enumerate(shares)])
    return np.setdiff1d(order, held), held
