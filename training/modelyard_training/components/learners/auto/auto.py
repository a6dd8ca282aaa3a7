import shutil
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field

from modelyard.bundle.openmp import import_lightgbm
from modelyard.tables import Column
from modelyard.tables.wording import count, quote
from modelyard_training.components._labels import class_labels, class_numbers, classes_of, labelled_rows, target_numbers
from modelyard_training.components._plan import TaskChoice, task_of
from modelyard_training.components._ports import LearningSketch, Model
from modelyard_training.components.judging._metrics import metric_for
from modelyard_training.components.learners.auto import _sizing
from modelyard_training.components.learners.auto._board import Board, means
from modelyard_training.components.learners.auto._candidates import Shape
from modelyard_training.components.learners.auto._columns import honest_columns, usable_columns
from modelyard_training.components.learners.auto._costs import Costs
from modelyard_training.components.learners.auto._folds import Folds, sample_positions
from modelyard_training.components.learners.auto._nodes import Call
from modelyard_training.components.learners.auto._refit import Refit
from modelyard_training.components.learners.auto._search import Search
from modelyard_training.components.learners.auto._views import views_of
from modelyard_training.graph.declare import Draft, Step, TableSketch, component
from modelyard_training.graph.params import ADVANCED, ColumnName, ColumnNames, Fault, Params
from modelyard_training.graph.rows import Rows

MIN_ROWS = 10
_MOST_THREADS = 8
# The share of the budget that is kept for the leaderboard, and for errors in every estimate.
_SPARE = 0.05


class AutoParams(Params):
    target: ColumnName = Field(min_length=1, title="Target", description="The column to predict.")
    budget_seconds: float = Field(
        60,
        ge=1,
        le=86_400,
        title="Time budget",
        description="The seconds for the search and the final training together. It ends sooner if it stops gaining.",
    )
    task: TaskChoice = Field(
        "auto",
        title="Task",
        description="With auto, categories and up to 20 recurring whole numbers are classes; other numbers are not.",
    )
    metric: Literal[
        "auto", "log_loss", "accuracy", "balanced_accuracy", "f1_macro", "auc", "average_precision", "rmse", "r2", "mae"
    ] = Field(
        "auto",
        title="Metric",
        description="The score to compare models by. With auto, it is log loss for classes and RMSE for numbers.",
    )
    exclude: ColumnNames = Field([], title="Columns to leave out", description="Columns that the model must not see.")
    keep: ColumnNames = Field(
        [], title="Columns to keep", description="Columns to use even if they look like ids, or leak the target."
    )
    seed: Annotated[int, ADVANCED] = Field(
        0, ge=0, le=2**31 - 1, title="Seed", description="Fixes the folds, and each model's own randomness."
    )


def _plan(params: AutoParams, table: TableSketch) -> LearningSketch:
    target = table.column(params.target)
    task = task_of(target, table.rows, params.task)
    metric_for(task, params.metric)
    _check_rows(table.rows)
    inputs = usable_columns(table, params.target, params.exclude)
    raw_inputs = frozenset[str]().union(*(table.origins_of(column.name) for column in inputs))
    outputs = target.distinct if task == "classification" else 1
    return LearningSketch(task, target, inputs, len(inputs), outputs, {}, raw_inputs)


def _check_rows(rows: int) -> None:
    if rows < MIN_ROWS:
        raise Fault(f"Too few rows to compare models on: {rows} with a target, and at least {MIN_ROWS} are needed.")


def _preview(draft: Draft, params: AutoParams, table: TableSketch | None) -> LearningSketch | None:
    draft.summary = f"{params.target} · {params.budget_seconds:,g} s"
    return _plan(params, table) if table else None


@component(
    "Auto",
    "Models",
    preview=_preview,
    methods="A portfolio of settings, then Optuna's TPE; stratified 5-fold cross-validation with racing; greedy "
    "ensemble selection on out-of-fold predictions (Caruana et al.).",
)
def auto(step: Step, params: AutoParams, table: Rows) -> Model:
    """Finds a good model within a time budget. It works out the task, handles text and dates, leaves out ids and
    columns that leak the target, compares linear, tree and network models by cross-validation, tunes and blends them,
    and refits on all the rows. The run shows a leaderboard, and leaves an editable pipeline that reproduces the model.
    """
    budget, started = params.budget_seconds, time.monotonic()
    deadline, threads = started + budget * (1 - _SPARE), min(pl.thread_pool_size(), _MOST_THREADS)
    planned, target = _plan(params, table.sketch()), table.column(params.target)
    rows = labelled_rows(step, table, target.name)
    classes, y = _labels(rows, target, planned.task == "classification")
    import_lightgbm()
    columns = honest_columns(step, rows, target.name, planned.task, planned.inputs, params.keep)
    goal = f"{len(classes):,} classes" if classes else "regression"
    step.log(f"learning {quote(target.name)} ({goal}) from {count(len(columns), 'column')}.")

    views = views_of(table, columns, target, planned.task)
    size = _sizing.search_rows(rows, columns, len(classes or []), budget, threads)
    positions = sample_positions(y, bool(classes), size, params.seed)
    if size < rows.rows:
        step.log(f"comparing models on {len(positions):,} of the {rows.rows:,} rows.")
    folds = Folds(rows.take(positions), y[positions], classes, views, params.seed)
    first = folds.fold(0, "plain")
    final_rows = _sizing.refit_rows(rows.rows, len(positions), first.seconds / folds.training_rows, budget)
    shape = Shape(
        rows=folds.training_rows,
        width=first.features.preprocessing.width,
        classes=len(classes or []),
        has_text=any(column.type == "text" and first.features.preprocessing.width > 1000 for column in columns),
        is_counts=not classes and bool(y.min() >= 0 and y.mean() > np.median(y)),
        by_median=params.metric == "mae",
        views=list(views),
        seed=params.seed,
    )
    costs = Costs(folds, final_rows, threads)
    search = Search(step, folds, shape, costs, budget, deadline)
    search.run()

    board = Board(folds, search.used, metric_for(planned.task, params.metric))
    left = deadline - time.monotonic()
    chosen = board.choice(search.blend, [trial for trial in search.trials if costs.seconds([trial]) <= left])
    start = []
    if final_rows < rows.rows:
        step.warn(
            f"The budget allows learning from {final_rows:,} of the {rows.rows:,} rows. Raise it to use them all."
        )
        by_class = {"method": "stratified", "column": target.name} if classes else {}
        start = [Call("sample", {"rows": final_rows * table.rows // rows.rows, "seed": params.seed, **by_class})]
    path = step.output_file("bundle.zip")
    with TemporaryDirectory() as folder:
        refit = Refit(step, table, start, views, costs, Path(folder))
        members = refit.members(chosen, deadline)
        model, pipeline = refit.joined(members)
        shutil.move(model.path, path)

    blend = {member.trial: member.weight for member in members}
    finals = {trial: costs.final(trial) for trial in search.trials} | {one.trial: one.candidate for one in members}
    metrics = means(board.scores(blend))
    step.results.exhibits.append(board.leaderboard(step.node, blend, finals))
    step.results.pipelines.append(pipeline)
    scores = ", ".join(f"{name} {value:,.4f}" for name, value in metrics.items())
    step.log(
        f"refitted {count(len(members), 'model')}, after {time.monotonic() - started:.1f} s. Out of fold: {scores}"
    )
    return replace(model, path=path, node=step.node, title=step.title, metrics=metrics)


def _labels(rows: Rows, target: Column, is_classes: bool) -> tuple[list[str] | None, NDArray[Any]]:
    _check_rows(rows.rows)
    values = rows.values(target.name)
    if values.n_unique() < 2:
        raise Fault(f"The target {quote(target.name)} has only one value in these rows. Add rows with others.")
    if not is_classes:
        return None, target_numbers(rows.frame, target)
    if not values.is_duplicated().any():
        raise Fault(f"No class of {quote(target.name)} has a second row to test a model on. Pick another column.")
    classes = classes_of(rows.frame, target)
    return classes, class_numbers(class_labels(rows.frame, target, classes), classes)
