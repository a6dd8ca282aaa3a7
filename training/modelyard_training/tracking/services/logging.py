"""Writing a batch to a run: all of it or none, in a number of queries that does not depend on its size."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone
from numpy.typing import ArrayLike

from modelyard.core.errors import Invalid, NotFound
from modelyard.storage.holds import batches
from modelyard_training.tracking.models import Histogram, Input, Param, Receipt, Tag, TrackedRun
from modelyard_training.tracking.series import Points
from modelyard_training.tracking.services import checks, metrics

_MOST_BINS = 1024


class Bins(NamedTuple):
    """A histogram at a step."""

    name: str
    step: int
    edges: Sequence[float]
    counts: Sequence[float]


def log(
    run: TrackedRun,
    *,
    params: Mapping[str, str] | None = None,
    tags: Mapping[str, str] | None = None,
    points: Mapping[str, tuple[ArrayLike, ArrayLike, ArrayLike]] | None = None,
    histograms: Sequence[Bins] = (),
    batch_id: str | None = None,
    provisional: bool = False,
) -> None:
    """`points` has the steps, values and times (in ms) of each metric. A `batch_id` that was seen before is ignored.

    A parameter keeps its first value, unless that was `provisional`: the platform's, which a script may replace.
    """
    params, tags = checks.pairs(dict(params or {}), "parameter"), checks.pairs(dict(tags or {}), "tag")
    series = {checks.name(name, "a metric"): _points(name, columns) for name, columns in (points or {}).items()}
    binned = {(bins.name, bins.step): _histogram(run, bins) for bins in histograms}
    with transaction.atomic():
        touch(run)
        if batch_id is not None and not Receipt.objects.get_or_create(run=run, batch_id=batch_id)[1]:
            return
        _set_params(run, params, provisional)
        Tag.objects.bulk_create(
            [Tag(run=run, name=name, value=value) for name, value in tags.items()],
            update_conflicts=True,
            unique_fields=["run", "name"],
            update_fields=["value"],
        )
        Histogram.objects.bulk_create(
            binned.values(),
            update_conflicts=True,
            unique_fields=["run", "name", "step"],
            update_fields=["edges", "counts"],
        )
        metrics.append(run, {name: each for name, each in series.items() if each.size})


@transaction.atomic
def add_inputs(run: TrackedRun, inputs: Sequence[Input]) -> None:
    """A dataset that the run already has, for the same purpose, is left as it is."""
    for each in inputs:
        checks.pairs(each.tags, "tag")
    touch(run)
    Input.objects.bulk_create(inputs, ignore_conflicts=True)


def touch(run: TrackedRun) -> None:
    """Notes that the run is being written to, and makes its other writers wait for the caller's transaction."""
    if not TrackedRun.objects.filter(pk=run.pk).update(updated_at=timezone.now()):
        raise NotFound(f"The run {checks.quoted(run.name)} has been deleted.")


def _points(name: str, columns: tuple[ArrayLike, ArrayLike, ArrayLike]) -> Points:
    try:
        return Points.of(*columns)
    except Invalid as error:
        raise Invalid(f"The metric {checks.quoted(name)}: {error}") from error


def _histogram(run: TrackedRun, bins: Bins) -> Histogram:
    what = f"The histogram {checks.quoted(checks.name(bins.name, 'a histogram'))}"
    edges, counts = [float(edge) for edge in bins.edges], [float(count) for count in bins.counts]
    if not 0 < len(counts) <= _MOST_BINS or len(edges) != len(counts) + 1:
        sizes = f"{len(counts):,} and {len(edges):,}"
        raise Invalid(f"{what} needs from 1 to {_MOST_BINS:,} counts and one more edge, but has {sizes}.")
    if not all(map(math.isfinite, edges + counts)) or edges != sorted(edges) or min(counts) < 0:
        raise Invalid(f"{what} needs finite edges in rising order, and no negative count.")
    return Histogram(run=run, name=bins.name, step=bins.step, edges=edges, counts=counts)


def _set_params(run: TrackedRun, params: dict[str, str], provisional: bool) -> None:
    for names in batches(list(params)):
        for name, value in run.params.filter(name__in=names, provisional=False).values_list("name", "value"):
            if (given := params.pop(name)) != value and not provisional:
                raise Invalid(
                    f"The parameter {checks.quoted(name)} is {checks.quoted(value)} in this run, and cannot change to "
                    f"{checks.quoted(given)}. Log what changes as a metric or a tag, or start another run."
                )
    Param.objects.bulk_create(
        [
            Param(run=run, name=name, value=value, number=_number(value), provisional=provisional)
            for name, value in params.items()
        ],
        update_conflicts=True,
        unique_fields=["run", "name"],
        update_fields=["value", "number", "provisional"],
    )


def _number(value: str) -> float | None:
    try:
        return number if math.isfinite(number := float(value)) else None
    except ValueError:
        return None
