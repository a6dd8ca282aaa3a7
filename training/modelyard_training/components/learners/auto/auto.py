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
from modelyard_training.components._plan import TaskChoice
from modelyard_training.components._ports import LearningSketch, Model
from modelyard_training.components.guards.leaks import find_leaks
from modelyard_training.components.guards.learning import warn_of_imbalance, warn_of_leaks
from modelyard_training.components.judging._metrics import metric_for
from modelyard_training.components.learners.auto import _sizing
from modelyard_training.components.learners.auto._board import Board, means
from modelyard_training.components.learners.auto._candidates import Shape
from modelyard_training.components.learners.auto._columns import usable_columns, without_ids
from modelyard_training.components.learners.auto._costs import Costs
from modelyard_training.components.learners.auto._folds import Folds, sample_positions
from modelyard_training.components.learners.auto._nodes import Call, inner_step
from modelyard_training.components.learners.auto._refit import Refit
from modelyard_training.components.learners.auto._search import Search
from modelyard_training.components.learners.auto._task import is_graded, may_be_graded, stated_task
from modelyard_training.components.learners.auto._views import views_of
from modelyard_training.graph.declare import Draft, Step, TableSketch, component
from modelyard_training.graph.params import ADVANCED, ColumnName, ColumnNames, Fault, Params
from modelyard_training.graph.rows import Rows

MIN_ROWS = 10
_MOST_THREADS = 8
_ROWS_TO_FIND_GRADES = 3000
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
        description="With auto, categories and up to 20 recurring whole numbers are classes, unless the rows show that "
        "the numbers are grades in an order.",
    )
    metric: Literal[
        "auto", "log_loss", "accuracy", "balanced_accuracy", "f1_macro", "auc", "average_precision", "rmse", "r2", "mae"
    ] = Field(
        "auto",
        title="Metric",
        description="The score to compare models by. With auto, it is log loss for classes and RMSE for numbers.",
    )
    exclude: ColumnNames = Field([], title="Columns to leave out", description="Columns that the model must not see.")
    keep: ColumnNames = Field([], title="Columns to keep", description="Columns to use even if they look like ids.")
    seed: Annotated[int, ADVANCED] = Field(
        0, ge=0, le=2**31 - 1, title="Seed", description="Fixes the folds, and each model's own randomness."
    )


def _plan(params: AutoParams, table: TableSketch) -> LearningSketch:
    target = table.column(params.target)
    task = stated_task(target, table.rows, params.task, params.metric)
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
    if table is None:
        return None
    planned = _plan(params, table)
    return None if may_be_graded(table.column(params.target), planned.task, params.task, params.metric) else planned


@component(
    "Auto",
    "Models",
    preview=_preview,
    methods="A portfolio of settings, then Optuna's TPE; stratified 5-fold cross-validation with racing; greedy "
    "ensemble selection on out-of-fold predictions (Caruana et al.).",
)
def auto(step: Step, params: AutoParams, table: Rows) -> Model:
    """Finds a good model within a time budget. It works out the task, handles text and dates, leaves out ids,
    warns of leaks, compares linear, tree and network models by cross-validation, tunes and blends them,
    and refits on all the rows. The run shows a leaderboard, and leaves an editable pipeline that reproduces the model.
    """
    budget, started = params.budget_seconds, time.monotonic()
    deadline, threads = started + budget * (1 - _SPARE), min(pl.thread_pool_size(), _MOST_THREADS)
    planned, target = _plan(params, table.sketch()), table.column(params.target)
    rows = labelled_rows(step, table, target.name)
    classes, y = _labels(rows, target, planned.task == "classification")
    if may_be_graded(target, planned.task, params.task, params.metric) and _has_grades(rows, target, planned.inputs):
        step.log(f"the values of {quote(target.name)} behave as grades. Set the task to learn them as classes.")
        planned, (classes, y) = replace(planned, task="regression"), _labels(rows, target, is_classes=False)
    import_lightgbm()
    columns = without_ids(step, rows, planned.inputs, params.keep)
    # Only the user knows whether a column that gives the target away is known in advance, so it stays in.
    suspects = [column.name for column in columns if column.type != "text"]
    warn_of_leaks(step, find_leaks(rows, target.name, planned.task, suspects), target.name)
    if classes:
        warn_of_imbalance(step, classes, np.bincount(y).tolist())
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


def _has_grades(rows: Rows, target: Column, inputs: list[Column]) -> bool:
    plain = [column.name for column in inputs if column.type != "text" and column.name not in rows.blocks]
    positions = np.sort(np.random.default_rng(0).permutation(rows.rows)[:_ROWS_TO_FIND_GRADES])
    sample = Rows.of(rows.take(positions).keep({name: name for name in (target.name, *plain)}))
    prepare = Call("prepare", {"target": target.name, "task": "classification"})
    try:
        return is_graded(prepare.run(inner_step("prepare"), sample))
    except Fault:
        return False  # With nothing to tell by.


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
