"""Which columns of numbers move together."""

from collections.abc import Sequence

import numpy as np
import numpy.typing as npt
import polars as pl

from modelyard.tables.profiling.model import ColumnProfile, Correlations, Pair

Floats = npt.NDArray[np.float64]

_COMPARED = 1500
_SHOWN = 30
_STRONGEST = 20
_FEWEST_ROWS = 3


def correlate(columns: Sequence[ColumnProfile], sample: Sequence[pl.Series], *, sampled: bool) -> Correlations:
    usable = [i for i, c in enumerate(columns) if c.type in ("integer", "number", "boolean") and c.distinct > 1]
    chosen = usable[:_COMPARED]
    if len(chosen) < 2:
        return Correlations()
    names = [columns[index].name for index in chosen]
    matrix = _pearson(np.stack([sample[index].cast(pl.Float64).to_numpy() for index in chosen]))

    strength = np.triu(np.nan_to_num(np.abs(matrix)), 1)
    flat = strength.ravel()
    top = np.argpartition(-flat, min(_STRONGEST, flat.size - 1))[:_STRONGEST]
    pairs = [divmod(index, len(names)) for index in sorted(top.tolist(), key=lambda i: (-flat[i], i)) if flat[index]]
    shown = np.sort(np.argsort(-np.maximum(strength.max(0), strength.max(1)), kind="stable")[:_SHOWN])
    return Correlations(
        columns=[names[index] for index in shown],
        matrix=[[None if np.isnan(r) else round(r, 4) for r in row] for row in matrix[np.ix_(shown, shown)].tolist()],
        strongest=[Pair(first=names[i], second=names[j], value=round(float(matrix[i, j]), 4)) for i, j in pairs],
        approximate=sampled or len(usable) > len(chosen),
    )


def _pearson(columns: Floats) -> Floats:
    """For each pair of rows of `columns`, over the places where neither is NaN."""
    with np.errstate(all="ignore"):
        present = np.isfinite(columns)
        columns[~present] = 0
        columns /= np.abs(columns).max(1, keepdims=True).clip(1e-300)
        columns -= columns.sum(1, keepdims=True) / present.sum(1, keepdims=True).clip(1)
        columns *= present
        products = columns @ columns.T
        if present.all():
            spread = np.broadcast_to(products.diagonal()[:, None], products.shape)
            shared = np.broadcast_to(float(columns.shape[1]), products.shape)
        else:
            weights = present.astype(np.float64)
            shared, sums, squares = weights @ weights.T, columns @ weights.T, (columns * columns) @ weights.T
            products -= sums * sums.T / shared
            spread = squares - sums * sums / shared
            spread[spread <= squares * 1e-12] = 0
        matrix: Floats = products / np.sqrt(spread * spread.T)
        matrix[(shared < _FEWEST_ROWS) | ~np.isfinite(matrix)] = np.nan
        return matrix.clip(-1, 1)
