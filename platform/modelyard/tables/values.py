"""What one cell means. Datasets, input files and JSON rows all go through these rules, so they cannot disagree.

Each parser takes stripped text, gives None for a missing value, and raises ValueError for anything else.
"""

import math
import re
from datetime import UTC, date, datetime

from modelyard.tables.schema import Notation

# Missing in any column. Case matters: "Na" is sodium, and "Nan" is a name.
MISSING = frozenset(["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "\\N", "?"])
# Missing among numbers and dates only, in any case. Among words, "None" and "-" are ordinary values.
_MISSING_QUANTITY = frozenset(
    [
        *(marker.casefold() for marker in MISSING),
        *["none", "nil", "missing", "n.a.", "(null)", "-", "--", "–", "—", ".", ".."],
        *["#div/0!", "#value!", "#num!", "#ref!", "#null!", "#name?"],
    ]
)
TRUE_WORDS = frozenset(["true", "yes", "t", "y"])
FALSE_WORDS = frozenset(["false", "no", "f", "n"])

_ASCII_FORMS = str.maketrans("０１２３４５６７８９．，＋－−", "0123456789.,+--")
_PLAIN = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)
_INFINITE = re.compile(r"[+-]?(inf|infinity|nan)", re.IGNORECASE)
_SPACED = re.compile(r"[+-]?[1-9]\d{0,2}([ \u00a0\u202f'’]\d{3})+([.,]\d+)?")
_POINT_GROUPS = re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?")
_COMMA_GROUPS = re.compile(r"[+-]?[1-9](\d{0,2}(,\d{3})+|\d?(,\d\d)+,\d{3})(\.\d+)?")
_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+([eE][+-]?\d+)?")
AMBIGUOUS_POINT = r"^[+-]?[1-9][0-9]{0,2}\.[0-9]{3}$"
AMBIGUOUS_COMMA = r"^[+-]?[1-9][0-9]{0,2},[0-9]{3}$"

_TIME = r"(?:[ T,]+(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?([AaPp][Mm])?)?"
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d{1,2})[-/.月](\d{1,2})日?" + _TIME)
YEAR_LAST = re.compile(r"(\d{1,2})([-/.])(\d{1,2})\2(\d{4})" + _TIME)
_DAY_MONTH_NAME = re.compile(r"(\d{1,2})[- ]([A-Za-z]{3,9})\.?[- ,]+(\d{4})" + _TIME)
_MONTH_NAME_DAY = re.compile(r"([A-Za-z]{3,9})\.? (\d{1,2}),? (\d{4})" + _TIME)
_ISO_DATETIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]* ?(Z|UTC|[+-][\d:]+)?")
_MONTHS = [
    *["january", "february", "march", "april", "may", "june"],
    *["july", "august", "september", "october", "november", "december"],
]


class Ambiguous(ValueError):
    """The value has two meanings, and nothing says which is meant."""


def is_missing_quantity(text: str) -> bool:
    return text.casefold() in _MISSING_QUANTITY


def parse_number(text: str, notation: Notation | None = None) -> float | None:
    """A finite number. Infinities count as missing: no model can use them, and JSON cannot carry them."""
    if is_missing_quantity(text) or _INFINITE.fullmatch(text):
        return None
    plain = _plain_number(text if text.isascii() else text.translate(_ASCII_FORMS), notation)
    if not _PLAIN.fullmatch(plain):
        raise ValueError(text)
    number = float(plain)
    return number if math.isfinite(number) else None


def _plain_number(text: str, notation: Notation | None) -> str:
    if _PLAIN.fullmatch(text):
        return text.replace(".", "") if notation == "point_thousands" and re.match(AMBIGUOUS_POINT, text) else text
    if re.match(AMBIGUOUS_COMMA, text):
        if notation is None:
            raise Ambiguous(text)
        return text.replace(",", "" if notation == "comma_thousands" else ".")
    if _SPACED.fullmatch(text):
        return re.sub(r"[^\d.+-]", "", text.replace(",", "."))
    if _COMMA_GROUPS.fullmatch(text):
        return text.replace(",", "")
    if _POINT_GROUPS.fullmatch(text) or _DECIMAL_COMMA.fullmatch(text):
        return text.replace(".", "").replace(",", ".")
    return text


def parse_boolean(text: str) -> bool | None:
    word = text.casefold()
    if word in TRUE_WORDS or word in FALSE_WORDS:
        return word in TRUE_WORDS
    number = parse_number(text)
    if number not in (None, 0, 1):
        raise ValueError(text)
    return None if number is None else bool(number)


def parse_moment(text: str, notation: Notation | None = None) -> datetime | None:
    """A date or a time, without a zone: one that names its zone is converted to UTC."""
    if is_missing_quantity(text):
        return None
    if _ISO_DATETIME.fullmatch(text):
        moment = datetime.fromisoformat(re.sub(r" (?=[Z+-])", "", text.replace("UTC", "Z")))
        try:
            return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
        except OverflowError:
            raise ValueError(text) from None
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day = int(match[1]), int(match[2]), int(match[3])
    elif match := YEAR_LAST.fullmatch(text):
        year, month, day = int(match[4]), int(match[3]), int(match[1])
        if month > 12 or (day <= 12 and notation == "month_first"):
            month, day = day, month
        elif day <= 12 and day != month and notation is None and match[2] != ".":
            raise Ambiguous(text)
    elif match := _DAY_MONTH_NAME.fullmatch(text):
        year, month, day = int(match[3]), _month(match[2]), int(match[1])
    elif match := _MONTH_NAME_DAY.fullmatch(text):
        year, month, day = int(match[3]), _month(match[1]), int(match[2])
    else:
        raise ValueError(text)
    hours, minutes, seconds, fraction, half = match.groups("")[-5:]
    hour = int(hours) % 12 + 12 * (half.lower() == "pm") if half else int(hours or 0)
    return datetime(year, month, day, hour, int(minutes or 0), int(seconds or 0), int(fraction[:6].ljust(6, "0")))


def _month(name: str) -> int:
    for number, month in enumerate(_MONTHS, 1):
        if month.startswith(name.lower()):
            return number
    raise ValueError(name)


def spell(value: object) -> str:
    """A value's one standard spelling, in which 3 and 3.0 are the same."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    return value.isoformat() if isinstance(value, date) else str(value)
