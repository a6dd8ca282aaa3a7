from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field

from modelyard.bundle import Manifest, Tolerance
from modelyard.bundle.preprocessing import Preprocessing
from modelyard.tables import Column, Layout, Table, input_columns
from modelyard.tables.wording import count, quote, quote_all
from modelyard_training.components._fitting import fit_column, fit_scaling
from modelyard_training.components._labels import class_labels, class_numbers, classes_of, labelled_rows, target_numbers
from modelyard_training.components._plan import MAX_CATEGORIES, TaskChoice, plan, reason_to_skip
from modelyard_training.components._ports import Features, LearningSketch
from modelyard_training.graph.declare import Draft, Step, TableSketch, component
from modelyard_training.graph.params import ColumnName, ColumnNames, Fault, Params

MIN_ROWS = 4
_REFERENCE_ROWS = 7


class PrepareParams(Params):
    target: ColumnName = Field(min_length=1, title="Target", description="The column to predict.")
    task: TaskChoice = Field(
        "auto",
        title="Task",
        description="With auto, categories and up to 20 recurring whole numbers are classes; other numbers are not.",
    )
    exclude: ColumnNames = Field([], title="Columns to leave out", description="Columns that the model must not see.")


def _preview(draft: Draft, params: PrepareParams, table: TableSketch | None) -> LearningSketch | None:
    draft.summary = params.target
    if table is None:
        return None
    sketch = plan(table.columns, table.rows, params.target, params.task, params.exclude)
    _check_rows(table.rows)
    draft.summary += f" · {sketch.outputs:,} classes" if sketch.task == "classification" else " · regression"
    return sketch


def _check_rows(rows: int) -> None:
    if rows < MIN_ROWS:
        raise Fault(f"Too few rows to learn from: {rows} with a target, and at least {MIN_ROWS} are needed.")


@component("Prepare features", "Features", preview=_preview)
def prepare(step: Step, params: PrepareParams, table: Table) -> Features:
    """Turns rows into numbers, learning how from these rows only. A missing number is filled with the median and
    flagged, heavy tails are squashed by asinh, and numbers and dates are standardised. The 200 commonest values of a
    category are one-hot encoded. Ids, free text and constant columns are left out, as are rows with no target.
    """
    planned = plan(table.columns, table.rows, params.target, params.task, params.exclude)
    target, frame = planned.target, labelled_rows(step, table, params.target).frame
    _check_rows(frame.height)
    if frame.get_column(target.name).alias("").n_unique() < 2:
        raise Fault(f"The target {quote(target.name)} has only one value in the training rows. Add rows with others.")

    fitted = {column.name: fit_column(column, frame.get_column(column.name).alias("")) for column in planned.inputs}
    offered = [column for column in table.columns if column.name not in (target.name, *params.exclude)]
    _log_losses(step, offered, {name for name, fit in fitted.items() if fit})
    fields = [fit[0] for fit in fitted.values() if fit]
    if not fields:
        raise Fault("No column varies in the training rows, so there is nothing to learn from. Add rows or columns.")
    preprocessing = Preprocessing(encoders=[fit[1] for fit in fitted.values() if fit])

    y: NDArray[Any]
    classes, tolerance = None, Tolerance()
    if planned.task == "classification":
        classes = classes_of(frame, target)
        y = class_numbers(class_labels(frame, target, classes), classes)
    else:
        numbers = target_numbers(frame, target)
        preprocessing.target = fit_scaling(numbers)
        y = preprocessing.target(numbers).astype(np.float32)
        # Rounding happens in the program, on the scaled target.
        tolerance.absolute *= preprocessing.target.scale

    layout = Layout.of([column.name for column in table.columns], target.name)
    manifest = Manifest(
        task=planned.task, target=target.name, classes=classes, inputs=fields, layout=layout, tolerance=tolerance
    )
    x = preprocessing.encode(input_columns(frame, fields))
    goal = f"{len(classes):,} classes" if classes else "regression"
    step.log(
        f"{count(len(fields), 'column')} gave {count(preprocessing.width, 'feature')} for {count(len(x), 'row')}; "
        f"the target is {quote(target.name)} ({goal})."
    )
    return Features(manifest, preprocessing, target, x, y, _spread_sample(frame))


def _spread_sample(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.filter(pl.Series(np.arange(frame.height) % -(-frame.height // _REFERENCE_ROWS) == 0))


def _log_losses(step: Step, offered: list[Column], used: set[str]) -> None:
    skipped: dict[str, list[str]] = {}
    for column in offered:
        if column.name not in used:
            skipped.setdefault(reason_to_skip(column) or "does not vary in these rows", []).append(column.name)
        elif column.type == "category" and column.distinct > MAX_CATEGORIES:
            step.log(f"kept the {MAX_CATEGORIES} commonest of the {column.distinct:,} values of {quote(column.name)}.")
    for reason, names in skipped.items():
        step.log(f"left out {quote_all(names)}, {'which' if len(names) == 1 else 'each of which'} {reason}.")
