"""Reading the samples back as series of means, in which a time that nobody observed is null."""

from datetime import datetime, timedelta

from django.db.models import QuerySet, Sum

from modelyard.teams.models import Team
from modelyard.usage import samples
from modelyard.usage.models import Interval, Sample
from modelyard.usage.schemas import HistoryOut, HistoryQuery, TeamSeries

# The length of a span's intervals, and their number.
_SPANS = {
    "hour": (samples.MINUTE, 60),
    "day": (samples.TEN_MINUTES, 144),
    "week": (samples.HOUR, 7 * 24),
    "month": (samples.HOUR, 30 * 24),
    "year": (samples.DAY, 365),
}


def history(query: HistoryQuery, teams: QuerySet[Team], now: datetime, *, with_capacity: bool) -> HistoryOut:
    length, count = _SPANS[query.span]
    last = samples.start_of(now, length)
    times = [last - timedelta(seconds=length * back) for back in reversed(range(count))]
    within = Interval.objects.filter(length=length, start__range=(times[0], last))
    places = {time: place for place, time in enumerate(times)}
    intervals = {id: (places[start], seconds) for id, start, seconds in within.values_list("pk", "start", "observed")}
    zeros: list[float | None] = [None] * count
    for place, _ in intervals.values():
        zeros[place] = 0

    rows = Sample.objects.filter(interval__in=within, resource=query.resource)
    if query.gpu_model and query.resource == "gpu":
        rows = rows.filter(gpu_model=query.gpu_model)
    names = dict(teams.values_list("pk", "name"))
    capacity, used = zeros.copy(), zeros.copy()
    allocated: dict[str, list[float | None]] = {}
    unmeasured, measured = set(), set()
    totals = {"capacity": 0.0, "allocated": 0.0, "used": 0.0}
    for id, team, offered, held, busy in rows.values_list("interval", "team").annotate(
        Sum("capacity"), Sum("allocated"), Sum("used")
    ):
        if id not in intervals:  # It began between the two queries.
            continue
        place, seconds = intervals[id]
        if team is None:
            capacity[place] = round(offered / seconds, 4)
            totals["capacity"] += offered
        elif team in names:
            allocated.setdefault(team, zeros.copy())[place] = round(held / seconds, 4)
            totals["allocated"] += held
            if busy is None:
                unmeasured.add(place)
            else:
                measured.add(place)
                used[place] = round((used[place] or 0) + busy / seconds, 4)
                totals["used"] += busy
    for place in unmeasured - measured:
        used[place] = None

    return HistoryOut(
        step=length,
        times=times,
        until=now,
        observed=[zero is not None for zero in zeros],
        capacity=capacity if with_capacity else None,
        teams=[TeamSeries(id=id, name=name, allocated=allocated[id]) for id, name in names.items() if id in allocated],
        used=used,
        capacity_hours=totals["capacity"] / 3600 if with_capacity else None,
        allocated_hours=totals["allocated"] / 3600,
        used_hours=totals["used"] / 3600 if measured or not unmeasured else None,
    )
