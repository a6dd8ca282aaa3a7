"""Dividing rows into folds."""

import warnings
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modelyard.tables.wording import count, quote
from modelyard_training.graph.params import Fault

Method = Literal["random", "stratified", "group", "time"]
Division = tuple[NDArray[np.intp], NDArray[np.intp]]


def divide(method: Method, folds: int, seed: int, by: pl.Series) -> list[Division]:
    """The rows to learn from and to test on, in each fold. `by` holds the classes, the groups or the times."""
    from sklearn import model_selection

    rows = np.arange(len(by))
    _require(len(by), folds, f"The table has {count(len(by), 'row')}")
    if method == "random":
        return list(model_selection.KFold(folds, shuffle=True, random_state=seed).split(rows))
    ranks = by.rank("dense").cast(pl.Int64).fill_null(0).to_numpy()
    distinct, places, sizes = np.unique(ranks, return_inverse=True, return_counts=True)
    if method == "stratified":
        _require(sizes.max(), folds, f"The commonest class has {count(int(sizes.max()), 'row')}")
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return list(model_selection.StratifiedKFold(folds, shuffle=True, random_state=seed).split(rows, places))
    has = f"{quote(by.name)} has {count(len(distinct), 'value')}"
    if method == "group":
        _require(len(distinct), folds, has)
        return list(model_selection.GroupKFold(folds).split(rows, groups=places))
    if by.has_nulls():
        raise Fault(f"{quote(by.name)} is empty in {count(by.null_count(), 'row')}. Filter them out.", param="column")
    _require(len(distinct) - 1, folds, has)
    # Moments are divided, not rows, so that no fold learns from the moment that it is tested on.
    moments = model_selection.TimeSeriesSplit(folds).split(distinct)
    return [(rows[places < test[0]], rows[(places >= test[0]) & (places <= test[-1])]) for _, test in moments]


def _require(available: int, folds: int, fact: str) -> None:
    if available < folds:
        raise Fault(f"{fact}, which is too few for {folds} folds. Use fewer folds.", param="folds")
