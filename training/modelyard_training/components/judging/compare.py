from typing import NamedTuple

from pydantic import Field

from modelyard.tables.wording import quote, quote_all
from modelyard_training.components._ports import LearningSketch, Model
from modelyard_training.components.judging._judgement import Judgement, JudgementSketch
from modelyard_training.components.judging._metrics import AUTO, Metric, gain, metric_for
from modelyard_training.graph.declare import Draft, Step, component
from modelyard_training.graph.exhibits import Leaderboard, Standing
from modelyard_training.graph.params import Fault, Params


class CompareParams(Params):
    metric: Metric = Field("auto", title="Metric", description=f"The score to rank by. {AUTO}")


class Best(NamedTuple):
    model: Model
    report: Judgement


def _preview(
    draft: Draft, params: CompareParams, **reports: JudgementSketch | None
) -> tuple[LearningSketch, JudgementSketch] | None:
    models = {port: report.model for port, report in reports.items() if report}
    if not models:
        return None
    first = next(iter(models.values()))
    for port, model in models.items():
        _check_alike(_goal(first.task, first), _goal(model.task, model), port)
    draft.summary = f"{len(draft.wired)} models · {metric_for(first.task, params.metric)}"
    # Any of them may win, so what follows must offer the inputs of all.
    best = LearningSketch(
        task=first.task,
        target=first.target,
        inputs=first.inputs,
        width=first.width,
        outputs=first.outputs,
        raw_inputs=frozenset[str]().union(*(model.raw_inputs for model in models.values())),
        label_inputs=first.label_inputs,
    )
    return best, JudgementSketch(best)


def _goal(task: str, model: LearningSketch | Model) -> str:
    return f"{task} of {quote(model.target.name)}" if model.target else task


def _check_alike(first: str, other: str, port: str) -> None:
    if first != other:
        raise Fault(f"One model is for {first} and another for {other}, so they cannot be ranked.", port=port)


@component("Compare", "Evaluation", preview=_preview, methods="Ranking by one held-out or cross-validated score.")
def compare(
    step: Step,
    params: CompareParams,
    first: Judgement,
    second: Judgement,
    third: Judgement | None,
    fourth: Judgement | None,
    fifth: Judgement | None,
    sixth: Judgement | None,
) -> Best:
    """Ranks models by their reports, from Evaluate or Cross-validate, and passes on the best model and its report. Of
    two that tie, the earlier input wins.
    """
    given = {"first": first, "second": second, "third": third, "fourth": fourth, "fifth": fifth, "sixth": sixth}
    reports = {port: report for port, report in given.items() if report}
    for port, report in reports.items():
        _check_alike(_goal(first.task, first.model), _goal(report.task, report.model), port)
    metric = metric_for(first.task, params.metric, set.intersection(*(set(one.metrics) for one in reports.values())))
    if odd := [report.model.title for report in reports.values() if report.sample != first.sample]:
        step.warn(
            f"{quote_all(odd)} and {quote(first.model.title)} were scored on different rows or folds, so the "
            "ranking may be chance. Score them all on the same table, in the same way."
        )
    ranked = sorted(reports.values(), key=lambda report: -gain(metric, report.metrics[metric]))
    best = ranked[0]
    entries = [
        Standing(
            name=one.model.title, model_node=one.model.node, scores=one.metrics, spread=one.spread, chosen=not place
        )
        for place, one in enumerate(ranked)
    ]
    folds = best.folds if all(one.folds == best.folds for one in ranked) else None
    step.results.exhibits.append(
        Leaderboard(node=step.node, metric=metric, entries=entries, baseline=best.baseline, rows=best.rows, folds=folds)
    )
    step.log(f"{best.model.title} is best, with {metric} {best.metrics[metric]:,.4f}.")
    return Best(best.model, best)
