from collections.abc import Callable, Sequence
from typing import Annotated, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field

from modelyard.bundle import Manifest, read_manifest
from modelyard.tables.wording import count, quote, quote_all
from modelyard_training.components._labels import class_labels, class_numbers
from modelyard_training.components._ports import LearningSketch, Model
from modelyard_training.components._profiling import some_rows
from modelyard_training.components.judging._folds import Division, Method, divide
from modelyard_training.components.judging._held_out import digest_of
from modelyard_training.components.judging._judgement import Judgement, JudgementSketch
from modelyard_training.components.judging._judges import positive_class
from modelyard_training.components.judging._metrics import describe_scores
from modelyard_training.components.judging._trial import trial_of, with_labels
from modelyard_training.graph.declare import Draft, Step, TableSketch, component
from modelyard_training.graph.exhibits import Fold, Folds
from modelyard_training.graph.params import ADVANCED, Fault, OptionalColumn, Params, When
from modelyard_training.graph.rows import Rows

_ORDERED = ("date", "datetime", "integer", "number", "id")


class CrossValidateParams(Params):
    folds: int = Field(5, ge=2, le=50, title="Folds", description="How many times to train and test.")
    method: Literal["auto", "random", "stratified", "group", "time"] = Field(
        "auto",
        title="Method",
        description="With auto, classes are stratified and other rows are dealt at random. By group, a group's rows "
        "stay together. By time, each fold learns from the past and is tested on what follows.",
    )
    column: Annotated[OptionalColumn, When(method=["group", "time"])] = Field(
        None, title="Column", description="The column that holds each row's group or time."
    )
    seed: Annotated[int, When(method=["auto", "random", "stratified"])] = Field(
        0, ge=0, le=2**31 - 1, title="Seed", description="The same seed makes the same folds."
    )
    positive: Annotated[str | None, ADVANCED] = Field(
        None,
        max_length=1000,
        title="Positive class",
        description="Of two classes, the one to detect. Leave it empty for the rarer.",
    )


def _preview(
    draft: Draft, params: CrossValidateParams, model: LearningSketch | None, table: TableSketch | None
) -> JudgementSketch | None:
    is_by_column = params.method in ("group", "time")
    draft.summary = f"{params.folds} folds" + (f" by {params.column}" if is_by_column and params.column else "")
    if is_by_column and not params.column:
        raise Fault(f"Pick the column that holds each row's {params.method}.", param="column")
    if {"model", "table"} <= set(draft.wired):
        _check_wiring(draft)
    if table and params.method == "time" and params.column and table.column(params.column).type not in _ORDERED:
        raise Fault(f"{quote(params.column)} holds neither times nor numbers. Pick another column.", param="column")
    if model is None:
        return None
    if model.task == "anomaly":
        raise Fault("An anomaly detector has no score of its own. Use Evaluate, with known anomalies.", port="model")
    if params.method == "stratified" and model.task != "classification":
        raise Fault("Only classes can be stratified. Use random folds.", param="method")
    return JudgementSketch(model)


def _check_wiring(draft: Draft) -> None:
    between = draft.between("table", "model")
    if not between:
        raise Fault(
            "This table does not feed the model, so the model cannot be trained again on parts of it. "
            "Connect the table that the model learns from, such as Split's training rows.",
            port="table",
        )
    if any(spec.role == "split" for spec in between):
        draft.warn("Each fold would be split again. Connect Split's training rows instead.", port="table")


@component(
    "Cross-validate",
    "Evaluation",
    preview=_preview,
    methods="K-fold, stratified k-fold, group k-fold and forward-chaining cross-validation.",
)
def cross_validate(step: Step, params: CrossValidateParams, model: Model, table: Rows) -> Judgement:
    """Repeats every step from the table to the model on part of the rows, and scores the result on the rest, once for
    each fold. Filling, encoding, selection and balancing are all fitted again, so none sees the rows that judge it.
    """
    manifest = read_manifest(model.path)
    rows, labels = with_labels(step, model, table)
    classes, positive = None, None
    if manifest.task == "classification" and model.target and labels is not None:
        classes = class_labels(pl.DataFrame({model.target.name: labels}), model.target, manifest.classes or [])
        positive = _positive(manifest, classes, params.positive)
    method: Method = params.method if params.method != "auto" else "random" if classes is None else "stratified"
    if method in ("group", "time") and params.column:
        by = rows.values(params.column).alias(params.column)
    else:
        by = pl.Series(np.arange(rows.rows)) if classes is None else classes
    divisions = divide(method, params.folds, params.seed, by)

    folds, unseen = [], []
    for number, division in enumerate(divisions, 1):
        try:
            fold, predictions = _fold(step, rows, division, positive)
        except Fault as fault:
            raise Fault(f"In fold {number} of {params.folds}: {fault.message}") from fault
        folds.append(fold)
        if predictions.columns == manifest.output_names():
            unseen.append(predictions)
        step.log(f"fold {number}, on {count(folds[-1].test_rows, 'row')}: {describe_scores(folds[-1].metrics)}")
        step.progress(number / params.folds)

    metrics = [fold.metrics for fold in folds]
    mean, spread = _summary(metrics, np.mean), _summary(metrics, np.std)
    if partial := sorted({name for scores in metrics for name in scores} - set(mean)):
        step.warn(f"Some folds are too small or too alike for {quote_all(partial)}, which are left out of the means.")
    baseline = _summary([fold.baseline for fold in folds], np.mean)
    step.results.exhibits.append(
        Folds(
            node=step.node,
            model_node=model.node,
            method=method,
            folds=folds,
            mean=mean,
            spread=spread,
            baseline=baseline,
        )
    )
    tested_in = np.zeros(rows.rows, np.int32)
    for number, (_, test) in enumerate(divisions, 1):
        tested_in[test] = number
    sample = digest_of(rows.raw(), pl.DataFrame({"fold": tested_in}))
    tested, some = int(np.count_nonzero(tested_in)), some_rows(pl.concat(unseen)) if unseen else None
    return Judgement(model, manifest.task, mean, baseline, tested, sample, spread, len(folds), some)


def _positive(manifest: Manifest, labels: pl.Series, chosen: str | None) -> str | None:
    """Chosen once, since the rarer class of one fold may not be that of the next."""
    known = manifest.classes or []
    sizes = np.bincount(class_numbers(labels.filter(labels.is_in(known)), known), minlength=len(known))
    place = positive_class(known, chosen, sizes)
    return known[place] if place is not None and len(known) == 2 else None


def _fold(step: Step, rows: Rows, division: Division, positive: str | None) -> tuple[Fold, pl.DataFrame]:
    train, test = division
    trial = trial_of(step, step.replay("table", rows.take(train), "model"), rows.take(test), positive=positive)
    predictions = trial.bundle.predict(trial.inputs)
    metrics, baseline = trial.judge.scores(predictions), trial.judge.baseline(predictions)
    return Fold(train_rows=len(train), test_rows=len(test), metrics=metrics, baseline=baseline), predictions


def _summary(folds: Sequence[dict[str, float]], of: Callable[[NDArray[np.float64]], float]) -> dict[str, float]:
    shared = [name for name in folds[0] if all(name in scores for scores in folds)]
    return {name: float(of(np.array([scores[name] for scores in folds]))) for name in shared}
