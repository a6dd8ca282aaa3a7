"""Filtering and ordering experiments and logged models.

Their tags and parameters are JSON, whose keys the databases do not look up alike. So those comparisons are made here,
on the rows that the others leave.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from django.db.models import Exists, F, Model, OrderBy, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Concat, Upper

from modelyard.core.errors import Invalid
from modelyard_training.tracking.models import Experiment, LoggedModel, ModelScore, NamedVersion
from modelyard_training.tracking.searching import conditions
from modelyard_training.tracking.searching.grammar import Field, Order, parse_filter, parse_order
from modelyard_training.tracking.vocabulary import MODEL_PREFIX

M = TypeVar("M", bound=Model)

_NO_PROMPTS = re.compile(r"(?: AND )?tag\.`mlflow\.prompt\.is_prompt` != 'true'\Z")

# A name, and a digest or "" for any.
Dataset = tuple[str, str]


class _Subject(NamedTuple):
    noun: str
    columns: Mapping[str, str]
    in_json: tuple[str, ...]

    def column(self, field: Field) -> str:
        if field.kind != "attributes" or field.name not in self.columns:
            raise Invalid(f'{self.noun} has no field "{field}" to use here. It has {", ".join(self.columns)}.')
        return self.columns[field.name]


_EXPERIMENT = _Subject(
    "An experiment",
    {"name": "name", "experiment_id": "id", "creation_time": "created_at", "last_update_time": "updated_at"},
    ("tags",),
)
_MODEL = _Subject(
    "A logged model",
    {
        "name": "name",
        "model_id": "public_id",
        "model_type": "kind",
        "status": "public_status",
        "source_run_id": "run_id",
        **dict.fromkeys(("creation_time", "creation_timestamp"), "created_at"),
        **dict.fromkeys(("last_updated_time", "last_updated_timestamp"), "updated_at"),
    },
    ("tags", "params"),
)
_VERSION = _Subject(
    "A model's version",
    {"name": "model__name", "run_id": "run_id", "version_number": "number", "creation_timestamp": "created_at"},
    ("tags",),
)


def experiments(rows: QuerySet[Experiment], text: str, orders: Sequence[str]) -> Iterable[Experiment]:
    keys = [OrderBy(F(_EXPERIMENT.column(field)), descending) for field, descending in map(parse_order, orders)]
    return _matching(rows.order_by(*keys, "-created_at", "pk"), _EXPERIMENT, text)


def named_versions(rows: QuerySet[NamedVersion], text: str, orders: Sequence[str]) -> Iterable[NamedVersion]:
    # The client adds this to every filter, and expects a version without the tag to match.
    text = _NO_PROMPTS.sub("", text)
    keys = [OrderBy(F(_VERSION.column(field)), descending) for field, descending in map(parse_order, orders)]
    return _matching(rows.order_by(*keys, "-created_at", "pk"), _VERSION, text)


def logged_models(
    rows: QuerySet[LoggedModel],
    text: str,
    datasets: Sequence[Dataset],
    orders: Sequence[tuple[Order, Sequence[Dataset]]],
) -> Iterable[LoggedModel]:
    """Where there are `datasets`, only models that were scored on one count, and only those scores."""
    rows = rows.alias(public_id=Concat(Value(MODEL_PREFIX), "id"), public_status=Upper("status"))
    if datasets:
        rows = rows.filter(Exists(_scores(datasets)))
    keys = [OrderBy(_key(field, on), descending, nulls_last=True) for (field, descending), on in orders]
    return _matching(rows.order_by(*keys, "-created_at", "pk"), _MODEL, text, _scores(datasets))


def _key(field: Field, datasets: Sequence[Dataset]) -> Any:
    if field.kind != "metrics":
        return F(_MODEL.column(field))
    return Subquery(_scores(datasets).filter(name=field.name).order_by("-step", "-time").values("value")[:1])


def _scores(datasets: Sequence[Dataset]) -> QuerySet[ModelScore]:
    on_any = Q()
    for name, digest in datasets:
        on_any |= Q(dataset_name=name, dataset_digest=digest) if digest else Q(dataset_name=name)
    return ModelScore.objects.filter(on_any, model=OuterRef("pk"))


def _matching(
    rows: QuerySet[M], subject: _Subject, text: str, scores: QuerySet[ModelScore] | None = None
) -> Iterable[M]:
    left = []
    for comparison in parse_filter(text):
        field = comparison.field
        if field.kind in subject.in_json:
            conditions.on_text(field.kind, comparison)  # For its refusals.
            left.append(comparison)
        elif field.kind == "metrics" and scores is not None:
            rows = rows.filter(Exists(scores.filter(conditions.on_number("value", comparison), name=field.name)))
        elif (column := subject.column(field)) == "number":
            rows = rows.filter(conditions.on_number(column, comparison))
        else:
            rows = rows.filter(
                (conditions.on_time if column.endswith("_at") else conditions.on_text)(column, comparison)
            )
    if not left:
        return rows
    return (
        row
        for row in rows
        if all(conditions.holds_for(getattr(row, each.field.kind).get(each.field.name), each) for each in left)
    )
