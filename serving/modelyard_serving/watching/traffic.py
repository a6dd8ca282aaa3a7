"""Each version's traffic over time, kept at a few resolutions, of which the coarser last longer."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from modelyard_serving.endpoints.models import Endpoint
from modelyard_serving.watching.models import Period
from modelyard_serving.watching.tally import Tally

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
ALL_TIME = 0
# By the seconds of a period.
KEPT_FOR = {10: timedelta(hours=2), 300: timedelta(days=2), 3600: timedelta(days=31)}

Span = Literal["15m", "1h", "6h", "24h", "7d", "30d"]
# The seconds of each point, and how many there are.
_STEPS: dict[Span, tuple[int, int]] = {
    "15m": (10, 90),
    "1h": (30, 120),
    "6h": (300, 72),
    "24h": (900, 96),
    "7d": (3600, 168),
    "30d": (21600, 120),
}
# The gateway reports this often. A chart ends with the last report that should have come, or its rate would dip there.
_REPORT_SECONDS = 5
_ON_ITS_WAY = timedelta(seconds=1)


def add(endpoint: Endpoint, version: int, shadow: bool, at: datetime, tally: Tally) -> None:
    """The caller holds the endpoint's lock."""
    for seconds in (ALL_TIME, *KEPT_FOR):
        period, _ = endpoint.periods.get_or_create(
            version=version, shadow=shadow, seconds=seconds, start=_floor(at, seconds) if seconds else EPOCH
        )
        period.tally = Tally.sum([Tally.model_validate(period.tally), tally]).model_dump(mode="json")
        period.save(update_fields=["tally"])


def prune(now: datetime) -> None:
    for seconds, kept_for in KEPT_FOR.items():
        Period.objects.filter(seconds=seconds, start__lt=now - kept_for).delete()


def history(endpoint: Endpoint, span: Span, now: datetime) -> dict[str, Any]:
    """A `TrafficOut`."""
    step, points = _STEPS[span]
    newest_report = _floor(now - _ON_ITS_WAY, _REPORT_SECONDS) - timedelta(seconds=_REPORT_SECONDS)
    since = _floor(newest_report, step) - timedelta(seconds=step * (points - 1))
    stored = max(seconds for seconds in KEPT_FOR if step % seconds == 0)
    found: dict[tuple[int, bool], dict[int, list[Tally]]] = defaultdict(lambda: defaultdict(list))
    for period in endpoint.periods.filter(seconds=stored, start__gte=since, start__lte=newest_report):
        place = int((period.start - since).total_seconds()) // step
        found[period.version, period.shadow][place].append(Tally.model_validate(period.tally))
    times = [since + timedelta(seconds=step * place) for place in range(points)]
    lengths = [*[step] * (points - 1), (newest_report - times[-1]).total_seconds() + _REPORT_SECONDS]
    versions = []
    for (version, shadow), places in sorted(found.items()):
        tallies = [Tally.sum(places.get(place, [])) for place in range(points)]
        total = Tally.sum(tallies)
        versions.append(
            {
                "version": version,
                "shadow": shadow,
                "total": _figures(total, sum(lengths)),
                "points": [_figures(tally, seconds) for tally, seconds in zip(tallies, lengths, strict=True)],
                "statuses": [{"status": status, "requests": n} for status, n in sorted(total.statuses.items())],
                "batches": [{"up_to_rows": 2**size, "batches": n} for size, n in sorted(total.batches.items())],
            }
        )
    return {"step_seconds": step, "times": times, "versions": versions}


def _figures(tally: Tally, seconds: float) -> dict[str, Any]:
    latencies = {f"p{percent}_ms": tally.latency(percent / 100) for percent in (50, 95, 99)}
    return {
        "requests": tally.requests(),
        "rate": tally.requests() / seconds,
        "refused": tally.requests(400, 500),
        "failed": tally.requests(500),
        **{name: None if value is None else value * 1000 for name, value in latencies.items()},
        "rows": tally.rows,
        "batch_size": tally.batch_size,
    }


def _floor(time: datetime, seconds: int) -> datetime:
    return time - (time - EPOCH) % timedelta(seconds=seconds)
