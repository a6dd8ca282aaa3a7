from typing import Any

from numpy.typing import NDArray
from pydantic import Field

from modelyard.bundle.preprocessing import Preprocessing
from modelyard.tables import Column
from modelyard.tables.convert import NUMERIC
from modelyard.tables.wording import count, quote, quote_all
from modelyard_training.components._fitting import fit_encoder, fit_scaling
from modelyard_training.components._labels import class_labels, class_numbers, classes_of, labelled_rows, target_numbers
from modelyard_training.components._plan import MAX_CATEGORIES, TaskChoice, plan, reason_to_skip
from modelyard_training.components._ports import Features, LearningSketch
from modelyard_training.components.guards.learning import refuse_fitted_target, warn_before_run, warn_of_features
from modelyard_training.graph.declare import Draft, Step, TableSketch, component
from modelyard_training.graph.params import ColumnName, ColumnNames, Fault, Params
from modelyard_training.graph.rows import Rows

MIN_ROWS = 4
_MANY_NUMBERS = 100


class PrepareParams(Params):
    target: ColumnName = Field(min_length=1, title="Target", description="The column to predict.")
    task: TaskChoice = Field(
        "auto",
        title="Task",
        description="With auto, categories and up to 20 recurring whole numbers are classes; other numbers are not.",
    )
    exclude: ColumnNames = Field([], title="Columns to leave out", description="Columns that the model must not see.")
    squash: bool = Field(
        True,
        title="Squash heavy tails",
        description="It helps networks. Turn it off for a linear model that must be linear in the raw numbers.",
    )


def _preview(draft: Draft, params: PrepareParams, table: TableSketch | None) -> LearningSketch | None:
    draft.summary = params.target
    if table is None:
        return None
    sketch = plan(table, params.target, params.task, params.exclude)
    _check_rows(table.rows)
    warn_before_run(draft, table, table.column(params.target), sketch.inputs)
    target = table.column(params.target)
    if sketch.task == "classification" and target.type in NUMERIC and target.distinct > _MANY_NUMBERS:
        message = f"Each of the {target.distinct:,} numbers in {quote(target.name)} would be a class of its own."
        draft.warn(f"{message} If they are amounts, set the task to regression.", param="task")
    draft.summary += f" · {sketch.outputs:,} classes" if sketch.task == "classification" else " · regression"
    return sketch


def _check_rows(rows: int) -> None:
    if rows < MIN_ROWS:
        raise Fault(f"Too few rows to learn from: {rows} with a target, and at least {MIN_ROWS} are needed.")


@component(
    "Prepare features",
    "Features",
    preview=_preview,
    methods="Median imputation with indicators, an inverse hyperbolic sine for heavy tails, z-scores and one-hot "
    "encoding. Leaks are sought by nearest-neighbour differences and by stepwise least squares.",
)
def prepare(step: Step, params: PrepareParams, table: Rows) -> Features:
    """Turns rows into numbers, learning how from these rows only. A missing number is filled with the median and
    flagged, heavy tails are squashed by asinh, and numbers and dates are standardised. The 200 commonest values of a
    category are one-hot encoded. Ids, free text and constant columns are left out, as are rows with no target.
    """
    refuse_fitted_target(table, params.target)
    planned = plan(table.sketch(), params.target, params.task, params.exclude)
    target, rows = table.column(params.target), labelled_rows(step, table, params.target)
    _check_rows(rows.rows)
    if rows.values(target.name).n_unique() < 2:
        raise Fault(f"The target {quote(target.name)} has only one value in the training rows. Add rows with others.")

    fitted = [fit_encoder(c, rows.values(c.name), rows.blocks.get(c.name), tails=params.squash) for c in planned.inputs]
    inputs = [column for column, encoder in zip(planned.inputs, fitted, strict=True) if encoder]
    offered = [column for column in table.columns if column.name not in (target.name, *params.exclude)]
    _log_losses(step, offered, {column.name for column in inputs})
    if not inputs:
        raise Fault("No column varies in the training rows, so there is nothing to learn from. Add rows or columns.")
    preprocessing = Preprocessing(encoders=[encoder for encoder in fitted if encoder])

    y: NDArray[Any]
    classes = None
    if planned.task == "classification":
        classes = classes_of(rows.frame, target)
        y = class_numbers(class_labels(rows.frame, target, classes), classes)
    else:
        y = target_numbers(rows.frame, target)
        preprocessing.target = fit_scaling(y)
    goal = f"{len(classes):,} classes" if classes else "regression"
    step.log(
        f"{count(len(inputs), 'column')} gave {count(preprocessing.width, 'feature')} for {count(rows.rows, 'row')}; "
        f"the target is {quote(target.name)} ({goal})."
    )
    features = Features(rows, planned.task, target, classes, inputs, preprocessing, y)
    warn_of_features(step, features)
    return features


def _log_losses(step: Step, offered: list[Column], used: set[str]) -> None:
    skipped: dict[str, list[str]] = {}
    for column in offered:
        if column.name not in used:
            skipped.setdefault(reason_to_skip(column) or "does not vary in these rows", []).append(column.name)
        elif column.type == "category" and column.distinct > MAX_CATEGORIES:
            step.log(f"kept the {MAX_CATEGORIES} commonest of the {column.distinct:,} values of {quote(column.name)}.")
    for reason, names in skipped.items():
        step.log(f"left out {quote_all(names)}, {'which' if len(names) == 1 else 'each of which'} {reason}.")
