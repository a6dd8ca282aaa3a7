"""Telling ids, text and categories apart. They are stored alike, so this waits until the whole column is counted."""

import re

import polars as pl

from modelyard.tables.columns.plan import Storage
from modelyard.tables.profiling.census import ColumnCensus
from modelyard.tables.schema import ColumnType

_ID_NAME = re.compile(r"(?i:(^|[ _.-])(id|uuid|guid)$|^(index|row|unnamed: 0)$)|[a-z](Id|ID)$")
_AXIS_NAME = re.compile(r"(^|[ _.-])(x\d?|t|time|step|age|period|(second|minute|hour|day|week|month|year)s?)\b", re.I)


def is_named_like_an_id(name: str) -> bool:
    return bool(_ID_NAME.search(name))


def role(name: str, storage: Storage, census: ColumnCensus, sample: pl.Series, position: int, width: int) -> ColumnType:
    """`sample` holds some of the column's values, in their order."""
    if storage == "words":
        return _of_words(name, census, sample.drop_nulls())
    all_differ = storage == "integer" and census.missing * 100 <= census.present == census.distinct
    if all_differ and width > 2 and (is_named_like_an_id(name) or (position == 0 and _counts(name, census, sample))):
        return "id"
    return storage


def _of_words(name: str, census: ColumnCensus, sample: pl.Series) -> ColumnType:
    present, distinct = census.present, census.distinct
    if not present:
        return "text"
    sample = sample.gather_every(len(sample) // 5000 + 1)

    def mostly(pattern: str) -> bool:
        return sample.str.contains(pattern).sum() * 2 > len(sample)

    long = sample.str.len_chars().sum() > 40 * len(sample)
    all_differ = distinct == present and (distinct >= 20 or long or is_named_like_an_id(name) or mostly(r"^[0-9]{16}"))
    if all_differ or (distinct > 50 and distinct * 2 > present):
        return "text" if mostly(" ") or mostly(r"[^\x00-\x7f]") else "id"
    return "text" if long and distinct > 100 else "category"


def _counts(name: str, census: ColumnCensus, sample: pl.Series) -> bool:
    """Whether distinct integers count up, allowing for removed rows. Under a name like `day`, the count is data."""
    rows = census.present
    counts = rows >= 50 and census.min in (0, 1) and census.max < 1.5 * rows and sample.drop_nulls().is_sorted()
    return counts and not _AXIS_NAME.search(name)
