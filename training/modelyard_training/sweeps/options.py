"""What a job or a pipeline offers to a new sweep: things to vary, and metrics to go by."""

import re

from django.db.models import Max, QuerySet

from modelyard.cluster.models import State, Workload
from modelyard_training.graph import Graph
from modelyard_training.graph.specs import ParamKind
from modelyard_training.jobs.models import Job
from modelyard_training.pipelines.models import Pipeline
from modelyard_training.sweeps.plan import Goal
from modelyard_training.sweeps.schemas import MetricOption, SweepOptions
from modelyard_training.sweeps.subjects import canvas_metrics, command_line, knobs, trial_graphs
from modelyard_training.tracking.models import Series

_MOST_METRICS = 200
_KINDS: dict[type, ParamKind] = {bool: "boolean", int: "integer", float: "number"}
_LOWER = {"loss", "error", "err", "rmse", "mse", "mae", "mape", "brier", "inertia", "perplexity", "ppl", "nll", "wer"}
_HIGHER = {"accuracy", "acc", "auc", "f1", "r2", "precision", "recall", "ks", "silhouette", "iou", "reward", "bleu"}


def of_job(job: Job) -> SweepOptions:
    found = [
        knobs.Knob(name=name, group="", title=name, kind=_KINDS.get(type(value), "text"), value=value)
        for name, value in command_line.settings_in(job.arguments, job.variables).items()
    ]
    logged = _logged(Workload.objects.filter(pk=job.pk))
    metrics = [_option(name, count > 1) for name, count in sorted(logged.items())[:_MOST_METRICS]]
    return SweepOptions(name=job.workload.name, knobs=found, metrics=metrics)


def of_pipeline(pipeline: Pipeline) -> SweepOptions:
    """Once it has run, an Evaluate node offers only the scores that suit its model."""
    graph = Graph.model_validate(pipeline.graph)
    logged = _logged(Workload.objects.filter(run__pipeline=pipeline, state=State.SUCCEEDED)[:1])
    judged = {name.partition("/")[0] for name in logged}
    scores = [name for name in canvas_metrics.scores_of(graph) if name in logged or name.split("/")[0] not in judged]
    metrics = [*(_option(name, True) for name in canvas_metrics.curves_of(graph)), *(_option(s, False) for s in scores)]
    return SweepOptions(name=pipeline.name, knobs=knobs.knobs_of(trial_graphs.without_writers(graph)), metrics=metrics)


def _logged(workloads: QuerySet[Workload]) -> dict[str, int]:
    rows = Series.objects.filter(run__workload__in=list(workloads)).exclude(name__startswith="system/")
    return dict(rows.values("name").annotate(most=Max("count")).values_list("name", "most"))


def _option(name: str, is_curve: bool) -> MetricOption:
    words = set(re.findall(r"[a-z][a-z0-9]*", name.rpartition("/")[2].lower()))
    goal: Goal | None = "minimize" if words & _LOWER else "maximize" if words & _HIGHER else None
    return MetricOption(name=name, goal=goal, is_curve=is_curve)
