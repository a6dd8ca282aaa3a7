from typing import Annotated

import numpy as np
import polars as pl
from pydantic import Field

from modelyard.tables import input_columns
from modelyard.tables.wording import count, quote_all
from modelyard_training.components._ports import LearningSketch, Model
from modelyard_training.components.judging._held_out import check_labelled
from modelyard_training.components.judging._metrics import AUTO, Metric, gain, metric_for
from modelyard_training.components.judging._trial import trial_of, with_labels
from modelyard_training.graph.declare import Draft, Step, TableSketch, component
from modelyard_training.graph.exhibits import Importance, Importances
from modelyard_training.graph.params import ADVANCED, Fault, Params
from modelyard_training.graph.rows import Rows


class ImportanceParams(Params):
    metric: Metric = Field("auto", title="Metric", description=f"The score whose loss is measured. {AUTO}")
    repeats: int = Field(5, ge=1, le=100, title="Repeats", description="How many times each input is shuffled.")
    max_rows: Annotated[int, ADVANCED] = Field(
        5000, ge=10, le=10_000_000, title="Most rows", description="A larger table is sampled down to this many rows."
    )
    seed: Annotated[int, ADVANCED] = Field(
        0, ge=0, le=2**31 - 1, title="Seed", description="Fixes the sample and the shuffles."
    )


def _preview(draft: Draft, params: ImportanceParams, model: LearningSketch | None, table: TableSketch | None) -> None:
    draft.summary = count(params.repeats, "shuffle")
    if model is None:
        return
    _check_task(model.task)
    draft.summary += f" · {metric_for(model.task, params.metric)}"
    if table:
        check_labelled(model, table, "measure on")


def _check_task(task: str) -> None:
    if task == "anomaly":
        raise Fault("An anomaly detector has no score to lose. Use Predict's reasons to explain it.", port="model")


@component(
    "Permutation importance", "Evaluation", preview=_preview, methods="Permutation importance of the raw inputs."
)
def importance(step: Step, params: ImportanceParams, model: Model, table: Rows) -> None:
    """Shuffles each of the model's raw inputs in turn, and measures how much worse the score gets. Use held-out rows.
    Inputs that carry the same information share the credit, so each may look unimportant.
    """
    rows, _ = with_labels(step, model, table)
    random = np.random.default_rng(params.seed)
    if rows.rows > params.max_rows:
        rows = rows.take(np.sort(random.choice(rows.rows, params.max_rows, replace=False)))
    trial = trial_of(step, model, rows)
    bundle, judge = trial.bundle, trial.judge
    _check_task(bundle.manifest.task)
    scores = judge.scores(bundle.predict(trial.inputs))
    metric = metric_for(bundle.manifest.task, params.metric, scores)
    columns = input_columns(trial.inputs, bundle.manifest.inputs)
    # Every input gets the same shuffles, so that their differences are not the shuffles' luck.
    shuffles = [random.permutation(rows.rows) for _ in range(params.repeats)]

    found = []
    for done, (name, values) in enumerate(columns.items(), 1):
        losses = []
        for order in shuffles:
            shuffled = judge.scores(bundle.predict(pl.DataFrame(columns | {name: values.gather(order)})), [metric])
            # Only a silhouette can be lost, when every row falls into one cluster, which is worth nothing.
            losses.append(gain(metric, scores[metric]) - gain(metric, shuffled.get(metric, 0)))
        found.append(Importance(name=name, mean=float(np.mean(losses)), spread=float(np.std(losses))))
        step.progress(done / len(columns))
    found.sort(key=lambda one: -one.mean)
    step.results.exhibits.append(
        Importances(
            node=step.node,
            model_node=model.node,
            metric=metric,
            score=scores[metric],
            rows=rows.rows,
            repeats=params.repeats,
            inputs=found,
        )
    )
    step.log(f"on {count(rows.rows, 'row')}, the most important are {quote_all([one.name for one in found[:3]])}.")
