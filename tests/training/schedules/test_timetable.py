"""The expected times are worked out from the zones' published changes of 2025."""

from datetime import datetime
from itertools import islice

import pytest

from modelyard.core.errors import Invalid
from modelyard_training.schedules.timetable import Timetable


@pytest.mark.parametrize(
    ("cron", "zone", "after", "expected"),
    [
        # New York skips 02:00 to 03:00 on 9 March, and repeats 01:00 to 02:00 on 2 November.
        ("0 6 * * *", "America/New_York", "03-08T00:00", ["03-08T11:00", "03-09T10:00"]),
        ("30 2 * * *", "America/New_York", "03-08T12:00", ["03-09T07:00", "03-10T06:30"]),
        ("0,30 2,3 * * *", "America/New_York", "03-09T00:00", ["03-09T07:00", "03-09T07:30", "03-10T06:00"]),
        ("30 1 * * *", "America/New_York", "11-02T00:00", ["11-02T05:30", "11-03T06:30"]),
        ("30 1 * * *", "America/New_York", "11-02T06:10", ["11-03T06:30"]),
        ("30 * * * *", "America/New_York", "11-02T05:00", ["11-02T05:30", "11-02T06:30", "11-02T07:30"]),
        ("30 * * * *", "America/New_York", "03-09T06:00", ["03-09T06:30", "03-09T07:30"]),
        # Santiago has no midnight on 7 September.
        ("@daily", "America/Santiago", "09-06T12:00", ["09-07T04:00", "09-08T03:00"]),
        ("0 9 L * *", "Asia/Kathmandu", "02-01T00:00", ["02-28T03:15", "03-31T03:15"]),
    ],
)
def test_times_follow_the_zones_clock(cron, zone, after, expected):
    times = Timetable(cron, zone).after(datetime.fromisoformat(f"2025-{after}Z"))
    assert [f"{time:%m-%dT%H:%M}" for time in islice(times, len(expected))] == expected


@pytest.mark.parametrize(
    ("cron", "zone", "complaint"),
    [
        ("* * * * * *", "UTC", "five fields"),
        ("", "UTC", "five fields"),
        ("61 * * * *", "UTC", "bad minute"),
        ("*/0 * * * *", "UTC", "bad minute"),
        ("² * * * *", "UTC", "not a cron expression"),
        ("0 0 30 2 *", "UTC", "bad day-of-month"),
        ("0 0 */20 * MON#2", "UTC", "never due"),
        ("@daily", "Europe/Olso", 'Did you mean "Europe/Oslo"'),
        ("@daily", "../../etc/passwd", "no time zone"),
    ],
)
def test_a_bad_expression_or_zone_is_named(cron, zone, complaint):
    with pytest.raises(Invalid, match=complaint):
        Timetable(cron, zone)
