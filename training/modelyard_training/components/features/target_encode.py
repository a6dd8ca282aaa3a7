from typing import Annotated, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field

from modelyard.bundle.keys import distinct_values, look_up
from modelyard.bundle.recipe import canonical
from modelyard.bundle.transforms.categories import TargetMeans
from modelyard.tables import Column
from modelyard.tables.values import spell
from modelyard.tables.wording import quote
from modelyard_training.components._labels import target_numbers, too_few_labels
from modelyard_training.components._plan import TaskChoice, task_of
from modelyard_training.components.features._columns import (
    KeyColumns,
    ScalarColumn,
    Seed,
    chosen,
    require,
    sparse,
    summary,
)
from modelyard_training.graph.declare import Draft, Step, component
from modelyard_training.graph.params import ADVANCED, Fault, Params
from modelyard_training.graph.rows import Derivation, NewColumn, Rows, TableSketch

_MAX_CLASSES = 32
# For one column, which bounds the bundle's size. The rarest categories beyond it count as unseen.
_MAX_MEANS = 200_000


class TargetEncodeParams(Params):
    columns: KeyColumns = Field([], title="Columns", description="Leave it empty for every column of categories.")
    target: ScalarColumn = Field(min_length=1, title="Target", description="The column to predict.")
    smoothing: float | None = Field(
        None,
        ge=0,
        le=1e9,
        title="Smoothing",
        description="How many rows' weight the overall mean gets in each category. Leave it empty to estimate that.",
    )
    task: Annotated[TaskChoice, ADVANCED] = Field(
        "auto", title="Task", description="Whether the target holds classes or quantities, as in Prepare features."
    )
    folds: Annotated[int, ADVANCED] = Field(
        5, ge=2, le=20, title="Folds", description="A training row is encoded from the rows of the other folds."
    )
    seed: Annotated[Seed, ADVANCED] = 0


def _columns(params: TargetEncodeParams, table: Rows | TableSketch) -> list[Column]:
    if params.target in params.columns:
        raise Fault(f"The target {quote(params.target)} cannot be encoded by itself. Take it out.", param="columns")
    columns = chosen(table, params.columns, ["category"], [params.target])
    require(columns, "categories")
    return columns


def _width(params: TargetEncodeParams, table: Rows | TableSketch) -> int | None:
    """How many classes have their share recorded, or None for a quantity. The second of two tells of both."""
    target = table.column(params.target)
    if task_of(target, table.rows, params.task) == "regression":
        return None
    return 1 if target.distinct == 2 else min(target.distinct, _MAX_CLASSES)


def _new_column(name: str, width: int) -> NewColumn:
    return NewColumn(name) if width == 1 else sparse(name, width)


def _preview(draft: Draft, params: TargetEncodeParams, table: TableSketch | None) -> TableSketch | None:
    if table is None:
        return None
    columns, width = _columns(params, table), _width(params, table) or 1
    draft.summary = f"{summary(columns)} by {params.target}"
    for column in columns:
        table = table.derive([column.name], [_new_column(column.name, width)])
    return table


@component(
    "Target encoding",
    "Features",
    preview=_preview,
    role="fitted",
    methods="Mean target encoding with K-fold cross fitting, shrunk towards the overall mean by an m-estimate or by "
    "empirical Bayes (Micci-Barreca). One against the rest for several classes.",
)
def target_encode(step: Step, params: TargetEncodeParams, table: Rows) -> Rows:
    """Replaces each category with the target's mean in it, or with the shares of the 32 commonest classes. No training
    row is encoded from its own label. A category that was never seen gets the overall mean.
    """
    labelled = table.values(params.target).is_not_null().to_numpy()
    if labelled.sum() < 2:
        raise too_few_labels(params.target, int(labelled.sum()), 2)
    targets = _targets(table, params, labelled)
    # Rows with no label are in no fold: they teach nothing, and are encoded as new rows are.
    folds = np.full(table.rows, -1, np.int8)
    folds[labelled] = np.random.default_rng(params.seed).permutation(int(labelled.sum())) % params.folds
    derivations = []
    for column in _columns(params, table):
        transform, values = _fit(canonical(table.values(column.name)), targets, folds, params.smoothing)
        derivations.append(Derivation(transform, [column.name], [_new_column(column.name, len(targets))], [values]))
    return table.derive(step.node, derivations)


def _targets(table: Rows, params: TargetEncodeParams, labelled: NDArray[np.bool_]) -> list[NDArray[Any]]:
    """The quantities to average, for the labelled rows."""
    labels, width = table.values(params.target).filter(pl.Series(labelled)), _width(params, table)
    if width is None:
        return [target_numbers(pl.DataFrame({params.target: labels}), table.column(params.target))]
    classes, places = distinct_values(labels)
    common = np.argsort(-np.bincount(places), kind="stable")[: max(width, 2)]
    ordered = [place for place in classes.arg_sort().to_list() if place in common]
    # These rows may lack a class, and the block keeps its width.
    return [places == place for place in (ordered + [-1] * (width - len(ordered)))[-width:]]


def _fit(
    values: pl.Series, targets: list[NDArray[Any]], folds: NDArray[np.int8], smoothing: float | None
) -> tuple[TargetMeans, pl.Series]:
    labelled = folds >= 0
    distinct, seen = distinct_values(values.filter(pl.Series(labelled)))
    common = np.sort(np.argsort(-np.bincount(seen), kind="stable")[: _MAX_MEANS // len(targets)])
    categories = [None if value is None else spell(value) for value in distinct.gather(common).to_list()]
    places = look_up(values, {category: place for place, category in enumerate(categories)}, len(categories))
    teaching, teaching_folds = places[labelled], folds[labelled]

    def table_from(rows: Any) -> NDArray[np.float64]:
        return np.column_stack([_means(teaching[rows], y[rows], len(categories), smoothing) for y in targets])

    whole = table_from(slice(None))
    encoded: NDArray[Any] = whole.astype(np.float64 if len(targets) == 1 else np.float32)[places]
    for fold in range(folds.max() + 1):
        encoded[folds == fold] = table_from(teaching_folds != fold)[places[folds == fold]]
    transform = TargetMeans(categories=categories, means=whole[:-1].tolist(), prior=whole[-1].tolist())
    return transform, TargetMeans.column_of(encoded)


def _means(places: NDArray[np.int32], y: NDArray[Any], categories: int, smoothing: float | None) -> NDArray[np.float64]:
    """The smoothed mean of each category, and then the overall mean."""
    prior = y.mean()
    offsets = y - prior
    counts = np.bincount(places, minlength=categories + 1)
    means = np.bincount(places, offsets, categories + 1) / np.maximum(counts, 1)
    weight: Any = smoothing
    if smoothing is None:
        within = np.bincount(places, (offsets - means[places]) ** 2, categories + 1) / np.maximum(counts, 1)
        weight = within / (offsets.var() or 1.0)
    shrunk: NDArray[np.float64] = prior + means * counts / np.maximum(counts + weight, 1)
    shrunk[-1] = prior
    return shrunk
