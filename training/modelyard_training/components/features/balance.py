from typing import Annotated, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field

from modelyard.bundle.keys import distinct_values
from modelyard.tables.values import spell
from modelyard.tables.wording import count, listed, quote
from modelyard_training.components._plan import MAX_CLASSES, task_of
from modelyard_training.components.features._columns import ScalarColumn, Seed
from modelyard_training.graph.declare import Draft, Step, component
from modelyard_training.graph.params import ADVANCED, Fault, Params
from modelyard_training.graph.rows import Rows, TableSketch

_MAX_ADDED_CELLS = 500_000_000


class BalanceParams(Params):
    target: ScalarColumn = Field(min_length=1, title="Target", description="The column of classes.")
    method: Literal["oversample", "undersample"] = Field(
        "oversample", title="Method", description="Repeat the rows of small classes, or drop rows of large ones."
    )
    ratio: float = Field(
        1, ge=0.01, le=1, title="Ratio", description="The size of the smallest class afterwards, over the largest's."
    )
    seed: Annotated[Seed, ADVANCED] = 0


def _preview(draft: Draft, params: BalanceParams, table: TableSketch | None) -> TableSketch | None:
    draft.summary = f"{params.target} · {params.method}"
    if table is None:
        return None
    target = table.column(params.target)
    fractional = target.type == "number" and task_of(target, table.rows, "auto") == "regression"
    if fractional or target.distinct > MAX_CLASSES:
        raise Fault(
            f"{quote(target.name)} has {count(target.distinct, 'different value')}, which are not classes. Pick a "
            "column of classes, or remove this step.",
            param="target",
        )
    return table


@component(
    "Balance classes",
    "Features",
    preview=_preview,
    role="rows",
    methods="Random oversampling, which repeats a class's rows equally often, or random undersampling without "
    "replacement.",
)
def balance(step: Step, params: BalanceParams, table: Rows) -> Rows:
    """Evens out the classes of the training rows, so that a model pays attention to rare ones. Its probabilities for
    those will be too high. Rows with no label pass through.
    """
    labels = table.values(params.target)
    labelled = labels.is_not_null().arg_true()
    if labelled.is_empty():
        raise Fault(f"None of the {count(table.rows, 'row')} here has a value for {quote(params.target)}.")
    classes, places = distinct_values(labels.gather(labelled))
    before = np.bincount(places)
    if params.method == "oversample":
        after = np.maximum(before, round(before.max() * params.ratio))
    else:
        after = np.minimum(before, round(before.min() / params.ratio))
    if (after.sum() - before.sum()) * len(table.columns) > _MAX_ADDED_CELLS:
        raise Fault(f"Oversampling would make {after.sum():,} rows. Lower the ratio, or undersample.", param="ratio")

    random = np.random.default_rng(params.seed)
    times = np.ones(table.rows, np.int64)
    members = np.split(labelled.to_numpy()[np.argsort(places, kind="stable")], np.cumsum(before)[:-1])
    for rows, wanted in zip(members, after, strict=True):
        times[rows] = wanted // len(rows) + (random.permutation(len(rows)) < wanted % len(rows))
    _log(step, classes, before, after)
    if after.sum() < 0.05 * before.sum():
        step.warn(
            f"Undersampling leaves {after.sum():,} of {count(int(before.sum()), 'row')}, since the smallest class has "
            f"{before.min():,}. Lower the ratio, or oversample."
        )
    return table.take(np.repeat(np.arange(table.rows), times))


def _log(step: Step, classes: pl.Series, before: NDArray[np.int64], after: NDArray[np.int64]) -> None:
    sizes = zip(classes.to_list(), before.tolist(), after.tolist(), strict=True)
    changes = [f"{quote(spell(label))} from {old:,} to {count(new, 'row')}" for label, old, new in sizes if old != new]
    step.log(f"took {listed(changes[:10], len(changes))}." if changes else "the classes were balanced already.")
