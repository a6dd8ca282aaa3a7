"""The run table as CSV."""

import csv
import io
import tempfile
from collections.abc import Sequence
from typing import IO, Any

from django.db.models import QuerySet

from modelyard.core.errors import Invalid
from modelyard.storage.holds import batches
from modelyard.tables.write import guarded
from modelyard_training.tracking.models import SYSTEM, Param, Series, Tag, TrackedRun
from modelyard_training.tracking.services import checks
from modelyard_training.tracking.showing import runs as shown

_FIXED = ("id", "name", "experiment", "status", "owner", "started_at", "ended_at", "seconds")
_PARTS = {"metrics": "last", "min": "min", "max": "max"}
_KINDS = ("params", "tags", *_PARTS)
_WIDEST_SHEET = 16_384


def write(runs: QuerySet[TrackedRun], columns: Sequence[str]) -> IO[bytes]:
    """A temporary file, in which no text is a formula. Without `columns`, it has every parameter, metric and tag."""
    wanted = [_parts(column) for column in columns] or _all_columns(runs)
    # The mark tells Excel that the text is UTF-8.
    text = io.TextIOWrapper(tempfile.TemporaryFile(), encoding="utf-8-sig", newline="")  # noqa: SIM115
    writer = csv.writer(text)
    writer.writerow([*_FIXED, *map(".".join, wanted)])
    for ids in batches(list(runs.values_list("pk", flat=True))):
        found = shown.RUNS.in_bulk(ids)
        for row in shown.rows([found[id] for id in ids if id in found]):
            texts = map(guarded, (row["id"], row["name"], row["experiment"].name, row["status"], row["owner"]))
            writer.writerow([*texts, *_times(row), *(_cell(row, *column) for column in wanted)])
    file = text.detach()
    file.seek(0)
    return file


def _parts(column: str) -> tuple[str, str]:
    kind, _, name = column.partition(".")
    if kind not in _KINDS or not name:
        starts = ", ".join(f"{kind}." for kind in _KINDS)
        raise Invalid(f"A column is a name after one of {starts} The column {checks.quoted(column)} is not.")
    return kind, name


def _all_columns(runs: QuerySet[TrackedRun]) -> list[tuple[str, str]]:
    metrics = Series.objects.exclude(name__startswith=SYSTEM)
    tables: dict[str, Any] = {"params": Param.objects, "metrics": metrics, "tags": Tag.objects}
    ids = runs.order_by().values("pk")
    columns = [(kind, name) for kind, rows in tables.items() for name in shown.names_in(rows.filter(run__in=ids))]
    if len(_FIXED) + len(columns) > _WIDEST_SHEET:
        raise Invalid(f"These runs have {len(columns):,} names, more than a sheet has columns. Choose some.")
    return columns


def _times(row: dict[str, Any]) -> list[object]:
    start, end = row["started_at"], row["ended_at"]
    written = [moment and moment.isoformat(timespec="seconds") for moment in (start, end)]
    return [*written, end and round((end - start).total_seconds(), 3)]


def _cell(row: dict[str, Any], kind: str, name: str) -> object:
    value = row["metrics"].get(name, {}).get(_PARTS[kind]) if kind in _PARTS else row[kind].get(name)
    return guarded(value) if isinstance(value, str) else value
