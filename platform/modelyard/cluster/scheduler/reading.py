"""From the database to a snapshot."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import fields
from datetime import UTC, datetime, timedelta
from typing import Any

from django.conf import settings
from django.db.models import F, QuerySet, Sum

from modelyard.accounts.models import User
from modelyard.cluster.kinds import kind_named
from modelyard.cluster.models import Attempt, Gpu, GpuQuota, LedgerEntry, Node, State, TeamLimits, Workload
from modelyard.cluster.scheduler.views import (
    CPUS_TO_A_GPU,
    NEVER,
    WHOLE,
    Ask,
    AttemptView,
    Holding,
    Limits,
    NodeView,
    Quota,
    Seat,
    Size,
    Snapshot,
    TeamView,
    Usage,
    Work,
)
from modelyard.cluster.services import ledger
from modelyard.teams.models import Team

Told = tuple[str, int | None, datetime | None]
"""A waiting workload's reason, place and estimated start."""

_ASK = ("team", "owner", "preemptible", "waiver", *Size._fields)
_WORK = ("pk", "priority", "time_limit", "kind", "senior_since", "reclaimed_at", "shrink_to", "shrink_at", *_ASK)
_HALF_LIVES_REMEMBERED = 8


def snapshot(now: datetime, expire_nothing_before: datetime = NEVER) -> tuple[Snapshot, dict[str, Told]]:
    """Also gives what each waiting workload was last told."""
    waiting = Workload.objects.filter(state=State.QUEUED).exclude(retry_at__gt=now).order_by("created_at", "pk")
    rows = list(waiting.values_list(*_WORK, "reason", "place", "estimated_start"))
    # The queue comes first and nodes and teams last, so that whatever a row names is among those read after it.
    holdings, attempts = _held()
    started = {holding.work.id for holding in holdings}
    queue = [work for work in _works(rows) if work.id not in started]
    usage = Usage(ledger.gpu_hours_this_month(now), _decayed_hours(now)) if queue else Usage()
    deactivated = set(User.objects.filter(is_active=False).values_list("pk", flat=True)) if queue else set()
    periods = (settings.GRACE, settings.PATIENCE, expire_nothing_before)
    taken = Snapshot(nodes(), teams(), holdings, queue, usage, attempts, *periods, deactivated)
    return taken, {row[0]: row[len(_WORK) :] for row in rows}


def allocations(now: datetime) -> Snapshot:
    """Without the queue: enough to check a placement."""
    holdings, _ = _held()
    return Snapshot(
        nodes(), teams(), holdings, usage=Usage(ledger.gpu_hours_this_month(now)), patience=settings.PATIENCE
    )


def works(workloads: QuerySet[Workload]) -> list[Work]:
    return _works(workloads.values_list(*_WORK))


def ask_of(workload: Workload) -> Ask:
    size = Size(*(getattr(workload, name) for name in Size._fields))
    return Ask(workload.team_id, workload.owner_id, size, workload.preemptible, workload.waiver)


def nodes() -> list[NodeView]:
    models = defaultdict(list)
    for node, model in Gpu.objects.order_by("index").values_list("node", "model"):
        models[node].append(model)
    names = [field.name for field in fields(NodeView) if field.name != "gpus"]
    return [NodeView(gpus=models[row["id"]], **row) for row in Node.objects.values(*names)]


def teams() -> dict[str, TeamView]:
    quotas: dict[str, dict[str, Quota]] = defaultdict(dict)
    for row in GpuQuota.objects.all():
        borrow = None if row.borrow_quarters is None else row.borrow_quarters // WHOLE
        quotas[row.team_id][row.gpu_model] = Quota(row.guaranteed_quarters // WHOLE, borrow, row.monthly_hours)
    names = [field.name for field in fields(Limits)]
    limits = {team: Limits(*values) for team, *values in TeamLimits.objects.values_list("team", *names)}
    return {
        id: TeamView(id, name, is_default, quotas[id], limits.get(id, Limits()))
        for id, name, is_default in Team.objects.values_list("pk", "name", "is_default")
    }


def _works(rows: Iterable[Sequence[Any]]) -> list[Work]:
    """Each row begins with the columns of `_WORK`."""
    serving = {name for name in settings.WORKLOAD_KINDS if kind_named(name).serves}
    asks: dict[Sequence[Any], Ask] = {}
    found = []
    for row in rows:
        columns = row[8 : len(_WORK)]
        if (ask := asks.get(columns)) is None:
            ask = asks[columns] = Ask(columns[0], columns[1], Size(*columns[4:]), *columns[2:4])
        found.append(Work(row[0], ask, row[1], row[2], row[3] in serving, *row[4:8]))
    return found


def _held() -> tuple[list[Holding], list[AttemptView]]:
    columns = [f"workload__{name}" for name in (*_WORK, "cancel_requested", "borrowing")]
    live = Attempt.objects.filter(ended_at=None).order_by("workload", "rank")
    rows = list(
        live.values_list(
            *columns,
            *("number", "workers", "gpu_indices", "ahead_of", "stop_by", "created_at", "running_at"),
            *("pk", "node", "claimed_at", "nudged_at", "lease_expires_at"),
        )
    )
    holdings: dict[str, Holding] = {}
    attempts = []
    for work, row in zip(_works(rows), rows, strict=True):
        cancelled, borrowing, number, workers, indices, ahead_of, stop_by, created_at, running_at = row[len(_WORK) : -5]
        id, node, claimed_at, nudged_at, lease = row[-5:]
        attempts.append(AttemptView(id, node, claimed_at is not None, nudged_at, lease))
        seats = [*holdings[work.id].seats] if work.id in holdings else []
        seats.append(Seat(node, tuple(indices)))
        leaving_by = created_at if cancelled else stop_by
        sized = work.with_workers(workers)
        holdings[work.id] = Holding(sized, seats, running_at or created_at, number, leaving_by, ahead_of, borrowing)
    return list(holdings.values()), attempts


def _decayed_hours(now: datetime) -> dict[tuple[str, str], float]:
    today, half_life = now.astimezone(UTC).date(), settings.USAGE_HALF_LIFE
    recent = LedgerEntry.objects.filter(day__gte=today - min(_HALF_LIVES_REMEMBERED * half_life, timedelta(days=366)))
    seconds = Sum(F("gpu_seconds") + F("cpu_seconds") / CPUS_TO_A_GPU)
    hours: dict[tuple[str, str], float] = defaultdict(float)
    for team, user, day, total in recent.values_list("team", "user", "day").annotate(total=seconds):
        hours[team, user] += total / 3600 * 0.5 ** (max(today - day, timedelta()) / half_life)
    return hours
