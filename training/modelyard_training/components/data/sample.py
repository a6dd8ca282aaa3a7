from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from modelyard.tables.wording import count
from modelyard_training.components.data import _picking
from modelyard_training.components.data._memory import require_memory
from modelyard_training.components.data._tables import require_plain
from modelyard_training.graph.declare import Draft, Step, TableSketch, component
from modelyard_training.graph.params import Fault, OptionalColumn, Params, When
from modelyard_training.graph.rows import Rows


class SampleParams(Params):
    method: Literal["random", "stratified", "bootstrap", "first"] = Field(
        "random",
        title="Method",
        description="stratified keeps a column's proportions, bootstrap may draw a row again, and first takes the top.",
    )
    column: Annotated[OptionalColumn, When(method=["stratified"])] = Field(
        None, title="Column", description="The classes to keep in proportion."
    )
    fraction: float = Field(0.1, ge=1e-9, le=1, title="Fraction", description="The share of the rows to take.")
    rows: int | None = Field(
        None, ge=1, le=2**31 - 1, title="Rows", description="A number of rows to take, in place of the fraction."
    )
    seed: Annotated[int, When(method=["random", "stratified", "bootstrap"])] = Field(
        0, ge=0, le=2**31 - 1, title="Seed", description="The same seed picks the same rows."
    )

    def size(self, available: int) -> int:
        wanted = self.rows or max(round(available * self.fraction), 1)
        return wanted if self.method == "bootstrap" and available else min(wanted, available)


def _preview(draft: Draft, params: SampleParams, table: TableSketch | None) -> TableSketch | None:
    draft.summary = count(params.rows, "row") if params.rows else f"{params.fraction * 100:g}%"
    if params.method == "stratified" and not params.column:
        raise Fault("Pick the column that holds the classes to keep in proportion.", param="column")
    if table is None:
        return None
    if params.method == "stratified" and params.column:
        require_plain(table, [params.column], param="column")
    draft.summary = f"{params.size(table.rows):,} of {count(table.rows, 'row')}"
    return replace(table, rows=params.size(table.rows))


@component(
    "Sample",
    "Data",
    preview=_preview,
    role="rows",
    methods="Uniform sampling with or without replacement; largest-remainder allocation among classes.",
)
def sample(step: Step, params: SampleParams, table: Rows) -> Rows:
    """Takes some of the rows, in their order: to try a pipeline quickly, or to fit it in memory."""
    size, random = params.size(table.rows), np.random.default_rng(params.seed)
    step.log(f"took {size:,} of {count(table.rows, 'row')}.")
    if params.method == "first" or not size:
        return table.take(np.arange(size))
    if params.method == "stratified" and params.column:
        return table.take(_picking.stratified(table.values(params.column), size, random, spare_one=False))
    if size > table.rows:
        require_memory(size * (16 + int(table.frame.estimated_size()) // table.rows), count(size, "row"), "Take fewer.")
    return table.take(np.sort(random.choice(table.rows, size, replace=params.method == "bootstrap")))
