"""A column as another type."""

from typing import Literal

import polars as pl

from modelyard.bundle import casting
from modelyard.bundle.keys import as_text
from modelyard.bundle.recipe import BadRow, Transform
from modelyard.tables import Notation
from modelyard.tables.schema import CellType
from modelyard.tables.wording import quote


class Cast(Transform):
    """A value that cannot be read becomes missing or, if `strict`, is refused."""

    kind: Literal["cast"] = "cast"
    to: CellType
    notation: Notation | None = None
    strict: bool = False

    def apply(self, *columns: pl.Series) -> list[pl.Series]:
        (column,) = columns
        result = casting.cast(column, self.to, self.notation)
        if self.strict and len(failed := casting.failures(column, result).arg_true()):
            text = as_text(column.slice(failed[0], 1))[0]
            raise BadRow(failed[0], f"{quote(text)} {casting.why_not(text, self.to, self.notation)}.")
        return [result]
