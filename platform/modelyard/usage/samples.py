"""Storing observations. Each is added to its minute, ten minutes, hour and day, and the finer ones are soon deleted."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from django.conf import settings
from django.db import transaction
from django.db.models import Q

from modelyard.usage.models import Clock, Interval, Sample
from modelyard.usage.observation import Amounts, Key, Observation, observe

MINUTE, TEN_MINUTES, HOUR, DAY = 60, 600, 3600, 86_400

KEPT = {
    MINUTE: timedelta(hours=2),
    TEN_MINUTES: timedelta(days=2),
    HOUR: timedelta(days=35),
    DAY: timedelta(days=5 * 366),
}

# One observation says little about a longer silence than this many periods, which is therefore left as a gap.
_LONGEST_SILENCE = 4


class Stretch(NamedTuple):
    """A time throughout which the cluster is taken to have been as it was seen."""

    since: datetime
    until: datetime
    seen: Observation


def take(now: datetime) -> bool:
    """Records the time since the last sample. Gives False if that is too short, or another process was quicker."""
    last = Clock.objects.get_or_create(pk=1, defaults={"sampled_until": now})[0].sampled_until
    if now - last < settings.SAMPLE_PERIOD / 2:
        return False
    since = last if now - last <= _LONGEST_SILENCE * settings.SAMPLE_PERIOD else now - settings.SAMPLE_PERIOD
    seen = observe(now)
    with transaction.atomic():
        # Of two schedulers, only one UPDATE matches. Its row lock also keeps the sums below to one writer.
        if not Clock.objects.filter(pk=1, sampled_until=last).update(sampled_until=now):
            return False
        add([Stretch(since, now, seen)], now)
        prune(now)
    return True


def add(stretches: Iterable[Stretch], now: datetime) -> None:
    observed: dict[tuple[int, datetime], float] = defaultdict(float)
    sums: dict[tuple[int, datetime, Key], Amounts] = defaultdict(Amounts)
    for since, until, seen in stretches:
        for length, kept in KEPT.items():
            for start, seconds in _pieces(max(since, start_of(now - kept, length)), until, length):
                observed[length, start] += seconds
                for key, amounts in seen.items():
                    total = sums[length, start, key]
                    total.capacity += amounts.capacity * seconds
                    total.allocated += amounts.allocated * seconds
                    total.add_use(amounts.used, seconds)
    if observed:
        _add_sums(_add_intervals(observed), sums)


def prune(now: datetime) -> None:
    old = Q()
    for length, kept in KEPT.items():
        old |= Q(length=length, start__lt=start_of(now - kept, length))
    Interval.objects.filter(old).delete()


def start_of(moment: datetime, length: int) -> datetime:
    """Of the interval that holds this moment. Days are those of UTC, like the ledger's."""
    return datetime.fromtimestamp(moment.timestamp() // length * length, UTC)


def _pieces(since: datetime, until: datetime, length: int) -> Iterator[tuple[datetime, float]]:
    while since < until:
        start = start_of(since, length)
        end = min(until, start + timedelta(seconds=length))
        yield start, (end - since).total_seconds()
        since = end


def _add_intervals(observed: dict[tuple[int, datetime], float]) -> dict[tuple[int, datetime], int]:
    recent = Q()
    for length in {length for length, _ in observed}:
        recent |= Q(length=length, start__gte=min(start for its_length, start in observed if its_length == length))
    before = {(row.length, row.start): row.observed for row in Interval.objects.filter(recent)}
    rows = [
        Interval(length=length, start=start, observed=before.get((length, start), 0) + seconds)
        for (length, start), seconds in observed.items()
    ]
    Interval.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["length", "start"], update_fields=["observed"]
    )
    return {(row.length, row.start): row.pk for row in rows}


def _add_sums(ids: dict[tuple[int, datetime], int], sums: dict[tuple[int, datetime, Key], Amounts]) -> None:
    stored = {
        (row.interval_id, Key(row.resource, row.gpu_model, row.team_id)): row
        for row in Sample.objects.filter(interval__in=ids.values())
    }
    rows = []
    for (length, start, key), total in sums.items():
        row = stored.get((ids[length, start], key)) or Sample(interval_id=ids[length, start], **key._asdict())
        total.add_use(row.used)
        row.capacity, row.allocated, row.used = (
            row.capacity + total.capacity,
            row.allocated + total.allocated,
            total.used,
        )
        rows.append(row)
    Sample.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["id"], update_fields=["capacity", "allocated", "used"]
    )
