"""The ways of writing a date or a time. Like a number's, they depend on where the digits stand, not on their values."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from modelyard.tables.numerals import ASCII_FORMS
from modelyard.tables.schema import Notation
from modelyard.tables.serials import serial_moment
from modelyard.tables.values import Ambiguous, is_missing_quantity

# A year of two digits is taken to lie in the hundred that start here.
CENTURY_START = 1950
PARTS = ("year", "month", "day", "hour", "minute", "second", "fraction", "zone_hours", "zone_minutes")

_LONGEST = 80
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? )?"
_NAME = r"(?P<name>[^\W\d_]{3,10})\.?"
_DAY = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th|er)?"
_YEAR = r"(?P<year>[0-9]{4}|[0-9]{2})"
_TIME = (
    r"(?:(?:[\sT,_:]+|,? at |(?<=日))(?:(?P<early>[上下]午|午[前後]|오[전후])\s?)?"
    r"(?P<hour>[0-9]{1,2})(?:[:时時]|\.(?=[0-9]{2}\.[0-9]{2}))(?P<minute>[0-9]{2})分?"
    r"(?:(?::|(?<=\.[0-9]{2})\.)?(?P<second>[0-9]{2})秒?(?:[.,](?P<fraction>[0-9]{1,6})[0-9]*)?)?"
    r"(?:\s?(?P<half>[ap])\.?m\.?)?"
    r"(?: ?(?:Z|UTC|GMT))?(?: ?(?P<zone>[+-])(?P<zone_hours>[0-9]{2})(?::?(?P<zone_minutes>[0-9]{2}))?"
    r"(?: \([^\d()]+\))?)?)?"
)
_DATES = [
    r"(?P<year>[0-9]{4})[-/.年년] ?(?P<month>[0-9]{1,2})[-/.月월] ?(?P<day>[0-9]{1,2})[日일.]?",
    r"(?P<day>[0-9]{1,2})(?P<mark>[-/]|\. ?)(?P<month>[0-9]{1,2})(?P=mark)(?P<year>[0-9]{4})",
    r"(?P<day>[0-9]{1,2})(?P<mark>/)(?P<month>[0-9]{1,2})/(?P<year>[0-9]{2})",
    # Without its zeros, 1.2.24 is a version.
    r"(?P<day>[0-9]{2})(?P<mark>[-.])(?P<month>[0-9]{2})(?P=mark)(?P<year>[0-9]{2})",
    rf"{_DAY}\.?(?:[-/ ]| de | of )?{_NAME}(?:[-/ ,]*| de ){_YEAR}",
    rf"{_NAME}[-/ ]+{_DAY}[-/ ,]+{_YEAR}",
    rf"{_NAME} +{_DAY}{_TIME} (?P<year>[0-9]{{4}})",
    rf"(?P<year>[0-9]{{4}})[-/ ]{_NAME}[-/ ]{_DAY}",
    r"(?P<year>[0-9]{4})(?P<month>[0-9]{2})(?P<day>[0-9]{2})"
    r"(?:T(?P<hour>[0-9]{2})(?P<minute>[0-9]{2})(?P<second>[0-9]{2})Z?)?",
]
_PATTERNS = [re.compile(_WEEKDAY + date + _TIME * ("hour" not in date), re.IGNORECASE) for date in _DATES]
# English, German, French, Spanish, Portuguese, Italian and Dutch.
_MONTH_NAMES = [
    "january januar janvier enero janeiro gennaio januari",
    "february februar février febrero fevereiro febbraio februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maio maggio mei",
    "june juni juin junio junho giugno",
    "july juli juillet julio julho luglio",
    "august août agosto augustus",
    "september septembre septiembre setembro settembre",
    "october oktober octobre octubre outubro ottobre",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dezembro dicembre",
]
_MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, len(name))
    if name[:length] != "jui"
}


@dataclass(frozen=True, slots=True)
class Form:
    """Where each part of a date stands in its text. With a `mark`, the day and the month may be the other way round."""

    spans: dict[str, tuple[int, int]]
    named_month: int
    mark: str
    afternoon: bool | None
    zone_sign: int

    @property
    def short_year(self) -> bool:
        start, end = self.spans["year"]
        return end - start == 2


def dissect(text: str) -> Form | None:
    """None unless the text has the form of a date. Full-width digits must be ASCII already."""
    if len(text) > _LONGEST:
        return None
    match = next(filter(None, (pattern.fullmatch(text) for pattern in _PATTERNS)), None)
    if match is None:
        return None
    groups = {name: value for name, value in match.groupdict().items() if value}
    month = _MONTHS.get(groups.get("name", "").lower(), 0)
    if "name" in groups and not month:
        return None
    half = groups.get("half") or groups.get("early")
    return Form(
        spans={part: match.span(part) for part in PARTS if part in groups},
        named_month=month,
        mark=groups.get("mark", "").strip(),
        afternoon=None if half is None else half in ("p", "P", "下午", "午後", "오후"),
        zone_sign=-1 if groups.get("zone") == "-" else 1,
    )


def parse_moment(text: str, notation: Notation | None = None) -> datetime | None:
    """A time without a zone, from stripped text: one that names its zone is converted to UTC.

    Gives None for a missing value, and raises ValueError for anything else.
    """
    plain = text if text.isascii() else text.translate(ASCII_FORMS)
    form = dissect(plain)
    if form is None:
        if is_missing_quantity(text):
            return None
        if (moment := serial_moment(text)) and moment.year >= CENTURY_START:
            return moment
        raise ValueError(text)
    digits = {part: plain[start:end] for part, (start, end) in form.spans.items()}
    digits["fraction"] = digits.get("fraction", "").ljust(6, "0")
    year, month, day, hour, minute, second, fraction, zone_hours, zone_minutes = (int(digits.get(p, 0)) for p in PARTS)
    month = month or form.named_month
    if year == month == day == 0:
        return None  # MySQL writes a missing date as zeros.
    if form.mark and form.short_year and notation == "year_first":
        year, day = day, year
    elif form.mark and (month > 12 or (day <= 12 and notation == "month_first")):
        month, day = day, month
    elif form.mark not in ("", ".") and day <= 12 and day != month and notation is None:
        raise Ambiguous(text)
    if form.short_year:
        year = CENTURY_START + (year - CENTURY_START) % 100
    if form.afternoon is not None:
        hour = hour % 12 + 12 * form.afternoon
    zone = timedelta(hours=zone_hours, minutes=zone_minutes) * form.zone_sign
    try:
        return datetime(year, month, day, hour, minute, second, fraction) - zone
    except OverflowError:
        raise ValueError(text) from None
