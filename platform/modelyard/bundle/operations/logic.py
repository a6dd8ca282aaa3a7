"""Comparisons and choices, with SQL's three truth values."""

import operator
from functools import reduce

import polars as pl

from modelyard.bundle.operations.signature import Operation, evaluated


def _if(condition: pl.Series, then: pl.Series, otherwise: pl.Series | None = None) -> pl.Series:
    return then.zip_with(condition.fill_null(False), then.clear(len(then)) if otherwise is None else otherwise)


def _among(value: pl.Series, *options: pl.Series) -> pl.Series:
    found: pl.Series = reduce(operator.or_, (value == option for option in options))
    return found


def _across(function: str) -> Operation:
    return Operation("any any+", "any", lambda *all: evaluated(getattr(pl, function), *all))


OPERATIONS = {
    "=": Operation("any any", "boolean", operator.eq),
    "<>": Operation("any any", "boolean", operator.ne),
    "<": Operation("any any", "boolean", operator.lt),
    "<=": Operation("any any", "boolean", operator.le),
    ">": Operation("any any", "boolean", operator.gt),
    ">=": Operation("any any", "boolean", operator.ge),
    "is distinct from": Operation("any any", "boolean", lambda a, b: a.ne_missing(b)),
    "is null": Operation("any", "boolean", lambda a: a.is_null()),
    "in": Operation("any any+", "boolean", _among, broadcasts=True),
    "between": Operation("any any any", "boolean", lambda a, low, high: (a >= low) & (a <= high)),
    "and": Operation("boolean boolean", "boolean", operator.and_),
    "or": Operation("boolean boolean", "boolean", operator.or_),
    "not": Operation("boolean", "boolean", operator.invert),
    "if": Operation("boolean any any?", "any", _if),
    "nullif": Operation("any any", "any", lambda a, b: _if(a.ne_missing(b), a)),
    "coalesce": _across("coalesce"),
    "least": _across("min_horizontal"),
    "greatest": _across("max_horizontal"),
}
