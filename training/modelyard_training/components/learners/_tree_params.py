"""The parameters of boosted trees and random forests, and what each means to LightGBM."""

import math
from typing import Annotated, Any, Literal

from pydantic import Field

from modelyard_training.graph.params import ADVANCED, Params

# Within what a bundle accepts.
_MAX_DEPTH = 200
_HISTOGRAM_MEGABYTES = 256

_TREES = {"title": "Trees", "description": "The most trees to grow. With three classes or more, each has this many."}
_LEAVES = {"title": "Leaves", "description": "The most leaves in a tree. More leaves fit finer patterns."}
_ROW_SHARE = {"title": "Row share", "description": "The share of the rows that each tree learns from."}
_VALIDATION = {
    "title": "Validation share",
    "description": "The share of the rows that decide when to stop. With 0, all the trees are grown.",
}


def _field(default: Any, texts: dict[str, str], **bounds: Any) -> Any:
    return Field(default, title=texts["title"], description=texts["description"], **bounds)


Patience = Annotated[
    int,
    Field(
        ge=1, le=10_000, title="Patience", description="Stop after this many trees without a better validation loss."
    ),
    ADVANCED,
]
Refit = Annotated[
    bool,
    Field(
        title="Refit on all rows", description="After stopping, grow that many trees again, on the validation rows too."
    ),
    ADVANCED,
]
Bins = Annotated[
    int, Field(ge=4, le=4095, title="Bins", description="How many places a number can be split at, at most."), ADVANCED
]
RandomSplits = Annotated[
    bool,
    Field(title="Random splits", description="Try one random threshold for each feature: extremely randomised trees."),
    ADVANCED,
]
Seed = Annotated[
    int, Field(ge=0, le=2**31 - 1, title="Seed", description="Fixes which rows and features each tree sees."), ADVANCED
]
Budget = Annotated[
    float | None,
    Field(ge=0.001, title="Time budget", description="Stop after this many seconds. Leave it empty for no limit."),
    ADVANCED,
]


class BoostedTreesParams(Params):
    trees: int = _field(1000, _TREES, ge=1, le=20_000)
    learning_rate: float = Field(
        0.05, ge=0.0001, le=1, title="Learning rate", description="How much each tree adds. Less needs more trees."
    )
    leaves: int = _field(31, _LEAVES, ge=2, le=16_384)
    leaf_rows: int | None = Field(
        None,
        ge=1,
        le=1_000_000,
        title="Rows in a leaf",
        description="The fewest rows in a leaf. Leave it empty for 20, or fewer in a small table.",
    )
    loss: Annotated[Literal["squared", "absolute", "poisson"], ADVANCED] = Field(
        "squared",
        title="Loss for numbers",
        description="Squared aims at the mean, absolute at the median, and Poisson suits counts. "
        "Classes always use cross-entropy.",
    )
    row_share: Annotated[float, ADVANCED] = _field(1.0, _ROW_SHARE, ge=0.05, le=1)
    feature_share: Annotated[float, ADVANCED] = Field(
        1.0,
        ge=0.01,
        le=1,
        title="Feature share",
        description="The share of the features that each split may choose from.",
    )
    l2: Annotated[float, ADVANCED] = Field(
        0.0, ge=0, le=1e9, title="L2 penalty", description="Shrinks the values of leaves that hold few rows."
    )
    bins: Bins = 255
    random_splits: RandomSplits = False
    validation_fraction: Annotated[float, ADVANCED] = _field(0.1, _VALIDATION, ge=0, le=0.5)
    patience: Patience = 50
    refit: Refit = True
    budget_seconds: Budget = None
    seed: Seed = 0


class RandomForestParams(Params):
    trees: int = _field(200, _TREES, ge=1, le=20_000)
    leaves: int = _field(1024, _LEAVES, ge=2, le=16_384)
    leaf_rows: int = Field(2, ge=1, le=1_000_000, title="Rows in a leaf", description="The fewest rows in a leaf.")
    row_share: Annotated[float, ADVANCED] = _field(0.632, _ROW_SHARE, ge=0.05, le=1)
    feature_share: Annotated[float | None, ADVANCED] = Field(
        None,
        ge=0.01,
        le=1,
        title="Feature share",
        description="The share of the features that each split may choose from. "
        "Leave it empty for the square root of their number with classes, and half of them with a number.",
    )
    bins: Bins = 255
    random_splits: RandomSplits = False
    validation_fraction: Annotated[float, ADVANCED] = _field(0.0, _VALIDATION, ge=0, le=0.5)
    patience: Patience = 50
    refit: Refit = True
    budget_seconds: Budget = None
    seed: Seed = 0


TreeParams = BoostedTreesParams | RandomForestParams


def lightgbm_settings(params: TreeParams, classes: int, rows: int, features: int) -> dict[str, Any]:
    """`classes` is 0 for regression."""
    settings: dict[str, Any] = {
        "num_class": classes if classes > 2 else 1,
        "num_leaves": params.leaves,
        "max_depth": _MAX_DEPTH,
        "min_data_in_leaf": params.leaf_rows or min(20, max(rows // 20, 1)),
        "min_data_in_bin": 3 if rows >= 300 else 1,
        "min_data_per_group": min(100, max(rows // 40, 1)),
        "bagging_fraction": max(params.row_share, min(2 / rows, 1)),
        "bagging_freq": 1,
        "max_bin": params.bins,
        "extra_trees": params.random_splits,
        "histogram_pool_size": _HISTOGRAM_MEGABYTES,
        "seed": params.seed,
        "deterministic": True,
        "force_col_wise": True,
        "verbosity": -1,
    }
    if isinstance(params, RandomForestParams):
        usual = min(max(math.sqrt(features), 2) / features, 1) if classes else 0.5
        return settings | {
            "objective": "none",
            "metric": "none",
            "learning_rate": 1,
            "feature_fraction_bynode": params.feature_share or usual,
            "min_gain_to_split": 1e-9,
            # A forest's trees are meant to overfit, so rare categories are not smoothed away.
            "min_data_per_group": params.leaf_rows,
            "cat_smooth": 1,
            "cat_l2": 0,
        }
    if classes:
        objective, metric = ("multiclass", "multi_logloss") if classes > 2 else ("binary", "binary_logloss")
    else:
        objective, metric = {
            "squared": ("regression", "l2"),
            "absolute": ("regression_l1", "l1"),
            "poisson": ("poisson", "l2"),
        }[params.loss]
    return settings | {
        "objective": objective,
        "metric": metric,
        "learning_rate": params.learning_rate,
        "feature_fraction_bynode": params.feature_share,
        "lambda_l2": params.l2,
    }
