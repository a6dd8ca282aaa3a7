"""Times as trackers write them: whole milliseconds since 1970."""

from datetime import UTC, datetime, timedelta

from modelyard.core.errors import Invalid

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MS = timedelta(milliseconds=1)


def ms(moment: datetime) -> int:
    return (moment - _EPOCH) // _MS


EARLIEST, LATEST = ms(datetime(1000, 1, 1, tzinfo=UTC)), ms(datetime(9000, 1, 1, tzinfo=UTC))


def at(milliseconds: int) -> datetime:
    if not EARLIEST <= milliseconds <= LATEST:
        raise Invalid(f"{milliseconds} is no time in milliseconds since 1970.")
    return _EPOCH + milliseconds * _MS
