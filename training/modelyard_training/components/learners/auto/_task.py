"""Working out the task. A few whole numbers may name classes, as digits do, or measure something, as grades do."""

import numpy as np
from numpy.typing import NDArray

from modelyard.bundle import Task
from modelyard.tables import Column
from modelyard_training.components._plan import TaskChoice, task_of
from modelyard_training.components._ports import Features

# With fewer values, classes fall into their numerical order too often by luck.
_FEWEST_GRADES = 5
_ROWS_FOR_A_FEATURE = 10
_MOST_FEATURES = 200
_SHUFFLES = 2000
# The true order must explain more than this share of the shuffled ones, and this share of what the best scores do.
_BEYOND_LUCK, _NEARLY_BEST = 0.97, 0.85
_FOR_NUMBERS = ("rmse", "r2", "mae")


def stated_task(target: Column, rows: int, choice: TaskChoice, metric: str) -> Task:
    is_number = target.type in ("integer", "number")
    return task_of(target, rows, "regression" if choice == "auto" and is_number and metric in _FOR_NUMBERS else choice)


def may_be_graded(target: Column, task: Task, choice: TaskChoice, metric: str) -> bool:
    """Whether only the rows can tell if the target holds classes."""
    is_open = (choice, metric, task) == ("auto", "auto", "classification")
    return is_open and target.type in ("integer", "number") and target.distinct >= _FEWEST_GRADES


def is_graded(features: Features) -> bool:
    """Whether the features put the classes in their numerical order, by a permutation test on a linear fit's R²."""
    values = np.unique(features.rows.values(features.target.name).to_numpy()).astype(np.float64)
    if len(values) < _FEWEST_GRADES:
        return False
    indicators = np.eye(len(values))[features.y]
    indicators -= indicators.mean(axis=0)
    x = features.encode().astype(np.float64)
    x -= x.mean(axis=0)
    relevance = np.square(indicators.T @ x).sum(axis=0) / np.maximum(np.square(x).sum(axis=0), 1e-12)
    x = x[:, np.argsort(-relevance)[: min(max(len(x) // _ROWS_FOR_A_FEATURE, 1), _MOST_FEATURES)]]
    fitted = x @ np.linalg.lstsq(x, indicators)[0]
    explained, total = fitted.T @ fitted, indicators.T @ indicators

    def r2(scores: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray((scores @ explained * scores).sum(axis=-1) / (scores @ total * scores).sum(axis=-1))

    values -= values.mean()
    shuffled = np.random.default_rng(0).permuted(np.tile(values, (_SHUFFLES, 1)), axis=1)
    best = np.linalg.eigvals(np.linalg.pinv(total, 1e-10) @ explained).real.max()
    return bool(r2(values) >= _NEARLY_BEST * best and (r2(shuffled) < r2(values)).mean() >= _BEYOND_LUCK)
