from typing import NamedTuple

import numpy as np
import polars as pl

from modelyard.bundle import Bundle
from modelyard.tables.convert import NUMERIC
from modelyard.tables.wording import count, quote, quote_all
from modelyard_training.components._labels import class_labels, class_numbers, labelled_rows, target_numbers
from modelyard_training.components._plan import MAX_CLASSES
from modelyard_training.components._ports import LearningSketch, Model
from modelyard_training.components._scores import classification_scores, regression_scores
from modelyard_training.components.judging._judgement import Judgement
from modelyard_training.graph.declare import Draft, Step, TableSketch, component
from modelyard_training.graph.params import Fault, Params
from modelyard_training.graph.results import Confusion, Report, Residuals
from modelyard_training.graph.rows import Rows

MAX_RESIDUALS = 1000
MAX_CONFUSION_CLASSES = 100


class EvaluateParams(Params):
    pass


class _Verdict(NamedTuple):
    metrics: dict[str, float]
    baseline: dict[str, float]
    confusion: Confusion | None = None
    residuals: Residuals | None = None


def _preview(draft: Draft, params: EvaluateParams, model: LearningSketch | None, table: TableSketch | None) -> None:
    if table is None:
        return
    draft.summary = count(table.rows, "row")
    if model is None:
        return
    types = {column.name: column.type for column in table.columns}
    raw = {origin for name in types for origin in table.origins_of(name)}
    lacking = [] if model.target.name in types else [model.target.name]
    if lacking := [*lacking, *sorted(model.raw_inputs - raw - set(types))]:
        raise Fault(f"The table to evaluate on lacks {quote_all(lacking)}, which the model needs.", port="table")
    if model.task == "regression" and types[model.target.name] not in NUMERIC:
        raise Fault(f"In the table to evaluate on, {quote(model.target.name)} does not hold numbers.", port="table")


@component("Evaluate", "Evaluation", preview=_preview)
def evaluate(step: Step, params: EvaluateParams, model: Model, table: Rows) -> Judgement:
    """Scores the saved model on a table, beside a baseline that ignores the inputs. Classification gets accuracy,
    macro F1, log loss, AUC (each class against the rest, averaged) and a confusion matrix; regression gets R², RMSE,
    MAE and residuals.
    """
    bundle = Bundle.load(model.path)
    rows = labelled_rows(step, table, model.target.name)
    frame = rows.frame
    predictions = bundle.predict(rows.raw())
    if classes := bundle.manifest.classes:
        verdict = _judge_classes(step, model, classes, frame, predictions)
    else:
        verdict = _judge_numbers(model, frame, predictions)

    path = step.output_file("predictions.parquet")
    _side_by_side(frame, predictions).write_parquet(path)
    step.results.reports.append(
        Report(
            node=step.node,
            model_node=model.node,
            task=bundle.manifest.task,
            target=model.target.name,
            rows=frame.height,
            predictions_file=path.name,
            **verdict._asdict(),
        )
    )
    scores = ", ".join(f"{name} {value:,.4f}" for name, value in verdict.metrics.items())
    step.log(f"on {count(frame.height, 'row')}: {scores}")
    sample = str(rows.raw().hash_rows().sum())
    return Judgement(model, bundle.manifest.task, verdict.metrics, verdict.baseline, frame.height, sample)


def _judge_classes(
    step: Step, model: Model, known: list[str], frame: pl.DataFrame, predictions: pl.DataFrame
) -> _Verdict:
    labels = class_labels(frame, model.target, known)
    unseen = sorted(set(labels.unique()) - set(known))
    if len(unseen) > MAX_CLASSES or (len(unseen) > 1 and len(unseen) == labels.n_unique() < len(labels)):
        raise Fault(
            f"The table's classes ({quote_all(unseen, 3)}) are not the model's ({quote_all(known, 3)}). "
            "Spell them alike in both datasets."
        )
    if unseen:
        step.log(f"the model never saw {quote_all(unseen)} in training, so those rows count as wrong.")
    classes = [*known, *unseen]
    actual = class_numbers(labels, classes)
    probabilities = np.zeros((frame.height, len(classes)))
    probabilities[:, : len(known)] = np.column_stack([series.to_numpy() for series in predictions.get_columns()[1:]])
    constant = np.broadcast_to(np.pad(model.constant, (0, len(unseen))), probabilities.shape)

    confusion = None
    if len(classes) <= MAX_CONFUSION_CLASSES:
        counts = np.zeros((len(classes), len(classes)), int)
        np.add.at(counts, (actual, probabilities.argmax(axis=1)), 1)
        confusion = Confusion(classes=classes, counts=counts.tolist())
    return _Verdict(classification_scores(actual, probabilities), classification_scores(actual, constant), confusion)


def _judge_numbers(model: Model, frame: pl.DataFrame, predictions: pl.DataFrame) -> _Verdict:
    actual = target_numbers(frame, model.target)
    predicted = predictions.get_column("prediction").to_numpy()
    shown = np.sort(np.random.default_rng(0).permutation(len(actual))[:MAX_RESIDUALS])
    return _Verdict(
        regression_scores(actual, predicted),
        regression_scores(actual, np.full_like(actual, model.constant[0])),
        residuals=Residuals(actual=actual[shown].tolist(), predicted=predicted[shown].tolist()),
    )


def _side_by_side(frame: pl.DataFrame, predictions: pl.DataFrame) -> pl.DataFrame:
    """The predictions keep their names, and an input column that clashes with one gets the suffix `_input`."""
    outputs = predictions.to_dict()
    taken = {*frame.columns, *outputs}
    columns = {}
    for series in frame.get_columns():
        name = series.name
        if name in outputs:
            while name in taken:
                name += "_input"
            taken.add(name)
        columns[name] = series
    return pl.DataFrame(columns | outputs)
