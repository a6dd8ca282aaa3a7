import math
import time
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from modelyard.tables.wording import count
from modelyard_training.components._ports import Features, LearningSketch, Model
from modelyard_training.components._saving import save_model
from modelyard_training.components.learners._encoding import for_trees, matrix
from modelyard_training.components.learners._growing import Binned, Growth, target_scaling
from modelyard_training.components.learners._inputs import refuse_tokens
from modelyard_training.components.learners._tree_params import BoostedTreesParams, RandomForestParams, TreeParams
from modelyard_training.graph.declare import Draft, Step, component

# Fewer rows than this say too little to stop by.
_MIN_ROWS_TO_JUDGE = 10
_TREES_UNJUDGED = 100
_MIN_ROWS_TO_SPARE = 5
_CURVE_POINTS = 200


def _preview(draft: Draft, params: TreeParams, features: LearningSketch | None) -> LearningSketch | None:
    most = "Up to " if params.validation_fraction else ""
    draft.summary = f"{most}{count(params.trees, 'tree')} · {params.leaves:,} leaves"
    if features:
        refuse_tokens(features.blocks, "features")
    return features


@component(
    "Boosted trees",
    "Models",
    preview=_preview,
    methods="Histogram gradient boosting with leaf-wise growth on LightGBM, with early stopping.",
)
def boosted_trees(step: Step, params: BoostedTreesParams, features: Features) -> Model:
    """Grows small trees one after another, each correcting those before it. It is usually the strongest learner for a
    table. Categories and missing values are used as they are, and sparse columns stay sparse.
    """
    return learn_trees(step, params, features)[0]


@component(
    "Random forest",
    "Models",
    preview=_preview,
    methods="Random forests and extremely randomised trees, on LightGBM's histogram trees. Rows are sampled without "
    "replacement, and a leaf holds a mean or a class's share.",
)
def random_forest(step: Step, params: RandomForestParams, features: Features) -> Model:
    """Averages deep trees, each grown on a random part of the rows and features. It needs little tuning. Categories
    and missing values are used as they are, and sparse columns stay sparse.
    """
    return learn_trees(step, params, features)[0]


def learn_trees(
    step: Step, params: TreeParams, features: Features, must_stop: Callable[[int], bool] = lambda done: False
) -> tuple[Model, int]:
    """Also gives the number of rounds that the model holds."""
    started, budget = time.monotonic(), params.budget_seconds or math.inf
    preprocessing = for_trees(features)
    preprocessing.target = target_scaling(params, features)
    rows = Binned.of(matrix(features.rows, preprocessing), features, preprocessing, params)
    held = _held_out(features, params.validation_fraction, params.seed)
    judged = len(held) >= _MIN_ROWS_TO_JUDGE
    rounds = params.trees
    if params.validation_fraction and not judged:
        rounds = min(rounds, _TREES_UNJUDGED)
        step.log(f"there are too few rows to stop early by, so it grows {count(rounds, 'tree')}.")
    rest = np.setdiff1d(np.arange(len(features.y)), held)
    growth = Growth(rows.take(rest), rows.take(held)) if judged else Growth(rows)
    share = 0.5 if judged and params.refit else 1.0

    def report(done: int, loss: float | None) -> bool:
        spent = (time.monotonic() - started) / (budget * share)
        if not step.quiet and (done % max(rounds // _CURVE_POINTS, 1) == 0 or done == 1):
            for name, value in (("loss", growth.training_loss()), ("validation_loss", loss)):
                if value is not None and math.isfinite(value):
                    step.metric(name, done, value)
            step.progress(share * min(max(done / rounds, spent), 1))
        if spent >= 1:
            step.log(f"stopped after {count(done, 'tree')}: the time budget is spent.")
        return spent < 1 and not must_stop(done)

    growth.grow(rounds, params.patience, report)
    if judged:
        step.log(f"{count(growth.rounds, 'tree')} did best on {len(held):,} validation rows: loss {growth.loss:.4g}.")
    if judged and params.refit:
        best, growth = growth.rounds, Growth(rows)

        def report_refit(done: int, loss: float | None) -> bool:
            step.progress(0.5 + 0.5 * done / best)
            return time.monotonic() - started < budget

        growth.grow(best, best, report_refit)
    if params.refit or not judged:
        step.log(f"grew {count(growth.rounds, 'tree')} on all {len(features.y):,} rows.")
    trees = growth.trees()
    if all(tree["num_leaves"] == "1" for tree in trees.trees):
        step.warn("No tree found a split, so every row gets the same prediction. Allow fewer rows in a leaf.")
    return save_model(step, features, preprocessing, trees), growth.rounds


def _held_out(features: Features, fraction: float, seed: int) -> NDArray[np.intp]:
    """Each class gives its share. A rare one gives a row too, or the best round would be one that ignores it."""
    order = np.random.default_rng(seed).permutation(len(features.y))
    groups = features.y[order] if features.classes else np.zeros(len(order), np.intp)
    sizes = np.bincount(groups)
    shares = np.maximum((sizes * fraction).astype(int), (sizes >= _MIN_ROWS_TO_SPARE) & (fraction > 0))
    return np.concatenate([order[groups == group][:share] for group, share in enumerate(shares)])
