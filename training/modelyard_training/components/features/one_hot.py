from typing import Annotated

import numpy as np
import polars as pl
from pydantic import Field

from modelyard.bundle.keys import distinct_values
from modelyard.bundle.recipe import canonical
from modelyard.bundle.transforms.categories import OneHot
from modelyard.tables.values import spell
from modelyard.tables.wording import quote
from modelyard_training.components.features._columns import Excluded, KeyColumns, chosen, require, sparse, summary
from modelyard_training.graph.declare import Draft, Step, component
from modelyard_training.graph.params import ADVANCED, Params
from modelyard_training.graph.rows import Derivation, Rows, TableSketch


class OneHotParams(Params):
    columns: KeyColumns = Field([], title="Columns", description="Leave it empty for every column of categories.")
    exclude: Excluded = Field([])
    max_categories: int = Field(
        200, ge=1, le=50_000, title="Most categories", description="In each column, only the commonest get a place."
    )
    min_rows: Annotated[int, ADVANCED] = Field(
        1, ge=1, le=1_000_000, title="Fewest rows", description="A category with fewer rows gets no place."
    )


def _preview(draft: Draft, params: OneHotParams, table: TableSketch | None) -> TableSketch | None:
    if table is None:
        return None
    columns = chosen(table, params.columns, ["category"], params.exclude)
    require(columns, "categories")
    draft.summary = summary(columns)
    for column in columns:
        width = min(column.distinct + bool(column.missing), params.max_categories + 1)
        table = table.derive([column.name], [sparse(column.name, max(width, 1))])
    return table


@component(
    "One-hot encoding",
    "Features",
    preview=_preview,
    role="fitted",
    methods="Sparse indicator encoding, with rare categories pooled.",
)
def one_hot(step: Step, params: OneHotParams, table: Rows) -> Rows:
    """Replaces each column with a 0 or 1 for each of its categories, of which missing is one. Categories without a
    place share one more, together with those never seen; if all have a place, an unseen one is all zeros.
    """
    derivations = []
    for column in chosen(table, params.columns, ["category"], params.exclude):
        transform = _fit(canonical(table.values(column.name)), params)
        if transform.other:
            step.log(f"kept {len(transform.categories):,} categories of {quote(column.name)}, and pooled the rest.")
        derivations.append(Derivation(transform, [column.name], [sparse(column.name, transform.width)]))
    return table.derive(step.node, derivations)


def _fit(values: pl.Series, params: OneHotParams) -> OneHot:
    distinct, places = distinct_values(values)
    counts = np.bincount(places)
    common = np.argsort(-counts, kind="stable")[: params.max_categories]
    kept = distinct.gather(common[counts[common] >= params.min_rows]).sort(nulls_last=True)
    categories = [None if value is None else spell(value) for value in kept.to_list()]
    return OneHot(categories=categories, other=len(kept) < len(distinct))
