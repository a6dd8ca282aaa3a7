"""Filtering and ordering runs."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Exists, F, OrderBy, OuterRef, Q, QuerySet, Subquery

from modelyard.core.errors import Invalid
from modelyard_training.tracking.models import Input, Param, Series, Tag, TrackedRun
from modelyard_training.tracking.searching import conditions
from modelyard_training.tracking.searching.grammar import Comparison, Field, parse_filter, parse_order
from modelyard_training.tracking.vocabulary import NAME_TAG, PARENT_TAG, STATUSES

_MOST_ORDERS = 10

_TEXTS = {
    **dict.fromkeys(("run_id", "id"), "id"),
    **dict.fromkeys(("run_name", "run name", "name"), "name"),
    **dict.fromkeys(("user_id", "owner"), "owner__username"),
    "status": "status",
    "experiment_id": "experiment_id",
    "experiment": "experiment__name",
}
_TIMES = {
    **dict.fromkeys(("start_time", "created", "started_at"), "started_at"),
    **dict.fromkeys(("end_time", "ended_at"), "ended_at"),
}
_OF_SERIES = {"metrics": "latest", "min": "minimum", "max": "maximum"}
_TAGS_IN_COLUMNS = {NAME_TAG: "name", PARENT_TAG: "parent_id"}


def filtered(runs: QuerySet[TrackedRun], text: str) -> QuerySet[TrackedRun]:
    """A run that lacks the metric, parameter or tag of a comparison matches only IS NULL."""
    return runs.filter(*map(_condition, parse_filter(text)))


def ordered(runs: QuerySet[TrackedRun], orders: Sequence[str]) -> QuerySet[TrackedRun]:
    """Runs that lack a value, or have NaN, come last in either direction. Of equals, the newest comes first."""
    if len(orders) > _MOST_ORDERS:
        raise Invalid(f"Runs can be ordered by {_MOST_ORDERS} fields.")
    keys = [
        OrderBy(key, descending=descending, nulls_last=True)
        for field, descending in map(parse_order, orders)
        for key in _keys(field)
    ]
    return runs.order_by(*keys, "-started_at", "pk")


def _condition(comparison: Comparison) -> Q:
    field, operator, value = comparison
    if column := _column(field):
        if column in _TIMES.values():
            return conditions.on_time(column, comparison)
        return conditions.on_text(column, _in_our_words(comparison) if column == "status" else comparison)
    rows = _rows(field)
    if value is None:
        return Q(Exists(rows)) if operator == "IS NOT NULL" else ~Q(Exists(rows))
    if field.kind in _OF_SERIES:
        return Q(Exists(rows.filter(conditions.on_number(_OF_SERIES[field.kind], comparison))))
    if field.kind == "params" and isinstance(value, float):
        return Q(Exists(rows.filter(conditions.on_number("number", comparison))))
    return Q(Exists(rows.filter(conditions.on_text(field.name if field.kind == "datasets" else "value", comparison))))


def _keys(field: Field) -> list[Any]:
    if field == ("attributes", "duration"):
        return [F("ended_at") - F("started_at")]
    if column := _column(field):
        return [F(column)]
    if field.kind == "datasets":
        raise Invalid("Runs cannot be ordered by their datasets.")
    columns = ("number", "value") if field.kind == "params" else (_OF_SERIES.get(field.kind, "value"),)
    return [Subquery(_rows(field).values(column)) for column in columns]


def _column(field: Field) -> str | None:
    """The run's own column that holds the field, if one does."""
    if field.kind != "attributes":
        return _TAGS_IN_COLUMNS.get(field.name) if field.kind == "tags" else None
    if column := (_TEXTS | _TIMES).get(field.name.lower()):
        return column
    raise Invalid(
        f'A run has no attribute "{field.name}". It has name, status, owner, experiment, started_at and ended_at. '
        f"For a metric, write metrics.`{field.name}`."
    )


def _rows(field: Field) -> QuerySet[Any]:
    if field.kind != "datasets":
        table = Series if field.kind in _OF_SERIES else Param if field.kind == "params" else Tag
        return table.objects.filter(run=OuterRef("pk"), name=field.name)
    if field.name not in ("name", "digest", "context"):
        raise Invalid(f'A dataset has a name, a digest and a context, and no "{field.name}".')
    return Input.objects.filter(run=OuterRef("pk"))


def _in_our_words(comparison: Comparison) -> Comparison:
    """A status may have MLflow's name or ours."""
    if isinstance(value := comparison.value, str):
        return comparison._replace(value=_status(value))
    return comparison._replace(value=tuple(map(_status, value))) if isinstance(value, tuple) else comparison


def _status(name: str) -> str:
    return STATUSES.get(name.upper(), name.lower())
