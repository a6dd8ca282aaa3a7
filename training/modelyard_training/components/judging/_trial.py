"""A saved model, the rows that it is tried on, and their judge."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modelyard.bundle import Bundle
from modelyard.tables import Column
from modelyard.tables.wording import count, quote
from modelyard_training.components._labels import class_labels, class_numbers, classes_of
from modelyard_training.components._ports import Model
from modelyard_training.components.judging._held_out import inputs_for, labels_for
from modelyard_training.components.judging._judges import (
    AnomalyJudge,
    ClassJudge,
    ClusterJudge,
    Judge,
    NumberJudge,
    positive_class,
)
from modelyard_training.graph.declare import Step
from modelyard_training.graph.params import Fault
from modelyard_training.graph.rows import Rows


@dataclass(frozen=True)
class Trial:
    bundle: Bundle
    rows: Rows
    inputs: pl.DataFrame
    labels: pl.Series | None
    judge: Judge


def with_labels(step: Step, model: Model, table: Rows, label: str | None = None) -> tuple[Rows, pl.Series | None]:
    """The rows that can be judged, and their labels. `label` marks known anomalies."""
    if not table.rows:
        raise Fault(f"No rows reach {step.title}.", port="table")
    if model.target:
        name, labels = model.target.name, labels_for(model, table)
    elif label:
        name, labels = label, table.values(label)
    else:
        return table, None
    known = labels.is_not_null()
    if known.all():
        return table, labels
    if not known.any():
        raise Fault(f"None of the {count(table.rows, 'row')} that reach {step.title} has a value for {quote(name)}.")
    step.warn(f"Left out {count(labels.null_count(), 'row')} with no value for {quote(name)}.")
    return table.take(known), labels.filter(known)


def trial_of(step: Step, model: Model, table: Rows, *, positive: str | None = None, label: str | None = None) -> Trial:
    bundle = Bundle.load(model.path)
    manifest = bundle.manifest
    if not manifest.target and not manifest.measure:
        raise Fault("This model was imported without the name of the column that it predicts. Import it with a target.")
    rows, labels = with_labels(step, model, table, label if manifest.task == "anomaly" else None)
    inputs = inputs_for(bundle, rows)
    judge: Judge
    if manifest.task == "clustering":
        judge = ClusterJudge(bundle, inputs)
    elif model.target is None or labels is None:
        known = _known_anomalies(rows.column(label), labels, positive) if label and labels is not None else None
        judge = AnomalyJudge(manifest.threshold or 0, known)
    elif manifest.classes:
        judge = ClassJudge(manifest.classes, model.constant, spelt_as_in(rows, model.target), labels, positive)
    else:
        judge = NumberJudge(model.constant, model.target, labels)
    return Trial(bundle, rows, inputs, labels, judge)


def spelt_as_in(table: Rows, target: Column) -> Column:
    """A loaded model knows its classes, but not that "Yes" is how the file wrote true. The table does."""
    here = next((column.spellings for column in table.columns if column.name == target.name), None)
    return target.model_copy(update={"spellings": target.spellings or here})


def _known_anomalies(column: Column, values: pl.Series, positive: str | None) -> NDArray[np.bool_]:
    frame = pl.DataFrame({column.name: values})
    if (distinct := values.n_unique()) != 2:
        message = f"{quote(column.name)} has {count(distinct, 'value')} in these rows, but must have two: "
        raise Fault(f"{message}one for anomalies and one for the rest.", param="known_anomalies")
    classes = classes_of(frame, column)
    numbers = class_numbers(class_labels(frame, column, classes), classes)
    return np.equal(numbers, positive_class(classes, positive, np.bincount(numbers)) or 0)
