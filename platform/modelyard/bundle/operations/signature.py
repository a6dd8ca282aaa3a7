"""What an operation takes and gives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import polars as pl

Kind = Literal["number", "boolean", "text", "moment"]
DTYPES: dict[str, pl.DataType] = {
    "number": pl.Float64(),
    "boolean": pl.Boolean(),
    "text": pl.String(),
    "moment": pl.Datetime("us"),
}
# Arguments that are the same text for every row. They reach the function after the columns.
OPTIONS = ("constant", "pattern", "unit")
UNITS = ("year", "quarter", "month", "week", "day", "hour", "minute", "second")


@dataclass(frozen=True)
class Operation:
    """`takes` has a word for each argument: a kind, an option, or `any`, where all must be of one kind.

    A `?` after the last makes it optional, and a `+` repeats it. `gives` is a kind or `any`; or `integer`, `date` or
    `datetime`; or `whole`, a number that is an integer if its arguments are. The columns come in one length, but for
    an operation that `broadcasts` by itself, to which a constant comes as one row.
    """

    takes: str
    gives: str
    function: Callable[..., pl.Series]
    broadcasts: bool = False

    def arguments(self, count: int) -> list[str] | None:
        """None unless it takes that many."""
        words = self.takes.rstrip("?+").split()
        if self.takes.endswith("+") and count > len(words):
            return words + words[-1:] * (count - len(words))
        return words[:count] if len(words) - self.takes.endswith("?") <= count <= len(words) else None


def kind_of(type: str) -> Kind | None:
    """The kind of a column's type or of an operation's result."""
    kinds: dict[Kind, tuple[str, ...]] = {
        "number": ("number", "integer", "whole"),
        "boolean": ("boolean",),
        "text": ("text", "category", "id"),
        "moment": ("moment", "date", "datetime"),
    }
    return next((kind for kind, types in kinds.items() if type in types), None)


def check_option(word: str, value: str) -> None:
    if word == "unit" and value not in UNITS:
        raise ValueError(f"the unit must be one of {', '.join(map(repr, UNITS))}")
    if word == "pattern":
        try:
            pl.Series([""]).str.contains(value)
        except pl.exceptions.PolarsError as error:
            lines = [line.removeprefix("error: ") for line in str(error).splitlines() if line.startswith("error: ")]
            raise ValueError(f"the pattern is not valid ({lines[0] if lines else 'it is too large'})") from None


def evaluated(build: Callable[..., pl.Expr], *columns: pl.Series) -> pl.Series:
    """For what Polars offers only on expressions."""
    frame = pl.DataFrame({str(place): column for place, column in enumerate(columns)})
    return frame.select(build(*map(pl.col, frame.columns))).to_series()
