from typing import Annotated, Any

import numpy as np
import polars as pl
from pydantic import Field

from modelyard.tables.wording import count, quote_all
from modelyard_training.components._ports import LearningSketch, Model
from modelyard_training.components._profiling import some_rows
from modelyard_training.components.guards.duplicates import warn_of_seen_rows
from modelyard_training.components.judging._held_out import check_labelled, digest_of, plain_columns
from modelyard_training.components.judging._judgement import Judgement, JudgementSketch
from modelyard_training.components.judging._judges import ClassJudge
from modelyard_training.components.judging._metrics import describe_scores
from modelyard_training.components.judging._predictions import names_beside
from modelyard_training.components.judging._trial import Trial, trial_of
from modelyard_training.graph.declare import Draft, Step, TableSketch, component
from modelyard_training.graph.params import ADVANCED, OptionalColumn, Params
from modelyard_training.graph.reports import Report
from modelyard_training.graph.rows import Rows
from modelyard_training.graph.thumbnails import thumbnails

MAX_THUMBNAILS = 2000


class EvaluateParams(Params):
    positive: str | None = Field(
        None,
        max_length=1000,
        title="Positive class",
        description="Of two classes, the one to detect. Leave it empty for the rarer.",
    )
    known_anomalies: Annotated[OptionalColumn, ADVANCED] = Field(
        None, title="Known anomalies", description="For an anomaly detector: a column of two values that marks them."
    )


def _preview(
    draft: Draft, params: EvaluateParams, model: LearningSketch | None, table: TableSketch | None
) -> JudgementSketch | None:
    if table:
        draft.summary = count(table.rows, "row")
    if table and model:
        check_labelled(model, table, "evaluate on")
    if model and params.known_anomalies and model.task != "anomaly":
        draft.warn("Only an anomaly detector is judged by this column. Clear it.", param="known_anomalies")
    return JudgementSketch(model) if model else None


@component(
    "Evaluate",
    "Evaluation",
    preview=_preview,
    methods="Accuracy, balanced accuracy, macro F1, log loss, Brier score, ROC AUC, average precision and the "
    "Kolmogorov-Smirnov statistic; R², RMSE and MAE; the silhouette coefficient.",
)
def evaluate(step: Step, params: EvaluateParams, model: Model, table: Rows) -> Judgement:
    """Scores the saved model on raw rows, beside a baseline that ignores the inputs. Classes get a confusion matrix, a
    threshold slider and ROC, precision-recall, KS, lift and calibration curves; numbers get residuals; clusters get
    sizes and profiles; anomalies get their scores.
    """
    trial = trial_of(step, model, table, positive=params.positive, label=params.known_anomalies)
    judge, rows, manifest = trial.judge, trial.rows, trial.bundle.manifest
    if isinstance(judge, ClassJudge) and judge.unseen:
        step.warn(f"The model never saw {quote_all(judge.unseen)} in training, so those rows count as wrong.")
    if isinstance(judge, ClassJudge) and manifest.target and np.count_nonzero(judge.sizes) == 1:
        step.warn("These rows are all of one class, so the scores say nothing of the others. Use a stratified split.")
    warn_of_seen_rows(step, model.seen, rows)
    predictions = trial.bundle.predict(trial.inputs)
    predictions_file, examples_file = step.output_file("predictions.parquet"), step.output_file("examples.parquet")
    _side_by_side(trial, predictions).write_parquet(predictions_file)
    _examples(trial, predictions).write_parquet(examples_file)
    details: dict[str, Any] = {"confusion": None, "residuals": None, **judge.details(predictions)}
    report = Report(
        node=step.node,
        model_node=model.node,
        task=manifest.task,
        target=manifest.target,
        rows=rows.rows,
        metrics=judge.scores(predictions),
        baseline=judge.baseline(predictions),
        predictions_file=predictions_file.name,
        examples_file=examples_file.name,
        **details,
    )
    step.results.reports.append(report)
    step.log(f"on {count(rows.rows, 'row')}: {describe_scores(report.metrics)}")
    digest, some = digest_of(rows.raw()), some_rows(predictions)
    return Judgement(model, manifest.task, report.metrics, report.baseline, rows.rows, digest, predictions=some)


def _side_by_side(trial: Trial, predictions: pl.DataFrame) -> pl.DataFrame:
    """Inputs are as the model was given them, so the file can be sent to its endpoint."""
    rows, manifest = trial.rows, trial.bundle.manifest
    columns = plain_columns(rows) | trial.inputs.to_dict()
    if manifest.target and trial.labels is not None:
        columns[manifest.target] = trial.labels
    images = {column.name for column in (*rows.source, *rows.columns) if column.type == "image"}
    names = names_beside((name for name in columns if name not in images), predictions.columns)
    return pl.DataFrame({new: columns[old] for old, new in names.items()} | predictions.to_dict())


def _examples(trial: Trial, predictions: pl.DataFrame) -> pl.DataFrame:
    actual, surprise = trial.judge.examples(predictions)
    order = np.argsort(-surprise, kind="stable")
    examples = pl.DataFrame(
        {
            "row": order,
            "actual": pl.Series([None] * len(order), dtype=pl.String) if actual is None else actual.gather(order),
            "predicted": predictions.get_column("prediction").gather(order),
        }
    )
    pictures = pl.repeat(None, len(order), dtype=pl.String, eager=True)
    if image := next((column.name for column in trial.rows.columns if column.type == "image"), None):
        # Each cell of the matrix gets its first rows before any gets its next.
        turn = examples.select(pl.int_range(pl.len()).over("actual", "predicted")).to_series().to_numpy()
        chosen = np.sort(np.argsort(turn, kind="stable")[:MAX_THUMBNAILS])
        pictures.scatter(chosen, pl.Series(thumbnails(trial.rows.take(order[chosen]), image), dtype=pl.String))
    return examples.with_columns(thumbnail=pictures)
