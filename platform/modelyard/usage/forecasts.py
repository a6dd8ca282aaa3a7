"""Where each team's GPU-hours will stand when the month ends, if it goes on as in the last week."""

from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta

from django.db.models import Min, Q, QuerySet, Sum

from modelyard.cluster.models import GpuQuota, LedgerEntry
from modelyard.teams.models import Team
from modelyard.usage.schemas import Forecast, ForecastsOut

_DAY = timedelta(days=1)
# A whole week, so that a weekend weighs the same whenever the forecast is made.
_WINDOW = 7 * _DAY


def forecasts(teams: QuerySet[Team], now: datetime) -> ForecastsOut:
    today = now.astimezone(UTC).date()
    first = today.replace(day=1)
    following = (first + 31 * _DAY).replace(day=1)
    days_left = (_midnight(following) - now) / _DAY
    recent = today - _WINDOW

    used: dict[tuple[str, str], float] = defaultdict(float)
    rates: dict[tuple[str, str], float] = defaultdict(float)
    entries = LedgerEntry.objects.filter(team__in=teams, day__range=(first - _WINDOW, today), gpu_seconds__gt=0)
    for team, model, began, this_month, lately in entries.values_list("team", "gpu_model").annotate(
        began=Min("day"),
        this_month=Sum("gpu_seconds", filter=Q(day__gte=first), default=0),
        lately=Sum("gpu_seconds", filter=Q(day__gte=recent), default=0),
    ):
        if this_month or lately:
            used[team, model] = this_month / 3600
            # A team that has just begun is judged by the days since, but a first hour is not taken for every hour.
            rates[team, model] = lately / 3600 / max(1, (now - _midnight(max(began, recent))) / _DAY)

    budgets = {
        (team, model): hours
        for team, model, hours in GpuQuota.objects.filter(team__in=teams).values_list(
            "team", "gpu_model", "monthly_hours"
        )
    }
    names = dict(teams.values_list("pk", "name"))
    items = []
    for key in sorted(used.keys() | budgets.keys(), key=lambda key: (names.get(key[0], ""), key[1])):
        budget, expected = budgets.get(key), used[key] + rates[key] * days_left
        runs_out = None
        if budget is not None and used[key] < budget < expected:
            runs_out = (now + (budget - used[key]) / rates[key] * _DAY).astimezone(UTC).date()
        items.append(
            Forecast(
                team_id=key[0],
                team=names.get(key[0], ""),
                gpu_model=key[1],
                used_hours=used[key],
                budget_hours=budget,
                daily_hours=rates[key],
                forecast_hours=expected,
                runs_out_on=runs_out,
            )
        )
    return ForecastsOut(since=first, until=following - _DAY, items=items)


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)
