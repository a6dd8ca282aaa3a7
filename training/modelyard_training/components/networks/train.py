import math
import re
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator

import keel
from keel import nn, optim
from keel.nn import losses
from keel.train import DivergedError, EarlyStopping, TimeLimit
from modelyard.bundle.preprocessing import Preprocessing
from modelyard.tables.wording import count
from modelyard_training.components._ports import Features, LearningSketch, Model, Network
from modelyard_training.components._profiling import save_profiled
from modelyard_training.components._saving import save_model
from modelyard_training.components.data._augmenting import augmenter, varies_at_once
from modelyard_training.components.networks._batches import Encoded
from modelyard_training.components.networks._feed import Feed
from modelyard_training.components.networks._plan import plan
from modelyard_training.components.networks._reporter import Reporter
from modelyard_training.components.networks._workers import Compression, Strategy, announce, lightened, strategy_of
from modelyard_training.graph.declare import Draft, Step, component
from modelyard_training.graph.gangs.gang import shared
from modelyard_training.graph.params import ADVANCED, Above, Params, When
from modelyard_training.graph.results import ModelResult

# Fewer rows than this say too little about a network to choose its weights by.
_MIN_ROWS_TO_JUDGE = 20
_MIN_ROWS_TO_SPARE = 5
_MOMENTUM = 0.9
_SHARED = Above(workers=1)


class TrainParams(Params):
    model_name: str | None = Field(
        "model", title="Model name", description="The model's name in the registry. Leave it empty not to register it."
    )
    epochs: int = Field(100, ge=1, le=100_000, title="Epochs", description="The most passes over the training rows.")
    batch_size: int = Field(64, ge=1, le=65_536, title="Batch size", description="The rows in each step.")
    learning_rate: float = Field(
        0.003, ge=1e-9, title="Learning rate", description="The first step size. It falls to zero along a cosine."
    )
    optimizer: Literal["adam", "sgd", "rmsprop", "adagrad"] = Field(
        "adam", title="Optimiser", description="How gradients become steps. SGD has Nesterov momentum of 0.9."
    )
    weight_decay: float = Field(
        0,
        ge=0,
        le=100,
        title="Weight decay",
        description="Each step shrinks the weights, but not biases or scales, by this times the learning rate.",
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
    workers: int = Field(
        1,
        ge=1,
        le=256,
        title="Workers",
        description="Processes that share each batch, each with the run's hardware. The model is the same as with one.",
    )
    strategy: Annotated[Strategy, _SHARED] = Field(
        "data_parallel",
        title="Strategy",
        description="With data parallel, every worker updates all the weights. With a parameter server, each keeps "
        "and updates a part, which saves memory for large networks and embeddings.",
    )
    compression: Annotated[Compression, _SHARED] = Field(
        "none",
        title="Compression",
        description="Workers exchange smaller gradients. It suits slow links, and changes the model a little.",
    )
    top_k_fraction: Annotated[float, _SHARED, When(compression=["top_k"])] = Field(
        0.01,
        ge=1e-6,
        le=1,
        title="Share sent",
        description="The share of each gradient, its largest part, that is sent.",
    )
    clip_norm: Annotated[float | None, ADVANCED] = Field(
        None, ge=1e-6, title="Gradient limit", description="Scale down any gradient whose norm is larger than this."
    )

    whole_batches: Annotated[bool, ADVANCED] = Field(
        False,
        title="Whole batches only",
        description="Skip each epoch's last batch if it is short. Then one step is compiled instead of two.",
    )

    @field_validator("model_name")
    @classmethod
    def _is_a_registry_name(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", name):
            raise ValueError("should be up to 64 letters, digits, dots, hyphens or underscores, from a letter or digit")
        return name


def _preview(draft: Draft, params: TrainParams, network: LearningSketch | None) -> LearningSketch | None:
    workers = count(params.workers, "worker") if params.workers > 1 else None
    draft.summary = " · ".join(filter(None, [params.model_name, workers, count(params.epochs, "epoch")]))
    if params.workers > params.batch_size:
        draft.warn(
            f"A batch of {count(params.batch_size, 'row')} leaves some of the {workers} with nothing to do. "
            "Raise the batch size, or ask for fewer workers.",
            param="workers",
        )
    return network


@component(
    "Train",
    "Models",
    preview=_preview,
    methods="Mini-batch Adam, SGD, RMSProp or Adagrad with cosine decay, decoupled weight decay and early stopping.",
)
def train(step: Step, params: TrainParams, network: Network) -> Model:
    """Fits the network, on cross-entropy or on the squared error of the standardised target, and saves it as a model.
    Given 20 validation rows or more, it stops when they no longer improve and keeps the best weights.
    """
    if params.workers > 1:
        announce(step, params.workers)
        model, preprocessing = step.gang.together(fit_network, step, params, lightened(network))
    else:
        model, preprocessing = fit_network(step, params, network)
    exported = keel.export.export(model, keel.ShapeDtypeStruct((preprocessing.width,), np.float32)).serialize()
    saved = save_model(step, network.features, preprocessing, exported)
    if params.model_name is not None:
        save_profiled(saved, saved.path)
        result = ModelResult(node=step.node, name=params.model_name, file=saved.path.name, metrics={})
        step.results.models.append(result)
    return saved


@shared
def fit_network(step: Step, params: TrainParams, network: Network) -> tuple[Any, Preprocessing]:
    features = network.features
    feed = Feed.of(features)
    planned = plan(network.architecture, feed, features.outputs)
    if planned.faults or planned.whole is None:
        raise planned.faults[0]
    preprocessing = feed.preprocessing(features)
    weights_key, _ = keel.random.split(keel.random.key(params.seed))
    return _fit(step, params, planned.whole.build(weights_key), features, preprocessing), preprocessing


def _fit(step: Step, params: TrainParams, model: nn.Module, features: Features, preprocessing: Preprocessing) -> Any:
    training, validation = _hold_out(features, params.validation_fraction, np.random.default_rng(params.seed))
    batch_size = min(params.batch_size, len(training))
    judged = len(validation) >= _MIN_ROWS_TO_JUDGE and np.ptp(features.y[validation]) > 0
    step.log(
        f"{count(len(training), 'row')} in batches of {batch_size:,}, and {len(validation):,} for validation"
        + ("." if judged else ", which are too few or too alike to stop early by.")
    )
    x, y = Encoded(features.rows, preprocessing), features.scaled_y()

    def encode(positions: NDArray[np.intp]) -> tuple[NDArray[np.float32], NDArray[Any]]:
        return x[positions], y[positions]

    # One row has no variance, and would drag the running averages of a batch norm towards none.
    normalises = bool(keel.tree.leaves(nn.partition(model)[1]))
    if normalises and batch_size == 1:
        step.warn("Batch norm learns little from batches of one row. Raise the batch size, or use Layer norm.")
    lone_row = normalises and len(training) % batch_size == 1
    shuffled = keel.data.from_arrays(training).shuffle(params.seed)
    batches = shuffled.batch(batch_size, lone_row or params.whole_batches).map(encode, by_example=True)
    if augment := augmenter(features.rows, preprocessing):
        batches = batches.random_map(
            lambda batch, random: (augment(batch[0], random), batch[1]),
            params.seed,
            by_example=varies_at_once(features.rows, batch_size),
        )
    held_out = keel.data.from_arrays(validation).batch(batch_size).map(encode, by_example=True)
    budget = TimeLimit(params.budget_seconds or math.inf)
    reporter = Reporter(step, budget, params.learning_rate)
    is_shared = step.gang.size_for(params.workers) > 1
    try:
        run = keel.fit(
            model,
            batches,
            loss=losses.cross_entropy if features.task == "classification" else _squared_error,
            optimizer=_optimizer(params, params.epochs * len(batches)),
            epochs=params.epochs,
            validation=held_out if len(validation) else None,
            callbacks=[budget, *([EarlyStopping(params.patience)] if judged else []), reporter],
            seed=params.seed,
            progress=False,
            strategy=strategy_of(params.strategy, params.compression, params.top_k_fraction) if is_shared else None,
        )
    except DivergedError as error:
        raise reporter.diverged(error.run.epoch + 1) from error
    return run.model


def _optimizer(params: TrainParams, steps: int) -> optim.GradientTransformation:
    rate = optim.cosine_decay_schedule(min(params.learning_rate, float(np.finfo(np.float32).max)), steps)
    directions = {
        "adam": optim.scale_by_adam(),
        "sgd": optim.trace(_MOMENTUM, nesterov=True),
        "rmsprop": optim.scale_by_rms(),
        "adagrad": optim.scale_by_rss(),
    }
    parts = [optim.clip_by_global_norm(params.clip_norm)] if params.clip_norm else []
    parts.append(directions[params.optimizer])
    if params.weight_decay:
        parts.append(optim.add_decayed_weights(params.weight_decay, _matrices))
    return optim.chain(*parts, optim.scale_by_learning_rate(rate))


def _matrices(weights: Any) -> Any:
    return keel.tree.map(lambda leaf: leaf.ndim > 1, weights)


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
