"""Parsing filters and orders. Free of Django's models.

filter      comparison (AND comparison)*
comparison  field operator (number | string) | field [NOT] IN (string, ...) | field IS [NOT] NULL
order       field [ASC | DESC]
field       name | kind.name, where a name may be in `backticks` or "quotes"
"""

import re
from typing import NamedTuple, NoReturn

from modelyard.core.errors import Invalid

_LONGEST = 20_000
_MOST_COMPARISONS = 50
_MOST_CHOICES = 900

_KINDS = {
    **dict.fromkeys(("metric", "metrics"), "metrics"),
    "min": "min",
    "max": "max",
    **dict.fromkeys(("param", "params", "parameter", "parameters"), "params"),
    **dict.fromkeys(("tag", "tags"), "tags"),
    **dict.fromkeys(("dataset", "datasets"), "datasets"),
    **dict.fromkeys(("attribute", "attributes", "attr", "run"), "attributes"),
}

# A quote is part of its text when it is doubled.
_QUOTED = r"""`(?:[^`]|``)*+`|"(?:[^"]|"")*+"|'(?:[^']|'')*+'"""
_FIELD = re.compile(rf"(?:(\w+)\.)?({_QUOTED}|[\w./:@-]+)")
_OPERATOR = re.compile(r"[<>!]=|<>|==?|[<>]|(?:I?LIKE|(?:NOT\s+)?IN|IS\s+(?:NOT\s+)?NULL)\b", re.IGNORECASE | re.ASCII)
_NUMBER = re.compile(r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d+)?(?![\w.])", re.IGNORECASE | re.ASCII)
_STRING = re.compile(rf"(?!`)(?:{_QUOTED})")
_AND, _OR, _DIRECTION = (re.compile(rf"(?:{words})\b", re.IGNORECASE | re.ASCII) for words in ("AND", "OR", "ASC|DESC"))
_OPEN, _COMMA, _CLOSE, _END = map(re.compile, (r"\(", ",", r"\)", r"\Z"))
_SPACE = re.compile(r"\s*")


class Field(NamedTuple):
    kind: str
    name: str

    def __str__(self) -> str:
        return self.name if self.kind == "attributes" else f"{self.kind}.{self.name}"


class Comparison(NamedTuple):
    field: Field
    operator: str
    value: float | str | tuple[str, ...] | None


class Order(NamedTuple):
    field: Field
    descending: bool


def parse_filter(text: str) -> list[Comparison]:
    reader = _Reader(text, "filter")
    if reader.take(_END):
        return []
    comparisons = [_comparison(reader)]
    while reader.take(_AND):
        comparisons.append(_comparison(reader))
    if reader.take(_OR):
        raise Invalid("A filter joins its comparisons with AND only. For one of several texts, use IN ('a', 'b').")
    reader.expect(_END, "AND")
    if len(comparisons) > _MOST_COMPARISONS:
        raise Invalid(f"A filter can have {_MOST_COMPARISONS} comparisons.")
    return comparisons


def parse_order(text: str) -> Order:
    reader = _Reader(text, "order")
    field, direction = _field(reader), reader.take(_DIRECTION)
    reader.expect(_END, "ASC or DESC")
    return Order(field, direction is not None and direction[0].upper() == "DESC")


class _Reader:
    def __init__(self, text: str, what: str) -> None:
        if len(text) > _LONGEST or "\0" in text:
            raise Invalid(f"The {what} is longer than {_LONGEST:,} characters, or holds a NUL.")
        self._text, self._what, self._at = text, what, 0

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if space := _SPACE.match(self._text, self._at):
            self._at = space.end()
        if found := pattern.match(self._text, self._at):
            self._at = found.end()
        return found

    def expect(self, pattern: re.Pattern[str], wanted: str) -> re.Match[str]:
        return self.take(pattern) or self._fail(wanted)

    def _fail(self, wanted: str) -> NoReturn:
        rest = self._text[self._at : self._at + 30]
        place = f"at character {self._at + 1}, where it has {rest}" if rest else "at its end."
        raise Invalid(f"The {self._what} needs {wanted} {place}")


def _field(reader: _Reader) -> Field:
    kind, name = reader.expect(_FIELD, "a field, such as metrics.loss or params.`batch size`,").groups("attributes")
    if kind.lower() not in _KINDS:
        raise Invalid(
            f'A field starts with metrics., min., max., params., tags., datasets. or attributes., and not "{kind}.".'
        )
    return Field(_KINDS[kind.lower()], _unquoted(name) if name[0] in "`\"'" else name)


def _comparison(reader: _Reader) -> Comparison:
    field = _field(reader)
    operator = " ".join(reader.expect(_OPERATOR, "an operator, such as =, < or LIKE,")[0].upper().split())
    operator = {"==": "=", "<>": "!="}.get(operator, operator)
    if operator.endswith("NULL"):
        return Comparison(field, operator, None)
    if operator.endswith("IN"):
        return Comparison(field, operator, _choices(reader))
    if number := reader.take(_NUMBER):
        return Comparison(field, operator, float(number[0]))
    return Comparison(field, operator, _unquoted(reader.expect(_STRING, "a number, or a text in quotes,")[0]))


def _choices(reader: _Reader) -> tuple[str, ...]:
    reader.expect(_OPEN, "a list, such as ('a', 'b'),")
    choices = [_unquoted(reader.expect(_STRING, "a text in quotes")[0])]
    while reader.take(_COMMA) and (choice := reader.take(_STRING)):  # Python writes a tuple of one as ('a',).
        choices.append(_unquoted(choice[0]))
    reader.expect(_CLOSE, "a text in quotes or )")
    if len(choices) > _MOST_CHOICES:
        raise Invalid(f"IN takes up to {_MOST_CHOICES} texts.")
    return tuple(choices)


def _unquoted(text: str) -> str:
    return text[1:-1].replace(text[0] * 2, text[0])
