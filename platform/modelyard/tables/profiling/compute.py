"""Working out a profile."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from modelyard.tables.profiling.model import ColumnProfile, Histogram, Profile, TopValue
from modelyard.tables.schema import Column
from modelyard.tables.values import spell


def profile(parquet_path: Path, columns: Sequence[Column]) -> Profile:
    frame = pl.read_parquet(parquet_path)
    summaries = []
    for column in columns:
        values = frame.get_column(column.name).drop_nulls().alias("value")
        summary = ColumnProfile(name=column.name, type=column.type, missing=column.missing, distinct=column.distinct)
        if column.type in ("integer", "number") and len(values):
            counts, edges = np.histogram(values.to_numpy(), bins=20)
            summary.histogram = Histogram(edges=edges.tolist(), counts=counts.tolist())
        else:
            top = values.value_counts(sort=True).head(10).rows()
            summary.top = [TopValue(value=spell(value)[:100], count=count) for value, count in top]
        summaries.append(summary)
    return Profile(rows=frame.height, duplicate_rows=frame.height - frame.hash_rows().n_unique(), columns=summaries)
