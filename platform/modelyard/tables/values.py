"""The words for missing, true and false. Datasets, input files and JSON rows share them, so they cannot disagree."""

from collections.abc import Iterable
from datetime import date

# Missing in any column. Case matters: "Na" is sodium, and "Nan" is a name.
MISSING = frozenset(
    [
        *["", "NA", "N/A", "n/a", "N/a", "#N/A", "#NA", "<NA>", "N.A.", "n.a.", "NaN", "nan", "NaT", "?"],
        *["NULL", "null", "(null)", "[NULL]", "<null>", "\\N"],
    ]
)
# Missing among numbers and dates only, in any case. Among words, "None" and "-" are ordinary values.
_MISSING_QUANTITY = frozenset(
    [
        *(marker.casefold() for marker in MISSING),
        *["none", "nil", "missing", "unknown", "undefined", "(blank)", "n.a", "n/d", "k.a."],
        *["-", "--", "---", "–", "—", "－", ".", "..", "...", "…", "无", "缺失"],
        *["#div/0!", "#value!", "#num!", "#ref!", "#null!", "#name?", "#nv", "#wert!"],
        # No model can use an infinity, and JSON cannot carry one.
        *(sign + word for sign in ("", "+", "-") for word in ("inf", "infinity", "∞", "nan")),
    ]
)
# A column keeps to one language: "ja" beside "no" is a column of language codes.
_TRUE_AND_FALSE = [
    (["true", "yes", "t", "y"], ["false", "no", "f", "n"]),
    (["wahr", "ja"], ["falsch", "nein"]),
    (["vrai", "oui"], ["faux", "non"]),
    (["verdadero", "verdadeiro", "vero", "sí", "sì", "sim"], ["falso", "no", "não"]),
    (["是", "真"], ["否", "假"]),
]
BOOLEANS = {word: word in true for true, false in _TRUE_AND_FALSE for word in (*true, *false)}


class Ambiguous(ValueError):
    """The value has two meanings, and nothing says which is meant."""


def is_missing_quantity(text: str) -> bool:
    return text.casefold() in _MISSING_QUANTITY


def are_booleans(texts: Iterable[str]) -> bool:
    """Whether a column's distinct words all mean true or false."""
    words = {text.casefold() for text in texts}
    # Beside true and false, "None" is Python's missing value. Beside yes and no it is a third answer.
    if words & {"true", "false"}:
        words = {word for word in words if not is_missing_quantity(word)}
    # A letter alone may be anything: F for female, N for north.
    if not words or (any(len(word) == 1 for word in words) and words not in ({"t", "f"}, {"y", "n"}, {"是", "否"})):
        return False
    return any(words <= {*true, *false} for true, false in _TRUE_AND_FALSE)


def spell(value: object) -> str:
    """A value's one standard spelling, in which 3 and 3.0 are the same."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    return value.isoformat() if isinstance(value, date) else str(value)
