"""Putting values into SQL or a formula, so that no value can ever be read as code."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime
from typing import Any, Literal

from modelyard_training.graph.params import Fault

Value = bool | int | float | str | date | datetime
# "local" is the language of formulas and of the SQL component.
Dialect = Literal["local", "postgresql", "mysql"]

# $${name} stands for the text ${name}.
REFERENCE = re.compile(r"\$(\$?)\{([^{}]*)\}")

_QUOTES = ("'", '"', "`")


def as_text(value: Value) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return value.isoformat() if isinstance(value, date) else str(value)


def in_text(text: str, value_of: Callable[[str], Value]) -> str:
    return REFERENCE.sub(lambda found: found[0][1:] if found[1] else as_text(value_of(found[2])), text)


def in_code(code: str, value_of: Callable[[str], Value], dialect: Dialect) -> str:
    """A reference by itself becomes a literal. Within quotes it becomes part of them, and in a comment it stays."""
    references = list(REFERENCE.finditer(code))
    if not references:
        return code
    # Servers differ, by a setting, on where such a string ends.
    if re.search(r"""\\(['"`]|\$\{)""", code):
        raise Fault("Beside parameters, no backslash may come before a quote or a ${. Write '' for a quote in text.")
    tokens = _tokens(REFERENCE.sub(lambda found: "x" * len(found[0]), code), dialect)

    def replacement(found: re.Match[str]) -> str:
        token = next((each for each in tokens if each.start <= found.start() <= each.end), None)
        if token is None or found[1]:
            return found[0][len(found[1]) :]
        written = code[token.start : token.end + 1]
        if written == found[0]:
            return _literal(value_of(found[2]), dialect)
        mark = written[0]
        inner = REFERENCE.sub("x", written[1:-1])
        if mark not in _QUOTES or written[-1] != mark or mark in inner.replace(2 * mark, ""):
            raise Fault(f"{found[0]} is joined to other text. Write it by itself, or within plain quotes.")
        text = as_text(value_of(found[2]))
        if dialect == "mysql" and "\\" in text:
            raise Fault(f"The value of {found[0]} has a backslash, so for MySQL write it without quotes around it.")
        return text.replace(mark, 2 * mark)

    return REFERENCE.sub(replacement, code)


def _tokens(code: str, dialect: Dialect) -> list[Any]:
    from sqlglot.dialects import MySQL, Postgres
    from sqlglot.errors import TokenError

    if dialect == "local" and "`" in code and "$$" in code:
        raise Fault("Beside parameters, use either `names` or $$text$$, not both.")
    try:
        # Of the two, only MySQL's knows names in backticks.
        backticks = dialect == "mysql" or (dialect == "local" and "`" in code)
        return list((MySQL() if backticks else Postgres()).tokenize(code))
    except TokenError:
        raise Fault("A quote or a comment is not closed.") from None


def _literal(value: Value, dialect: Dialect) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        # After a minus, a second one would begin a comment.
        return f"({value!r})" if repr(value).startswith("-") else repr(value)
    if isinstance(value, datetime):
        if dialect == "postgresql":
            return f"TIMESTAMPTZ '{value.isoformat()}'"
        # Tables, and sessions with MySQL, keep their times in UTC.
        return f"TIMESTAMP '{value.astimezone(UTC):%Y-%m-%d %H:%M:%S}'"
    if isinstance(value, date):
        return f"DATE '{value.isoformat()}'"
    if dialect == "mysql" and "\\" in value:
        return f"_utf8mb4 X'{value.encode().hex()}'"
    return "'" + value.replace("'", "''") + "'"
