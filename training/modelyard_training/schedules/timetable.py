"""When a cron expression is due in a time zone."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from modelyard.core.errors import Invalid
from modelyard.tables.wording import quote, suggest

_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}
_FORM = 'It has five fields: minute, hour, day of the month, month and day of the week, as in "30 6 * * MON-FRI".'


class Timetable:
    def __init__(self, cron: str, time_zone: str) -> None:
        if time_zone not in _zones():
            hint = suggest(time_zone, _zones()) or ' Give a name such as "Europe/Oslo" or "UTC".'
            raise Invalid(f"There is no time zone {quote(time_zone)}.{hint}")
        self.zone = ZoneInfo(time_zone)
        self._expression = _SHORTHANDS.get(cron.strip().lower(), cron)
        if len(self._expression.split()) != 5 or not cron.isascii():
            raise Invalid(f"{quote(cron)} is not a cron expression. {_FORM}")
        try:
            first = next(self.after(datetime.now(UTC)), None)
        except CronSimError as error:
            raise Invalid(f"{quote(cron)} is not a cron expression: {str(error).lower()}. {_FORM}") from None
        if first is None:
            raise Invalid(f"{quote(cron)} is never due.")

    def after(self, moment: datetime) -> Iterator[datetime]:
        """The due times after `moment`, in UTC: Python compares two times of one zone by their clock faces."""
        last = moment.astimezone(UTC)
        for local in CronSim(self._expression, moment.astimezone(self.zone)):
            # From within an hour that is repeated, cronsim can answer with a time in its first pass.
            if (due := local.astimezone(UTC)) > last:
                yield (last := due)

    def explain(self) -> str:
        return str(CronSim(self._expression, datetime.now(UTC)).explain())

    def spell(self, moment: datetime) -> str:
        return f"{moment.astimezone(self.zone):%Y-%m-%d %H:%M}"


@cache
def _zones() -> frozenset[str]:
    """Without the machine's own, which differs from one to the next."""
    return frozenset(available_timezones() - {"localtime", "Factory"})
