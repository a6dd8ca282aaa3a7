"""Tells workloads where they stand, without rewriting a long queue each time its head moves."""

import json
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta

from django.db import connection, transaction

from modelyard.cluster.models import State, Workload
from modelyard.cluster.scheduler.plan import Plan
from modelyard.cluster.scheduler.reading import Told
from modelyard.cluster.scheduler.views import Snapshot
from modelyard.cluster.services import doorbell

EXACT = 200
"""This many at the head of the queue are always up to date."""

NEWCOMERS_PER_PASS = 2000
"""Behind them, work that has not been told anything yet. If there is more, another pass follows at once."""

OTHERS_PER_PASS = 500
_PLACE_TOLERANCE = 0.02
_ESTIMATE_TOLERANCE = timedelta(seconds=5)
_ROWS_PER_STATEMENT = 1000
# Rows travel as one JSON text, since binding and parsing thousands of parameters costs more than the update.
_NEWS = {
    "postgresql": (
        "SELECT value ->> 0 AS id, value ->> 1 AS reason, CAST(value ->> 2 AS integer) AS place, "
        "CAST(value ->> 3 AS timestamptz) AS start FROM jsonb_array_elements(%s)"
    ),
    "sqlite": (
        "SELECT json_extract(value, '$[0]') AS id, json_extract(value, '$[1]') AS reason, "
        "json_extract(value, '$[2]') AS place, json_extract(value, '$[3]') AS start FROM json_each(%s)"
    ),
}


class Bulletin:
    def __init__(self) -> None:
        self._resume_at = 0  # The rest of the queue is gone through in turns.

    def post(self, snapshot: Snapshot, plan: Plan, told: Mapping[str, Told], now: datetime) -> None:
        due: dict[str, Told] = {}
        newcomers: list[tuple[str, Told]] = []
        can_wait: list[tuple[int, str, Told]] = []
        for place, (id, reason) in enumerate(plan.waiting.items(), 1):
            old_reason, old_place, old_estimate = told[id]
            news = (reason, place, plan.estimates.get(id))
            changed = reason != old_reason or not _about_the_same(news[2], old_estimate)
            if place <= EXACT and (changed or place != old_place):
                due[id] = news
            elif old_place is None:
                newcomers.append((id, news))
            elif changed or abs(place - old_place) > _PLACE_TOLERANCE * place or (old_place <= EXACT < place):
                can_wait.append((place, id, news))
        turn = sorted(can_wait, key=lambda row: row[0] <= self._resume_at)[:OTHERS_PER_PASS]
        self._resume_at = turn[-1][0] if turn else 0
        _tell(due | dict(newcomers[:NEWCOMERS_PER_PASS]) | {id: news for _, id, news in turn})
        if len(newcomers) > NEWCOMERS_PER_PASS:
            doorbell.ring()

        seniors = {work.id for work in snapshot.queue if work.senior_since}
        reclaimers = {work.id for work in snapshot.queue if work.reclaimed_at}
        borrowers = {holding.work.id for holding in snapshot.holdings if holding.borrowing and not holding.leaving_by}
        _set(plan.seniors - seniors, [State.QUEUED], senior_since=now)
        _set(seniors - plan.seniors - plan.promised.keys(), [State.QUEUED], senior_since=None)
        _set(reclaimers - plan.promised.keys(), [State.QUEUED], reclaimed_at=None)
        for id in plan.promised.keys() - reclaimers - {reclaim.workload_id for reclaim in plan.reclaims}:
            _set([id], [State.QUEUED], reclaimed_at=plan.promised[id])
        _set(plan.borrowing - borrowers, [State.STARTING, State.RUNNING], borrowing=True)
        stopped = {stop.workload_id for stop in plan.all_stops}
        _set(borrowers - plan.borrowing - stopped, [State.STARTING, State.RUNNING], borrowing=False)


def _about_the_same(new: datetime | None, old: datetime | None) -> bool:
    return new == old if new is None or old is None else abs(new - old) <= _ESTIMATE_TOLERANCE


def _unlocked(ids: Collection[str], states: Sequence[State]) -> list[str]:
    """Locks those that nobody else has, so that this never waits and cannot deadlock. The next pass mends the rest."""
    rows = Workload.objects.filter(pk__in=ids).order_by().select_for_update(skip_locked=True, no_key=True)
    # The state is tested here: in the query, it would lead SQLite to go through the whole queue.
    return [id for id, state in rows.values_list("pk", "state") if state in states]


def _set(ids: Collection[str], states: Sequence[State], **values: object) -> None:
    if ids:
        with transaction.atomic():
            Workload.objects.filter(pk__in=_unlocked(ids, states)).update(**values)


def _tell(news: Mapping[str, Told]) -> None:
    """In SQL, since `bulk_update` builds a CASE for each column, and takes seconds over a long queue."""
    ids, adapt = list(news), connection.ops.adapt_datetimefield_value
    for first in range(0, len(ids), _ROWS_PER_STATEMENT):
        with transaction.atomic(), connection.cursor() as cursor:
            if batch := _unlocked(ids[first : first + _ROWS_PER_STATEMENT], [State.QUEUED]):
                rows = [(id, *news[id][:2], adapt(news[id][2])) for id in batch]
                cursor.execute(
                    "UPDATE cluster_workload "
                    "SET reason = news.reason, place = news.place, estimated_start = news.start "
                    f"FROM ({_NEWS[connection.vendor]}) AS news WHERE cluster_workload.id = news.id",
                    [json.dumps(rows, default=str)],
                )
