"""The parts of a formula while it is compiled: each has a type, and the terms that compute it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from modelyard.bundle.operations import OPERATIONS, OPTIONS, Kind, Operation
from modelyard.bundle.operations.signature import check_option, kind_of
from modelyard.bundle.transforms.formula import MAX_TERMS, Call, Constant, Term
from modelyard.tables.moments import parse_moment
from modelyard.tables.wording import count, quote
from modelyard_training.components.data._sql.parsing import Mistake

_NOUNS = {"number": "a number", "boolean": "true or false", "text": "text", "moment": "a date or a time"}
_CASTS = {"number": "DOUBLE", "text": "TEXT", "moment": "DATE", "boolean": "BOOLEAN"}
_MANY = 10**12


@dataclass(frozen=True)
class Value:
    """`type` is a column's type, or `null`. `distinct` bounds its different values. `name` is a plain column's."""

    terms: tuple[Term, ...]
    type: str
    distinct: int
    start: int | None = None
    name: str | None = None

    @property
    def kind(self) -> Kind | None:
        return kind_of(self.type)

    @property
    def text(self) -> str | None:
        """What it says, if it is text in quotes."""
        term = self.terms[-1]
        return term.value if isinstance(term, Constant) and isinstance(term.value, str) else None


def constant(value: bool | float | str | datetime | None, type: str, start: int | None = None) -> Value:
    plain = (value - datetime(1970, 1, 1)) // timedelta(microseconds=1) if isinstance(value, datetime) else value
    return Value((Constant(value=plain, kind=kind_of(type) or "number"),), type, 1, start)


def call(name: str, *arguments: Value, start: int | None = None, shown: str = "") -> Value:
    """Checks the arguments, and converts those that need no CAST. `shown` is what the user called the operation."""
    operation, shown = OPERATIONS[name], shown or name.upper()
    start = next((each for each in (start, *(value.start for value in arguments)) if each is not None), None)
    words = operation.arguments(len(arguments))
    if words is None:
        raise Mistake(f"{shown} takes {_how_many(operation)}, but has {len(arguments)}.", start)
    pairs = list(zip(words, arguments, strict=True))
    shared = _shared_kind([value for word, value in pairs if word == "any"])
    options = [_option(word, value, shown) for word, value in pairs if word in OPTIONS]
    given = [(w, _as(shared if w == "any" else w, value, shown, w == "any")) for w, value in pairs if w not in OPTIONS]
    if sum(len(value.terms) for _, value in given) >= MAX_TERMS:
        raise Mistake("This is too long. Divide it into several formulas.", start)
    terms = [term for _, value in given for term in value.terms]
    terms.append(Call(operation=name, count=len(given), options=options))
    type = _result_type(operation, given)
    if operation.gives == "any":
        distinct = sum(value.distinct for word, value in given if word == "any")
    else:
        distinct = math.prod(value.distinct for _, value in given)
    return Value(tuple(terms), type, min(distinct, 2 if type == "boolean" else _MANY), start)


def as_text(value: Value) -> Value:
    if value.kind in (None, "text"):
        return value
    return call("date as text" if value.type == "date" else "value as text", value)


def moment_in(text: str, start: int | None) -> Value:
    try:
        moment = parse_moment(text.strip())
    except ValueError:
        moment = None
    if moment is None:
        raise Mistake(f"{quote(text)} is not a date such as '2024-03-31' or '2024-03-31 14:30'.", start)
    return constant(moment, "datetime" if ":" in text else "date", start)


def _shared_kind(values: Sequence[Value]) -> Kind:
    """Text in quotes, ids and truth values give way to the others."""
    firm = [value for value in values if value.kind and value.text is None and value.type not in ("id", "boolean")]
    return next((value.kind for value in (*firm, *values) if value.kind), "number")


def _as(kind: str, value: Value, shown: str, mixed: bool) -> Value:
    if value.kind == kind:
        return value
    if value.type == "null":
        return replace(value, terms=constant(None, kind).terms)
    if kind == "number" and value.type in ("boolean", "id"):
        return replace(call(f"{value.kind} as number", value), type="integer")
    if kind == "moment" and value.text is not None:
        return moment_in(value.text, value.start)
    what = f"{quote(value.name) if value.name else 'this'} is {_NOUNS[str(value.kind)]}"
    remedy = "Compare it with something." if kind == "boolean" else f"Write CAST(… AS {_CASTS[kind]})."
    if kind == "text" and value.name is None and len(value.terms) == 1:
        remedy = "Put it in 'single quotes'."
    problem = f"{shown} has {_NOUNS[kind]} elsewhere" if mixed else f"{shown} needs {_NOUNS[kind]}"
    raise Mistake(f"{problem}, but {what}. {remedy}", value.start)


def _option(word: str, value: Value, shown: str) -> str:
    if value.text is None:
        raise Mistake(f"Here {shown} needs text in 'single quotes', the same for every row.", value.start)
    text = value.text.lower().removesuffix("s") if word == "unit" else value.text
    if word == "unit":
        check_at(word, text, value.start)
    return text


def check_at(word: str, text: str, start: int | None) -> None:
    try:
        check_option(word, text)
    except ValueError as error:
        raise Mistake(f"{str(error)[0].upper()}{str(error)[1:]}.", start) from None


def _result_type(operation: Operation, given: Sequence[tuple[str, Value]]) -> str:
    word = {"whole": "number"}.get(operation.gives, operation.gives)
    types = {value.type for each, value in given if each == word} - {"null"}
    if operation.gives == "whole":
        return "integer" if types <= {"integer"} else "number"
    if operation.gives in ("any", "text"):
        widest = (type for type in ("text", "id", "number", "datetime", *types) if type in types)
        return next(widest, "category" if operation.gives == "text" else "number")
    return operation.gives


def _how_many(operation: Operation) -> str:
    most = len(operation.takes.split())
    if operation.takes.endswith("+"):
        return f"at least {count(most, 'argument')}"
    return f"{most - 1} or {most} arguments" if operation.takes.endswith("?") else count(most, "argument")
