"""Sums of the ledger over a period, as JSON and as CSV."""

from datetime import date, timedelta
from typing import Any

import polars as pl
from django.db.models import QuerySet, Sum

from modelyard import tables
from modelyard.cluster.models import LedgerEntry
from modelyard.core.errors import Invalid
from modelyard.teams.models import Team
from modelyard.usage.schemas import DailySeries, Grouping, Hours, ReportOut, ReportQuery, Share

_LONGEST = timedelta(days=5 * 366)
_SUMS = {
    "gpu_hours": Sum("gpu_seconds", default=0) / 3600,
    "cpu_hours": Sum("cpu_seconds", default=0) / 3600,
    "memory_gb_hours": Sum("memory_gb_seconds", default=0) / 3600,
}
_COLUMNS = {"day": "day", "team": "team__name", "user": "user__username", "kind": "kind", "gpu_model": "gpu_model"}


def period(query: ReportQuery, today: date) -> tuple[date, date]:
    until = query.until or today
    since = query.since or until.replace(day=1)
    if since > until:
        raise Invalid(f"The period starts on {since}, after its last day, {until}.")
    if until - since > _LONGEST:
        raise Invalid(f"A report covers five years at most, and {since} to {until} is longer.")
    return since, until


def report(teams: QuerySet[Team], since: date, until: date) -> ReportOut:
    entries = _entries(teams, since, until)
    days = [since + timedelta(days=offset) for offset in range((until - since).days + 1)]
    by_team = _shares(entries, "team", "team__name")
    daily = {
        share.id: DailySeries(id=share.id, name=share.name, **{name: [0.0] * len(days) for name in _SUMS})
        for share in by_team
    }
    rows: QuerySet[Any, Any] = entries.values("team", "day").annotate(**_SUMS)
    for row in rows:
        if series := daily.get(row["team"]):  # A team's first entry can come between the two queries.
            for name in _SUMS:
                getattr(series, name)[(row["day"] - since).days] = row[name]
    return ReportOut(
        since=since,
        until=until,
        total=Hours(**{name: sum(getattr(share, name) for share in by_team) for name in _SUMS}),
        by_team=by_team,
        by_user=_shares(entries, "user", "user__username"),
        by_kind=_shares(entries, "kind", "kind"),
        by_gpu_model=_shares(entries.exclude(gpu_model=""), "gpu_model", "gpu_model"),
        days=days,
        daily=list(daily.values()),
    )


def as_csv(teams: QuerySet[Team], since: date, until: date, by: Grouping | None) -> str:
    columns = {by: _COLUMNS[by]} if by else _COLUMNS
    rows = _entries(teams, since, until).values_list(*columns.values()).annotate(**_SUMS).order_by(*columns.values())
    cells = [[*map(str, row[: len(columns)]), *(round(hours, 6) for hours in row[len(columns) :])] for row in rows]
    schema = dict.fromkeys(columns, pl.String()) | dict.fromkeys(_SUMS, pl.Float64())
    return tables.write_csv(pl.DataFrame(cells, schema=schema, orient="row"))


def _entries(teams: QuerySet[Team], since: date, until: date) -> QuerySet[LedgerEntry]:
    return LedgerEntry.objects.filter(team__in=teams, day__range=(since, until))


def _shares(entries: QuerySet[LedgerEntry], id: str, name: str) -> list[Share]:
    rows: QuerySet[Any, Any] = entries.values(id, name).annotate(**_SUMS).order_by("-gpu_hours", "-cpu_hours", name)
    return [Share(id=str(row[id]), name=row[name], **{field: row[field] for field in _SUMS}) for row in rows]
