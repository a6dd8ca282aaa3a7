from dataclasses import replace
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field

from modelyard.bundle.keys import distinct_values
from modelyard.bundle.preprocessing import as_floats
from modelyard.bundle.recipe import canonical
from modelyard.bundle.transforms.numbers import LARGEST
from modelyard.tables import Column
from modelyard.tables.wording import count, listed, quote, quote_all
from modelyard_training.components._labels import too_few_labels
from modelyard_training.components._plan import task_of
from modelyard_training.components.features._columns import (
    MOMENTS,
    ScalarColumn,
    ScalarColumns,
    at_most,
    chosen,
    require,
    without,
)
from modelyard_training.components.features._numbers import Numbers, mean_and_deviation
from modelyard_training.graph.declare import Draft, Step, component
from modelyard_training.graph.params import NUMBERS, ColumnNames, Fault, Params
from modelyard_training.graph.rows import Rows, TableSketch

_SAMPLE_ROWS = 50_000
_BINS = 16
_MAX_CATEGORIES = 255

Codes = NDArray[np.int32]


class SelectFeaturesParams(Params):
    target: ScalarColumn = Field(min_length=1, title="Target", description="The column to predict.")
    keep: int = Field(10, ge=1, le=10_000, title="Columns to keep", description="The best so many are kept.")
    method: Literal["mutual_information", "least_redundant", "f_test"] = Field(
        "mutual_information",
        title="Method",
        description="Mutual information finds any relation to the target. Least redundant also avoids columns that "
        "repeat each other. The F-test finds linear relations, in numbers only.",
    )
    columns: ScalarColumns = Field(
        [], title="Columns", description="Those to choose among. Leave it empty for all but ids and text."
    )
    exclude: ColumnNames = Field(
        [], title="Columns to leave alone", description="They stay in the table, and do not count among the best."
    )


def _candidates(params: SelectFeaturesParams, table: Rows | TableSketch) -> list[Column]:
    types = (*NUMBERS, *MOMENTS, *(() if params.method == "f_test" else ("category",)))
    columns = chosen(table, params.columns, types, [params.target, *params.exclude])
    require(columns, "numbers" if params.method == "f_test" else "numbers or categories")
    if params.method == "f_test" and (odd := [column.name for column in columns if column.type not in types]):
        raise Fault(f"The F-test takes only numbers, not {quote_all(odd)}. Use mutual information.", param="method")
    return columns


def _preview(draft: Draft, params: SelectFeaturesParams, table: TableSketch | None) -> TableSketch | None:
    """Which columns go is known only in a run, so the sketch keeps them all."""
    if table is None:
        return None
    task_of(table.column(params.target), table.rows, "auto")
    offered = {column.name for column in _candidates(params, table)}
    draft.summary = f"{min(params.keep, len(offered)):,} of {count(len(offered), 'column')}"
    return table if params.keep >= len(offered) else replace(table, droppable=table.droppable | offered)


@component(
    "Select features",
    "Features",
    preview=_preview,
    role="fitted",
    methods="Filter selection on at most 50,000 rows: mutual information of 16 quantile bins, less its expectation "
    "under independence (Miller-Madow); minimum redundancy and maximum relevance (mRMR); or the F-test.",
)
def select_features(step: Step, params: SelectFeaturesParams, table: Rows) -> Rows:
    """Keeps the columns that say most about the target, and drops the rest. A served model does not ask for those."""
    positions = at_most(table.values(params.target).is_not_null().arg_true(), _SAMPLE_ROWS)
    if len(positions) < 3:
        raise too_few_labels(params.target, len(positions), 3)

    def sampled(name: str) -> pl.Series:
        return canonical(table.values(name).gather(positions))

    names, labels = [column.name for column in _candidates(params, table)], sampled(params.target)
    classes = task_of(table.column(params.target), table.rows, "auto") == "classification"
    y = distinct_values(labels)[1].astype(np.int32) if classes else _codes(labels)
    if params.method == "f_test":
        goal = y if classes else _standardised(labels)
        scores = np.array([_explained(_standardised(sampled(name)), goal, classes) for name in names])
        best = np.argsort(-scores, kind="stable")[: params.keep].tolist()
    else:
        codes = [_codes(sampled(name)) for name in names]
        scores = np.array([_information(x, y) for x in codes])
        best = _greedy(scores, codes, params.keep, redundancy=params.method == "least_redundant")
    shown = [f"{quote(names[place])} ({scores[place]:.3g})" for place in best[:20]]
    step.log(f"kept {listed(shown, len(best))}.")
    kept = {names[place] for place in best}
    if dropped := [name for name in names if name not in kept]:
        step.log(f"dropped {quote_all(dropped, 20)}.")
    return without(table, set(dropped))


def _codes(values: pl.Series) -> Codes:
    """Small whole numbers: quantile bins, or categories with the rarest pooled. Missing is a value of its own."""
    distinct, places = distinct_values(values)
    if values.dtype == pl.String or len(distinct) <= _BINS:
        ranks = np.argsort(np.argsort(-np.bincount(places), kind="stable"))
        return np.asarray(np.minimum(ranks, _MAX_CATEGORIES)[places], np.int32)
    bins = (values.rank("min") - 1).to_numpy() * (_BINS / values.count())
    return np.asarray(np.nan_to_num(bins, nan=_BINS), np.int32)


def _information(x: Codes, y: Codes) -> float:
    """In nats. Without the correction, a column of many values would win by chance."""
    height = int(y.max()) + 1
    joint = np.bincount(x * height + y, minlength=(int(x.max()) + 1) * height).reshape(-1, height) / len(x)
    across, down = joint.sum(axis=1), joint.sum(axis=0)
    seen = joint > 0
    raw = (joint[seen] * np.log(joint[seen] / np.outer(across, down)[seen])).sum()
    return float(raw - (np.count_nonzero(across) - 1) * (np.count_nonzero(down) - 1) / (2 * len(x)))


def _greedy(scores: Numbers, codes: list[Codes], keep: int, *, redundancy: bool) -> list[int]:
    # A constant column repeats nothing, and would otherwise beat every weak one.
    scores = np.where([x.min() < x.max() for x in codes], scores, -np.inf)
    waiting: list[int] = np.argsort(-scores, kind="stable").tolist()
    if not redundancy or keep >= len(waiting):
        return waiting[:keep]
    best, shared = [waiting.pop(0)], np.zeros(len(scores))
    while len(best) < keep:
        shared[waiting] += [_information(codes[place], codes[best[-1]]) for place in waiting]
        best.append(waiting.pop(int((scores - shared / len(best))[waiting].argmax())))
    return best


def _standardised(values: pl.Series) -> Numbers:
    """A missing value counts as the mean."""
    numbers = np.clip(as_floats(values), -LARGEST, LARGEST)
    mean, deviation = mean_and_deviation(numbers[~np.isnan(numbers)])
    return np.nan_to_num((numbers - mean) / (deviation or 1))


def _explained(x: Numbers, y: Numbers | Codes, classes: bool) -> float:
    """η² or r², with which the F statistic rises."""
    if not x.any():
        return -1.0
    if classes:
        groups = y.astype(np.int32)
        return float((np.bincount(groups, x) ** 2 / np.bincount(groups)).sum() / (x @ x))
    return float((x @ y) ** 2 / (x @ x) / (y @ y or 1))
