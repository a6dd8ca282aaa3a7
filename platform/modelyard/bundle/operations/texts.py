"""Text. Places count characters, from 1."""

import polars as pl

from modelyard.bundle.casting import cast
from modelyard.bundle.keys import as_text
from modelyard.bundle.operations.signature import Operation, evaluated

_LONGEST = 2**31


def _whole(numbers: pl.Series, least: int = 0) -> pl.Series:
    return numbers.clip(least, _LONGEST).cast(pl.Int64)


def _where_known(result: pl.Series, *arguments: pl.Series) -> pl.Series:
    for argument in arguments:
        result = result.zip_with(argument.is_not_null(), result.clear(len(result)))
    return result


def _substr(text: pl.Series, start: pl.Series, *length: pl.Series) -> pl.Series:
    """A negative start counts from the end."""
    first = _whole(start, -_LONGEST)
    first -= (first > 0).cast(pl.Int64)
    return _where_known(evaluated(lambda t, *rest: t.str.slice(*rest), text, first, *map(_whole, length)), *length)


def _strpos(text: pl.Series, part: pl.Series) -> pl.Series:
    def place(t: pl.Expr, p: pl.Expr) -> pl.Expr:
        before = t.str.splitn(p, 2).struct[0].str.len_chars()
        return pl.when(p == "").then(1).when(t.str.contains(p, literal=True)).then(before + 1).otherwise(0)

    return _where_known(evaluated(place, text, part), text, part)


def _split_part(text: pl.Series, separator: pl.Series, number: pl.Series) -> pl.Series:
    """A negative number counts from the end. A part that is not there is empty."""

    def part(t: pl.Expr, s: pl.Expr, n: pl.Expr) -> pl.Expr:
        return pl.when(n != 0).then(t.str.split(s).list.get(n - (n > 0).cast(pl.Int64), null_on_oob=True)).fill_null("")

    return _where_known(evaluated(part, text, separator, _whole(number, -_LONGEST)), text, separator, number)


def _replace(text: pl.Series, old: str, new: str) -> pl.Series:
    return text.str.replace_all(old, new, literal=True) if old else text


def _regexp_extract(text: pl.Series, pattern: str) -> pl.Series:
    """The first group, or the whole match of a pattern that has none."""
    return text.str.extract(pattern, min(_groups(pattern), 1))


def _groups(pattern: str) -> int:
    fields = pl.Series([""]).str.extract_groups(pattern).dtype
    return len(fields.fields) if isinstance(fields, pl.Struct) else 0


def _pair(gives: str, method: str, **options: bool) -> Operation:
    return Operation(
        "text text", gives, lambda *pair: evaluated(lambda a, b: getattr(a.str, method)(b, **options), *pair)
    )


OPERATIONS = {
    "||": Operation("text text", "text", lambda a, b: a + b),
    "concat": Operation("text+", "text", lambda *all: evaluated(lambda *e: pl.concat_str(e, ignore_nulls=True), *all)),
    "lower": Operation("text", "text", lambda a: a.str.to_lowercase()),
    "upper": Operation("text", "text", lambda a: a.str.to_uppercase()),
    "trim": Operation("text constant?", "text", lambda a, characters=None: a.str.strip_chars(characters)),
    "ltrim": Operation("text constant?", "text", lambda a, characters=None: a.str.strip_chars_start(characters)),
    "rtrim": Operation("text constant?", "text", lambda a, characters=None: a.str.strip_chars_end(characters)),
    "length": Operation("text", "integer", lambda a: a.str.len_chars()),
    "substr": Operation("text number number?", "text", _substr),
    "left": Operation("text number", "text", lambda a, n: evaluated(lambda t, k: t.str.head(k), a, _whole(n))),
    "right": Operation("text number", "text", lambda a, n: evaluated(lambda t, k: t.str.tail(k), a, _whole(n))),
    "replace": Operation("text constant constant", "text", _replace),
    "split_part": Operation("text text number", "text", _split_part),
    "strpos": Operation("text text", "integer", _strpos),
    "contains": _pair("boolean", "contains", literal=True),
    "starts_with": _pair("boolean", "starts_with"),
    "ends_with": _pair("boolean", "ends_with"),
    "regexp_like": Operation("text pattern", "boolean", lambda a, pattern: a.str.contains(pattern)),
    "regexp_extract": Operation("text pattern", "text", _regexp_extract),
    "regexp_replace": Operation("text pattern constant", "text", lambda a, old, new: a.str.replace_all(old, new)),
    "value as text": Operation("any", "text", as_text),
    "date as text": Operation("moment", "text", lambda a: as_text(a.cast(pl.Date))),
    "text as number": Operation("text", "number", lambda a: cast(a, "number")),
    "text as boolean": Operation("text", "boolean", lambda a: cast(a, "boolean")),
    "text as moment": Operation("text", "datetime", lambda a: cast(a, "datetime")),
}
