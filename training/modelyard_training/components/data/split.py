from dataclasses import replace
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from modelyard.tables.values import spell
from modelyard.tables.wording import count, quote, quote_all
from modelyard_training.components.data import _picking
from modelyard_training.components.guards.duplicates import warn_of_copies_across
from modelyard_training.graph.declare import Draft, Step, TableSketch, component
from modelyard_training.graph.params import Fault, OptionalColumn, Params, When
from modelyard_training.graph.rows import Rows

_ROLES = {"stratified": "the classes to keep in proportion", "group": "the groups", "time": "the time"}
# Further than this from the fraction that was asked for, a split is worth a warning.
_NEAR = 0.1


class SplitParams(Params):
    method: Literal["random", "stratified", "group", "time"] = Field(
        "random",
        title="Method",
        description="stratified keeps a column's proportions in both parts, group keeps rows with the same value "
        "together, and time tests on the latest rows.",
    )
    column: Annotated[OptionalColumn, When(method=["stratified", "group", "time"])] = Field(
        None, title="Column", description="The classes, the groups or the time."
    )
    test_fraction: float = Field(
        0.2, ge=0.01, le=0.99, title="Test fraction", description="The share of the rows to hold back for testing."
    )
    seed: Annotated[int, When(method=["random", "stratified", "group"])] = Field(
        0, ge=0, le=2**31 - 1, title="Seed", description="The same seed picks the same rows."
    )


class Parts(NamedTuple):
    train: Rows
    test: Rows


def _test_rows(rows: int, params: SplitParams) -> int:
    if rows < 2:
        raise Fault(f"The table has {count(rows, 'row')}, which is too few to split. Add more rows.")
    return min(max(round(rows * params.test_fraction), 1), rows - 1)


def _preview(draft: Draft, params: SplitParams, table: TableSketch | None) -> tuple[TableSketch, TableSketch] | None:
    if params.method != "random" and not params.column:
        raise Fault(f"Pick the column that holds {_ROLES[params.method]}.", param="column")
    if table is None:
        draft.summary = f"{params.test_fraction:.0%} for testing"
        return None
    test = _test_rows(table.rows, params)
    about = "≈ " if params.method in ("group", "time") else ""
    draft.summary = f"{about}{table.rows - test:,} train · {test:,} test"
    if params.method != "random" and params.column:
        _check_column(params, table, params.column)
    return replace(table, rows=table.rows - test), replace(table, rows=test)


def _check_column(params: SplitParams, table: TableSketch, name: str) -> None:
    column = table.column(name)
    if name in table.blocks:
        raise Fault(f"{quote(name)} holds many numbers in each row. Pick a plain column.", param="column")
    if params.method == "time" and column.type not in ("date", "datetime", "integer", "number", "id"):
        message = f"{quote(name)} has the type {column.type}. Pick a date, a time or a number, or cast this column."
        raise Fault(message, param="column")


@component(
    "Split",
    "Data",
    preview=_preview,
    role="split",
    methods="A seeded permutation; largest-remainder allocation among classes, or among a number's deciles; "
    "whole groups in a random order; a cut between two moments.",
)
def split(step: Step, params: SplitParams, table: Rows) -> Parts:
    """Divides the rows into a part to learn from and a part to test on. Each keeps the order of its rows."""
    wanted, random = _test_rows(table.rows, params), np.random.default_rng(params.seed)
    if params.method == "random" or not params.column:
        held = random.permutation(table.rows) < wanted
    elif params.method == "stratified":
        held = _stratified(step, table, params.column, wanted, random)
    elif params.method == "group":
        held = _by_group(step, table, params.column, wanted, random)
    else:
        held = _by_time(step, table, params.column, wanted)
    test = int(held.sum())
    if abs(test - wanted) > _NEAR * table.rows:
        step.warn(
            f"The test part has {test / table.rows:.0%} of the rows and not {params.test_fraction:.0%}, because rows "
            f"with the same {quote(params.column or '')} stay together."
        )
    step.log(f"{count(table.rows - test, 'row')} for training and {test:,} for testing.")
    # Both parts keep the whole table's column descriptions, so a run decides on the same facts as its analysis.
    parts = Parts(table.take(~held), table.take(held))
    warn_of_copies_across(step, *parts)
    return parts


def _stratified(step: Step, table: Rows, name: str, wanted: int, random: np.random.Generator) -> _picking.Mask:
    values = table.values(name)
    held = _picking.stratified(values, wanted, random, spare_one=True)
    if table.column(name).type in ("category", "boolean"):
        untested = sorted(set(values.drop_nulls().unique()) - set(values.filter(held).unique()))
        if untested:
            shown = quote_all([spell(value) for value in untested], 5)
            step.warn(f"{quote(name)} has too few rows of {shown} to test on any.")
    return held


def _by_group(step: Step, table: Rows, name: str, wanted: int, random: np.random.Generator) -> _picking.Mask:
    values = table.values(name)
    if values.n_unique() < 2 and not values.has_nulls():
        raise Fault(f"All rows have the same {quote(name)}, so they are one group. Pick another column.")
    if values.has_nulls():
        step.warn(f"{quote(name)} is missing in {count(values.null_count(), 'row')}; each counts as a group alone.")
    return _picking.whole_groups(values, wanted, random)


def _by_time(step: Step, table: Rows, name: str, wanted: int) -> _picking.Mask:
    values = table.values(name)
    if values.drop_nulls().n_unique() < 2:
        raise Fault(f"{quote(name)} has fewer than two different values, so no rows are later. Pick another column.")
    if values.has_nulls():
        step.warn(f"{quote(name)} is missing in {count(values.null_count(), 'row')}, which the training part gets.")
    held = _picking.latest(values, wanted)
    step.log(f"the test part begins where {quote(name)} is {spell(values.filter(held).sort()[0])}.")
    return held
