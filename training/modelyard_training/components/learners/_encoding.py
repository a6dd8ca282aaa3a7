"""From rows to the matrices that learners take, a stretch at a time, so that no whole table is ever copied twice."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from modelyard.bundle.preprocessing import (
    BlockEncoder,
    CodeEncoder,
    Encoder,
    PlainEncoder,
    Preprocessing,
    as_floats,
)
from modelyard.bundle.recipe import canonical
from modelyard_training.components._fitting import commonest
from modelyard_training.components._ports import Features
from modelyard_training.graph.rows import Rows

STRETCH = 32_768
MAX_TREE_CATEGORIES = 2000
# Values that lie this many times their range from zero, as times do, would lose their differences in float32.
_FAR_FROM_ZERO = 16


def stretches(rows: Rows, preprocessing: Preprocessing) -> Iterator[dict[str, pl.Series]]:
    values = {encoder.column: rows.values(encoder.column) for encoder in preprocessing.encoders}
    for start in range(0, rows.rows, STRETCH):
        yield {name: canonical(series.slice(start, STRETCH)) for name, series in values.items()}


def matrix(rows: Rows, preprocessing: Preprocessing) -> Any:
    """Compressed sparse rows if a block is sparse, and otherwise an array."""
    if preprocessing.is_sparse:
        from scipy.sparse import csr_matrix, vstack

        return csr_matrix(vstack(list(map(preprocessing.encode_sparse, stretches(rows, preprocessing)))))
    features = np.empty((rows.rows, preprocessing.width), np.float32)
    for number, columns in enumerate(stretches(rows, preprocessing)):
        features[number * STRETCH : (number + 1) * STRETCH] = preprocessing.encode(columns)
    return features


def for_trees(features: Features) -> Preprocessing:
    """Trees need no filling, scaling or one-hot encoding."""
    rows = features.rows
    encoders: list[Encoder] = []
    for column in features.inputs:
        name = column.name
        if name in rows.blocks:
            encoders.append(BlockEncoder(column=name, block=rows.blocks[name]))
        elif (values := canonical(rows.values(name))).dtype == pl.String:
            missing = [None] if values.has_nulls() else []
            encoders.append(CodeEncoder(column=name, categories=[*commonest(values, MAX_TREE_CATEGORIES), *missing]))
        else:
            numbers = as_floats(values.drop_nulls())
            low, high = (float(numbers.min()), float(numbers.max())) if len(numbers) else (0.0, 0.0)
            is_far = abs(low) / _FAR_FROM_ZERO > high - low
            encoders.append(PlainEncoder(column=name, centre=low if is_far else 0))
    return Preprocessing(encoders=encoders, target=features.preprocessing.target)


def code_positions(preprocessing: Preprocessing) -> list[int]:
    """The features that stand for categories."""
    starts = np.cumsum([0, *(encoder.width for encoder in preprocessing.encoders)])
    return [int(starts[n]) for n, encoder in enumerate(preprocessing.encoders) if isinstance(encoder, CodeEncoder)]
