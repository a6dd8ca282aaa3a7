"""Fitting one candidate to one fold, by the same code as its component, but with no bundle."""

import math
import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

import keel
from modelyard.bundle.preprocessing import Preprocessing
from modelyard.bundle.tree_runtime import as_probabilities
from modelyard_training.components._ports import Network
from modelyard_training.components.learners._design import Design
from modelyard_training.components.learners._encoding import for_trees, matrix
from modelyard_training.components.learners._growing import Binned, Growth, target_scaling
from modelyard_training.components.learners._linear_fit import fit_linear
from modelyard_training.components.learners._tree_params import BoostedTreesParams, RandomForestParams
from modelyard_training.components.learners.auto._candidates import Candidate
from modelyard_training.components.learners.auto._folds import Fold, Folds
from modelyard_training.components.learners.auto._nodes import inner_step, without_checkpoints
from modelyard_training.components.learners.linear import LinearParams
from modelyard_training.components.networks.train import TrainParams, fit_network

# Patience is this much learning: fewer trees at a higher rate.
_PATIENCE = 3.0
_MIN_FOREST = 5
_PREDICTION_BATCH = 256


@dataclass(frozen=True)
class Fit:
    """`outputs` are for the fold's own rows. Of `seconds`, `growing` went on the `trees` that were kept, and `wasted`
    on what a refit does not repeat. `was_cut` says that time, and not the loss, ended the trees.
    """

    outputs: NDArray[np.float64]
    seconds: float = 0
    trees: int = 0
    growing: float = 0
    wasted: float = 0
    was_cut: bool = False


def fit_fold(candidate: Candidate, folds: Folds, number: int, allowance: float, deadline: float) -> Fit:
    """Trees stop growing after `allowance` seconds. Any other learner raises OutOfTime at the deadline."""
    fold = folds.fold(number, candidate.view)
    started, features = time.monotonic(), fold.features
    if candidate.is_trees:
        fit = _trees(candidate, folds, fold, number, min(started + allowance, deadline))
    else:
        raw = (_linear if candidate.family == "linear" else _network)(candidate, folds, fold, number, deadline)
        scaling = features.preprocessing.target
        fit = Fit(scaling.undo(raw) if scaling else _softmax(raw))
    if features.classes and folds.classes and features.classes != folds.classes:
        outputs = np.zeros((len(fold.y), len(folds.classes)))
        outputs[:, [folds.classes.index(name) for name in features.classes]] = fit.outputs
        fit = replace(fit, outputs=outputs)
    return replace(fit, seconds=time.monotonic() - started)


def _trees(candidate: Candidate, folds: Folds, fold: Fold, number: int, until: float) -> Fit:
    def encode() -> tuple[Preprocessing, Any, Any]:
        preprocessing = for_trees(fold.features)
        return preprocessing, matrix(fold.features.rows, preprocessing), matrix(fold.held, preprocessing)

    preprocessing, x, held = folds.once((number, candidate.view, "trees"), encode)
    is_forest = candidate.family == "random_forest"
    params = (RandomForestParams if is_forest else BoostedTreesParams).model_validate(candidate.settings)
    scaling = target_scaling(params, fold.features)
    rows = Binned.of(x, fold.features, preprocessing.model_copy(update={"target": scaling}), params, threads=1)
    if isinstance(params, BoostedTreesParams):
        growth = Growth(rows, rows.beside(held, scaling(fold.y) if scaling else fold.y))
        patience = math.ceil(_PATIENCE / params.learning_rate)
    else:
        growth, patience = Growth(rows), params.trees
    started, grown, was_cut = time.monotonic(), 1, False

    def carry_on(done: int, loss: float | None) -> bool:
        nonlocal grown, was_cut
        grown, was_cut = done, time.monotonic() > until and done >= _MIN_FOREST
        return not was_cut

    growth.grow(params.trees, patience, carry_on)
    growing = (time.monotonic() - started) * growth.rounds / grown
    raw = growth.predict(held)
    outputs = scaling.undo(raw) if scaling else as_probabilities(raw)
    return Fit(outputs, 0, growth.rounds, growing, time.monotonic() - started - growing, was_cut)


def _linear(candidate: Candidate, folds: Folds, fold: Fold, number: int, deadline: float) -> NDArray[np.float64]:
    features, preprocessing = fold.features, fold.features.preprocessing
    design, held = folds.once(
        (number, candidate.view, "linear"),
        lambda: (Design.of(features.rows, preprocessing), matrix(fold.held, preprocessing)),
    )
    step = inner_step("linear", deadline=deadline)
    fit = fit_linear(
        design,
        features.scaled_y(),
        len(features.classes or []),
        **LinearParams.model_validate(candidate.settings).model_dump(),
        watch=lambda iteration, loss: step.metric("loss", iteration, loss),
    )
    return np.asarray(held @ fit.weights + fit.bias, np.float64)


def _network(candidate: Candidate, folds: Folds, fold: Fold, number: int, deadline: float) -> NDArray[np.float64]:
    layers, training = candidate.calls()
    seconds = None if math.isinf(deadline) else max(deadline - time.monotonic(), 0.001)
    params = TrainParams.model_validate({**training.params, "budget_seconds": seconds})
    network = Network(fold.features, layers.params["architecture"])
    with without_checkpoints():
        model, preprocessing = fit_network(inner_step("train", deadline=deadline), params, network)
    held = matrix(fold.held, preprocessing)
    # Whole batches only, so that one program serves every fold.
    padded = np.pad(
        held.toarray() if preprocessing.is_sparse else held, ((0, -len(fold.y) % _PREDICTION_BATCH), (0, 0))
    )
    return np.asarray(keel.predict(model, padded, batch_size=_PREDICTION_BATCH), np.float64)[: len(fold.y)]


def _softmax(logits: NDArray[np.float64]) -> NDArray[np.float64]:
    weights: NDArray[np.float64] = np.exp(logits - logits.max(axis=1, keepdims=True))
    weights /= weights.sum(axis=1, keepdims=True)
    return weights
