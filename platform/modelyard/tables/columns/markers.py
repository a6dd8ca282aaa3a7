"""The markers of missing values that a user chose, such as -999."""

from collections.abc import Sequence

import polars as pl


def without_markers(cells: pl.Series, markers: Sequence[str] | None) -> pl.Series:
    """A marker that is a number also matches its other spellings, so -999 covers -999.0 and -999,0."""
    if not markers:
        return cells
    marked = cells.is_in([marker.strip() for marker in markers])
    numbers = pl.Series(markers, dtype=pl.String).cast(pl.Float64, strict=False).drop_nulls().drop_nans()
    if len(numbers):
        with_zeros = cells.str.contains(r"[.,](0{1,2}|0{4,})$|\.[0-9]*[1-9]0*$")
        read = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        marked |= with_zeros & read.is_in(numbers.to_list())
    return cells.set(marked.fill_null(False), None)
