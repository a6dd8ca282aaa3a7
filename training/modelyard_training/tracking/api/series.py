"""Metrics and histograms over a run's steps."""

from typing import Any

import numpy as np
from django.db.models import Count, Value
from django.db.models.functions import StrIndex, Substr
from django.http import JsonResponse
from ninja import Query

from modelyard.accounts.auth import UserRequest
from modelyard.core.errors import Invalid, NotFound
from modelyard.core.schemas import Listing, Page
from modelyard.projects import access
from modelyard_training.tracking.api.routing import router
from modelyard_training.tracking.models import Series, TrackedRun
from modelyard_training.tracking.schemas import series as schemas
from modelyard_training.tracking.series import reading
from modelyard_training.tracking.services import checks
from modelyard_training.tracking.showing import curves
from modelyard_training.tracking.showing.runs import in_json

_RUN = "/tracked-runs/{tracked_run_id}"
_MOST_BUCKETS = 250_000
_COMPACT = {"separators": (",", ":")}


@router.get("/projects/{project_id}/tracked-runs/curves", response=schemas.MetricCurves)
def get_metric_curves(request: UserRequest, project_id: str, query: Query[schemas.CurveQuery]) -> JsonResponse:
    """A curve for each of the names that each run has.

    Of a long series, each bucket keeps its first, last, lowest and highest point, and its first NaN, +∞ and -∞.
    """
    project = access.find_project(request, project_id)
    named = Series.objects.filter(run__project=project, run__in=query.runs, name__in=query.names)
    found = list(named.select_related("run").order_by("name", "run_id"))
    if len(found) * query.buckets > _MOST_BUCKETS:
        raise Invalid(f"{len(found):,} curves can have {_MOST_BUCKETS // len(found):,} buckets each. Ask for fewer.")
    # Past the schema, which would check every number again.
    return JsonResponse({"curves": [curves.curve(series, query) for series in found]}, json_dumps_params=_COMPACT)


@router.get(f"{_RUN}/history", response=schemas.MetricHistory)
def get_metric_history(
    request: UserRequest, tracked_run_id: str, query: Query[schemas.MetricHistoryQuery]
) -> JsonResponse:
    """Every point of a metric, in the order of logging."""
    run = access.find(request, TrackedRun.objects.all(), tracked_run_id)
    points = reading.read(run, query.name)
    if not points.size:
        others = ", ".join(run.series.order_by("name").values_list("name", flat=True)[:10])
        raise NotFound(
            f"This run has no metric {checks.quoted(query.name)}." + (f" It has: {others}." if others else "")
        )
    steps, values, times = (column.tolist() for column in points.at(slice(query.offset, query.offset + query.limit)))
    page = {"steps": steps, "values": list(map(in_json, values)), "times": times, "count": points.size}
    return JsonResponse(page, json_dumps_params=_COMPACT)


@router.get(f"{_RUN}/histograms", response=Page[schemas.HistogramSeries])
def list_histograms(request: UserRequest, tracked_run_id: str, listing: Query[Listing]) -> dict[str, Any]:
    """By what follows the first slash, so that `weights/x` and `gradients/x` come together."""
    histograms = access.find(request, TrackedRun.objects.all(), tracked_run_id).histograms
    path = Substr("name", StrIndex("name", Value("/")) + 1)
    return listing.page(histograms.values("name").annotate(count=Count("pk")).order_by(path, "-name"))


@router.get(f"{_RUN}/histogram", response=Page[schemas.HistogramAtStep])
def get_histograms(request: UserRequest, tracked_run_id: str, query: Query[schemas.HistogramQuery]) -> dict[str, Any]:
    """Those of one name, by step. Of more than `limit`, an even spread that has the first and the last."""
    run = access.find(request, TrackedRun.objects.all(), tracked_run_id)
    named = run.histograms.filter(name=query.name).order_by("step")
    steps = list(named.values_list("step", flat=True))
    if not steps:
        raise NotFound(f"This run has no histogram {checks.quoted(query.name)}.")
    places = np.linspace(0, len(steps) - 1, min(query.limit, len(steps)))
    spread = [steps[round(place)] for place in places]
    return {"items": list(named.filter(step__in=spread)), "count": len(steps)}
