"""Runs with their parameters, tags and metrics, in a number of queries that does not grow with them."""

import math
from collections.abc import Sequence
from typing import Any

from django.db.models import Count, QuerySet

from modelyard_training.tracking import searching
from modelyard_training.tracking.models import Param, Series, Tag, TrackedRun
from modelyard_training.tracking.schemas.runs import RunChoice

RUNS = TrackedRun.objects.select_related("experiment", "owner", "workload").only(
    *("project", "name", "status", "parent", "kept", "started_at", "ended_at", "deleted_at"),
    *("experiment__name", "owner__username", "workload__kind"),
)

_LOOKED_AT = 1000
_MOST_KEYS = 5000


def chosen(project_id: str, choice: RunChoice) -> QuerySet[TrackedRun]:
    exact = choice.model_dump(include={"experiment_id", "workload_id", "parent_id", "status"}, exclude_none=True)
    runs = RUNS.filter(project=project_id, deleted_at__isnull=not choice.trash, **exact)
    if choice.ids:
        runs = runs.filter(pk__in=choice.ids)
    if choice.search:
        runs = runs.filter(name__icontains=choice.search)
    return searching.ordered(searching.filtered(runs, choice.filter), choice.order)


def rows(runs: Sequence[TrackedRun]) -> list[dict[str, Any]]:
    by_id = {run.pk: _row(run) for run in runs}
    for kind, table in (("params", Param.objects), ("tags", Tag.objects)):
        for run_id, name, value in table.filter(run__in=by_id).order_by("name").values_list("run", "name", "value"):
            by_id[run_id][kind][name] = value
    series = Series.objects.filter(run__in=by_id).order_by("name")
    for run_id, name, last, low, high, step, count in series.values_list(
        "run", "name", "latest", "minimum", "maximum", "last_step", "count"
    ):
        summary = {"last": in_json(math.nan if last is None else last), "min": low, "max": high}
        by_id[run_id]["metrics"][name] = summary | {"step": step, "count": count}
    return list(by_id.values())


def detail(run: TrackedRun) -> dict[str, Any]:
    return rows([run])[0] | {
        "parent": run.parent,
        "children": run.children.filter(deleted_at=None).count(),
        "artifacts": run.artifacts.count(),
        "images": run.images.count(),
        "histograms": run.histograms.count(),
    }


def keys(runs: QuerySet[TrackedRun]) -> dict[str, list[str]]:
    """The names that the newest runs use. To look at every run would take as long as the project is old."""
    newest = runs.order_by("-started_at").values("pk")[:_LOOKED_AT]
    params = Param.objects.filter(run__in=newest).values_list("name").annotate(Count("value", distinct=True))
    counts = dict(params.order_by("name")[:_MOST_KEYS])
    return {
        "metrics": list(names_in(Series.objects.filter(run__in=newest))[:_MOST_KEYS]),
        "params": list(counts),
        "varying": [name for name, count in counts.items() if count > 1],
        "tags": list(names_in(Tag.objects.filter(run__in=newest))[:_MOST_KEYS]),
    }


def names_in(named: QuerySet[Any]) -> QuerySet[Any, str]:
    return named.order_by("name").values_list("name", flat=True).distinct()


def in_json(value: float) -> float | str:
    if math.isfinite(value):
        return value
    return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"


def _row(run: TrackedRun) -> dict[str, Any]:
    plain = ("id", "project_id", "name", "experiment", "status", "parent_id", "workload", "kept")
    row = {field: getattr(run, field) for field in (*plain, "started_at", "ended_at", "deleted_at")}
    return row | {"owner": run.owner.username, "params": {}, "tags": {}, "metrics": {}}
