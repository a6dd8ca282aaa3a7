"""Seeded permutations that are computed for any index without a table of them all.

Only integer arithmetic is used, so an order is the same on every machine and with every release of NumPy.
"""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Keys: TypeAlias = NDArray[np.uint64]
Indices: TypeAlias = NDArray[np.int64]

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
_HALF = np.uint64(32)
# A Feistel network mixes tiny halves badly, so up to this length the indices are sorted by their hashes.
_SORTED = 64


def _scramble(words: Keys) -> Keys:
    """SplitMix64's bijection of 64-bit words, in place."""
    words ^= words >> np.uint64(30)
    words *= _FIRST
    words ^= words >> np.uint64(27)
    words *= _SECOND
    words ^= words >> np.uint64(31)
    return words


def fold_in(keys: Keys | int, numbers: Indices | int) -> Keys:
    """An unrelated key for each pair of key and number. The result has at least one axis."""
    spread = _scramble(np.array(numbers, np.uint64, ndmin=1) + _GOLDEN)
    return _scramble(spread + np.array(keys, np.uint64, ndmin=1) * _GOLDEN)


def _feistel(keys: Keys, indices: Keys, length: int) -> Keys:
    """A permutation of a grid of rows × columns ≥ `length`. Each round shifts one coordinate by a hash of the other."""
    side = math.isqrt(length - 1) + 1
    rows, columns = np.uint64(side), np.uint64(-(-length // side))
    row = indices // columns
    column = indices - row * columns
    for _ in range(6 if length > 4096 else 12):
        keys = keys + _GOLDEN
        shift = _scramble(keys + column)
        shift >>= _HALF
        shift *= rows
        shift >>= _HALF
        shift += row
        # The difference wraps round to a huge number unless the sum has passed the edge.
        row, column, rows, columns = column, np.minimum(shift, shift - rows), columns, rows
    return row * columns + column


def permute(keys: Keys, indices: Indices, length: int) -> Indices:
    """For each i, the value at `indices[i]` of the permutation of `range(length)` that `keys[i]` chooses."""
    if length <= _SORTED:
        distinct, which = np.unique(keys, return_inverse=True)
        return np.argsort(fold_in(distinct[:, None], np.arange(length)), axis=1, kind="stable")[which, indices]
    result = _feistel(keys, indices.astype(np.uint64), length)
    # Following a cycle until it comes back into range keeps the map one-to-one.
    outside = np.flatnonzero(result >= length)
    while outside.size:
        result[outside] = _feistel(keys[outside], result[outside], length)
        outside = outside[result[outside] >= length]
    return result.view(np.int64)
