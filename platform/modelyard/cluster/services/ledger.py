"""Charges each attempt for what it holds, from its creation to its end: exactly once, and split by day in UTC."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time, timedelta

from django.db import connection, transaction
from django.db.models import Sum

from modelyard.cluster.models import WHOLE, Attempt, LedgerEntry

_KEY = ("day", "team_id", "user_id", "kind", "gpu_model")
_AMOUNTS = ("gpu_seconds", "cpu_seconds", "memory_gb_seconds")
# The ORM's upsert can only replace a value, and a query for each entry would hold up a large cluster's pass.
_ADD = (
    f"INSERT INTO cluster_ledgerentry AS entry ({', '.join(_KEY + _AMOUNTS)}) VALUES (%s, %s, %s, %s, %s, %s, %s, %s) "
    f"ON CONFLICT ({', '.join(_KEY)}) DO UPDATE SET "
    + ", ".join(f"{name} = entry.{name} + excluded.{name}" for name in _AMOUNTS)
)
_READ = ("team", "owner", "kind", "gpus", "gpu_quarters", "millicpus", "memory_mb")


@transaction.atomic
def charge(attempts: Iterable[Attempt], now: datetime) -> None:
    """Brings these attempts' charges up to `now`, or to their end. The caller has locked them and their workloads."""
    totals: dict[tuple[date, str, str, str, str], list[float]] = defaultdict(lambda: [0.0] * len(_AMOUNTS))
    charged: dict[datetime, list[str]] = defaultdict(list)
    for attempt in attempts:
        workload, since, until = attempt.workload, attempt.charged_until or attempt.created_at, attempt.ended_at or now
        if until <= since:
            continue
        held = (workload.gpus * workload.gpu_quarters / WHOLE, workload.millicpus / 1000, workload.memory_mb / 1024)
        for day, seconds in _by_day(since, until):
            total = totals[day, workload.team_id, workload.owner_id, workload.kind, attempt.gpu_model]
            total[:] = (before + amount * seconds for before, amount in zip(total, held, strict=True))
        attempt.charged_until = until
        charged[until].append(attempt.pk)
    for until, ids in charged.items():
        Attempt.objects.filter(pk__in=ids).update(charged_until=until)
    # In one order, so that two transactions cannot each hold an entry that the other wants.
    rows = [(connection.ops.adapt_datefield_value(day), *key, *total) for (day, *key), total in sorted(totals.items())]
    with connection.cursor() as cursor:
        cursor.executemany(_ADD, rows)


@transaction.atomic
def charge_live(now: datetime) -> None:
    """An attempt that is being written just now is passed over, and the next charge covers its time."""
    live = Attempt.objects.filter(ended_at=None).select_related("workload")
    live = live.only("created_at", "charged_until", "ended_at", "gpu_model", *(f"workload__{name}" for name in _READ))
    charge(live.select_for_update(skip_locked=True, no_key=True), now)


def gpu_hours_this_month(now: datetime) -> dict[tuple[str, str], float]:
    """By team and GPU model."""
    entries = LedgerEntry.objects.filter(day__gte=now.astimezone(UTC).date().replace(day=1)).exclude(gpu_model="")
    totals = entries.values_list("team", "gpu_model").annotate(seconds=Sum("gpu_seconds"))
    return {(team, model): seconds / 3600 for team, model, seconds in totals}


def _by_day(since: datetime, until: datetime) -> Iterator[tuple[date, float]]:
    while since < until:
        day = since.astimezone(UTC).date()
        end = min(until, datetime.combine(day + timedelta(days=1), time(), UTC))
        yield day, (end - since).total_seconds()
        since = end
