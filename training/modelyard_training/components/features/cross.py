import math

from pydantic import Field

from modelyard.bundle.transforms.categories import Cross
from modelyard_training.components.features._columns import KeyColumns, check_free
from modelyard_training.graph.declare import Draft, Step, component
from modelyard_training.graph.params import Fault, Params
from modelyard_training.graph.rows import Derivation, NewColumn, Rows, TableSketch


class CrossParams(Params):
    columns: KeyColumns = Field(
        max_length=8, title="Columns", description="Two or more. Put a column of numbers through Bin first."
    )
    name: str = Field(
        "", max_length=200, title="Name", description="The new column's name; by default, one such as city_x_hour."
    )


def _new_column(params: CrossParams) -> NewColumn:
    return NewColumn(params.name.strip() or "_x_".join(params.columns), "category")


def _preview(draft: Draft, params: CrossParams, table: TableSketch | None) -> TableSketch | None:
    draft.summary = " × ".join(params.columns)
    if len(set(params.columns)) < 2:
        raise Fault("A cross needs at least two different columns. Pick another.", param="columns")
    if table is None:
        return None
    check_free(table, [_new_column(params).name], "name")
    combinations = math.prod(column.distinct + bool(column.missing) for column in map(table.column, params.columns))
    return table.derive(params.columns, [_new_column(params)], distinct=min(combinations, max(table.rows, 2)))


@component("Cross", "Features", preview=_preview, role="columns", methods="The Cartesian product of categories.")
def cross(step: Step, params: CrossParams, table: Rows) -> Rows:
    """Adds a category for each combination of several columns' values, so that a linear model can learn what they mean
    together. Follow it with Hash or Target encoding if there are very many.
    """
    return table.derive(step.node, [Derivation(Cross(), params.columns, [_new_column(params)])])
