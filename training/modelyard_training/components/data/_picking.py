"""Choosing a given number of rows: evenly from each stratum, by whole groups, or from the end of time."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

Mask = NDArray[np.bool_]

# A column of numbers or times with more values than this is stratified by its deciles.
_MOST_STRATA = 20


def codes_of(values: pl.Series) -> NDArray[np.int64]:
    """From 1, in the order of the values, with 0 for a missing one."""
    return values.rank("dense").fill_null(0).cast(pl.Int64).to_numpy()


def stratified(values: pl.Series, wanted: int, random: np.random.Generator, *, spare_one: bool) -> Mask:
    """Each stratum gives its share, by largest remainders. With `spare_one`, none gives all its rows if it need not."""
    if (values.dtype.is_numeric() or values.dtype.is_temporal()) and values.n_unique() > _MOST_STRATA:
        values = (values.rank("min").cast(pl.Int64) - 1) * 10 // values.count()
    strata = codes_of(values)
    sizes = np.bincount(strata)
    shares, remainders = np.divmod(sizes * wanted, len(strata))
    most = np.maximum(sizes - 1, 0) if spare_one and np.count_nonzero(sizes) <= len(strata) - wanted else sizes
    queue = np.lexsort((random.random(len(sizes)), -remainders))
    while lacking := wanted - int(shares.sum()):
        shares[queue[shares[queue] < most[queue]][:lacking]] += 1
    order = np.lexsort((random.permutation(len(strata)), strata))
    places = np.arange(len(strata)) - (np.cumsum(sizes) - sizes)[strata[order]]
    chosen = np.empty(len(strata), np.bool_)
    chosen[order] = places < shares[strata[order]]
    return chosen


def whole_groups(values: pl.Series, wanted: int, random: np.random.Generator) -> Mask:
    """Groups in a random order, each taken if that comes closer to `wanted`. A row with no value is a group alone."""
    groups = codes_of(values).copy()
    alone = groups == 0
    groups[alone] = groups.max() + 1 + np.arange(alone.sum())
    sizes = np.bincount(groups)
    order = random.permutation(np.flatnonzero(sizes))
    chosen, total = [], 0
    for group, size in zip(order.tolist(), sizes[order].tolist(), strict=True):
        if size < 2 * (wanted - total) and total + size < len(groups):
            chosen.append(group)
            total += size
    return np.isin(groups, chosen or order[sizes[order].argmin()])


def latest(values: pl.Series, wanted: int) -> Mask:
    """The cut falls between two different values, as near to `wanted` as it can. Rows with no value are not chosen."""
    moments = codes_of(values)
    from_each = np.cumsum(np.bincount(moments)[::-1])[::-1]
    return np.asarray(moments >= 2 + np.abs(from_each[2:] - wanted).argmin())
