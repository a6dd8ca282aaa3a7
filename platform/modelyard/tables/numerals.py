"""The ways of writing a number.

A rule looks at where digits stand and at a leading zero, never at their values. So one cell stands for every cell of
its shape, and a column is read by dissecting each shape once.
"""

import math
import re
from dataclasses import dataclass

from modelyard.tables.schema import Notation
from modelyard.tables.values import Ambiguous, is_missing_quantity

ASCII_FORMS = str.maketrans("０１２３４５６７８９．，＋－−％：／（）", "0123456789.,+--%:/()")
_LONGEST = 400
_CURRENCY = (
    r"(?:US|AU|CA|NZ|HK|NT|MX|[ACRS])?\$|(?:CN|JP)?¥|[€£￥＄₹₩₽₺₪₫฿₴₦₱]|[元円원]|zł|Kč|kr\.?|Rs\.?|Fr\."
    r"|USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|NZD|INR|BRL|MXN|SEK|NOK|DKK|PLN|CZK|HUF|HKD|SGD|TWD|KRW|RUB|ZAR|TRY"
)
_NUMERAL = re.compile(
    rf"(?P<before>[(+–-]?)\s?(?:(?P<prefix>{_CURRENCY})\s*(?P<inner>[(+–-]?)\s?)?"
    # Before 3.11.5, Python's possessive repeat keeps what a failed pass consumed, unless the group is atomic.
    r"(?P<body>[.,]?[0-9](?>[0-9.,]|[\s'’](?=[0-9]{3}))*+)(?:[eE](?P<exponent>[+-]?[0-9]{1,4}))?"
    rf"(?P<early>[)-]?)(?:\s?(?P<suffix>%|{_CURRENCY}))?(?P<after>[)-]?)"
)
# Excel's accounting format writes zero as a dash beside the currency.
_NOTHING = re.compile(rf"(?P<prefix>{_CURRENCY})\s*[–-]|[–-]\s*(?P<suffix>{_CURRENCY})")
_NEGATIVE_SIGNS = {("-", ""), ("–", ""), ("", "-"), ("(", ")")}
_TWO_MEANINGS = re.compile(r"[1-9][0-9]{0,2}([.,])[0-9]{3}")
# Each with the decimal mark that it shows, if it shows one. The second of the comma groups is India's.
_BODIES = [
    (re.compile(r"[0-9]+"), ""),
    (re.compile(r"[0-9]*\.[0-9]*"), "."),
    (re.compile(r"[1-9](?:[0-9]{0,2}(?:,[0-9]{3})+|[0-9]?(?:,[0-9]{2})+,[0-9]{3})(?:\.[0-9]+)?"), "."),
    (re.compile(r"[0-9]*,[0-9]+|[1-9][0-9]{0,2}(?:\.[0-9]{3})+(?:,[0-9]+)?"), ","),
    (re.compile(r"[1-9][0-9]{0,2}(?:[\s'’][0-9]{3})+"), ""),
    (re.compile(r"[1-9][0-9]{0,2}(?:[\s'’][0-9]{3})+\.[0-9]+"), "."),
    (re.compile(r"[1-9][0-9]{0,2}(?:[\s'’][0-9]{3})+,[0-9]+"), ","),
]


@dataclass(frozen=True, slots=True)
class Numeral:
    """How a number is written. `doubt` is a lone mark that may be decimal or may group thousands, as in 1,234."""

    body: str
    negative: bool
    shows: str
    doubt: str
    exponent: str
    unit: str

    def places(self, notation: Notation | None) -> int:
        """How many of the digits stand after the decimal mark. As in a spreadsheet, 12% is 0.12."""
        if self.doubt:
            groups = notation == ("comma_thousands" if self.doubt == "," else "point_thousands")
            places = 0 if groups else 3
        else:
            places = len(self.body.partition(self.shows)[2]) if self.shows else 0
        return places + 2 * (self.unit == "%")


def dissect(text: str) -> Numeral | None:
    """None if the text is not a number."""
    if len(text) > _LONGEST:
        return None
    text = text if text.isascii() else text.translate(ASCII_FORMS)
    match = _NUMERAL.fullmatch(text)
    if match is None and (zero := _NOTHING.fullmatch(text)):
        return Numeral("0", False, "", "", "", zero["prefix"] or zero["suffix"])
    if match is None or (match["prefix"] and match["suffix"]):
        return None
    signs = (match["before"] + (match["inner"] or ""), match["early"] + match["after"])
    if signs not in _NEGATIVE_SIGNS and signs not in (("", ""), ("+", "")):
        return None
    body, exponent = match["body"], match["exponent"] or ""
    shows = next((mark for pattern, mark in _BODIES if pattern.fullmatch(body)), None)
    if shows is None:
        return None
    doubt = ""
    if lone := _TWO_MEANINGS.fullmatch(body):
        shows, doubt = (lone[1], "") if exponent else ("", lone[1])
    return Numeral(body, signs in _NEGATIVE_SIGNS, shows, doubt, exponent, match["prefix"] or match["suffix"] or "")


def parse_number(text: str, notation: Notation | None = None) -> float | None:
    """A finite number from stripped text, or None for a missing one. Raises ValueError for anything else."""
    numeral = dissect(text)
    if numeral is None:
        if is_missing_quantity(text):
            return None
        raise ValueError(text)
    if numeral.doubt == "," and notation is None:
        raise Ambiguous(text)
    digits = re.sub(r"[^0-9]", "", numeral.body)
    number = float(f"{'-' * numeral.negative}{digits}e{int(numeral.exponent or 0) - numeral.places(notation)}")
    return number if math.isfinite(number) else None
