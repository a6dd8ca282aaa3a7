"""Where each team's GPU-hours will stand when the month ends, if it goes on as in the last week."""

from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta

from django.db.models import QuerySet, Sum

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

    held: dict[tuple[str, str], dict[date, float]] = defaultdict(dict)
    entries = LedgerEntry.objects.filter(team__in=teams, day__range=(first - _WINDOW, today), gpu_seconds__gt=0)
    for team, model, day, seconds in entries.values_list("team", "gpu_model", "day").annotate(Sum("gpu_seconds")):
        held[team, model][day] = seconds / 3600
    quotas = GpuQuota.objects.filter(team__in=teams).values_list("team", "gpu_model", "monthly_hours")
    budgets = {(team, model): hours for team, model, hours in quotas}
    names = dict(teams.values_list("pk", "name"))

    items = []
    for team, model in held.keys() | budgets.keys():
        by_day = [held[team, model].get(first + offset * _DAY, 0) for offset in range(today.day)]
        used, rate, budget = sum(by_day), _daily_rate(held[team, model], now), budgets.get((team, model))
        expected, runs_out = used + rate * days_left, None
        if budget is not None and used < budget < expected:
            runs_out = (now + (budget - used) / rate * _DAY).astimezone(UTC).date()
        if team in names and (expected or (team, model) in budgets):
            items.append(
                Forecast(
                    team_id=team,
                    team=names[team],
                    gpu_model=model,
                    used_hours=used,
                    by_day=by_day,
                    budget_hours=budget,
                    daily_hours=rate,
                    forecast_hours=expected,
                    runs_out_on=runs_out,
                )
            )
    items.sort(key=lambda item: (item.team, item.gpu_model))
    days = (following - first).days
    return ForecastsOut(since=first, until=following - _DAY, days=days, days_elapsed=days - days_left, items=items)


def _daily_rate(held: dict[date, float], now: datetime) -> float:
    """A team that has just begun is judged by the days since, but its first hour is not taken for every hour."""
    recent = now.astimezone(UTC).date() - _WINDOW
    since = max(recent, min(held, default=recent))
    return sum(hours for day, hours in held.items() if day >= since) / max(1, (now - _midnight(since)) / _DAY)


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)
