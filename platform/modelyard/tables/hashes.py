"""Working with the 64-bit hashes of a column's values, which is quicker than with the values."""

import numpy as np
import numpy.typing as npt
import polars as pl

from modelyard.tables.tally import Integers

Hashes = npt.NDArray[np.uint64]

_SLOTS_A_KEY = 16


def hashes_of(values: pl.Series) -> Hashes:
    hashes: Hashes = values.hash(0).to_numpy()
    return hashes


def in_order(hashes: Hashes) -> Hashes:
    """NumPy's own sort is five times slower on some processors with AVX-512."""
    ordered: Hashes = pl.Series(hashes).sort(multithreaded=False).to_numpy()
    return ordered


class Known:
    """Numbers a few thousand hashes in the order of their arrival."""

    def __init__(self) -> None:
        self.keys: Hashes = np.empty(0, np.uint64)
        self._slots = np.empty(0, np.int32)

    def places(self, hashes: Hashes) -> Integers:
        """Each one's number, or -1."""
        if not len(self.keys):
            return np.full(len(hashes), -1)
        if not len(self._slots):
            self._index()
        places: Integers = self._slots.take(self._slot_of(hashes)).astype(np.int64)
        # A slot holds one key. The few that share theirs are found by a search.
        if len(others := np.flatnonzero(self.keys.take(places) != hashes)):
            found = self._order.take(np.searchsorted(self._sorted, hashes[others]), mode="clip")
            places[others] = np.where(self.keys[found] == hashes[others], found, -1)
        return places

    def learn(self, hashes: Hashes, places: Integers) -> Integers:
        """Adds those that had no place, and returns the position at which each first stands."""
        unknown = np.flatnonzero(places < 0)
        if len(unknown):
            unknown = unknown[pl.Series(hashes[unknown]).arg_unique().to_numpy()]
            self.keys, self._slots = np.concatenate([self.keys, hashes[unknown]]), self._slots[:0]
        return unknown

    def _index(self) -> None:
        self._order = np.argsort(self.keys)
        self._sorted = self.keys[self._order]
        self._slots = np.zeros(1 << (_SLOTS_A_KEY * len(self.keys)).bit_length(), np.int32)
        self._slots[self._slot_of(self.keys)] = np.arange(len(self.keys))

    def _slot_of(self, hashes: Hashes) -> Integers:
        # The high bits, since the hash of a whole number may be a mere product.
        return (hashes >> np.uint64(65 - len(self._slots).bit_length())).view(np.int64)
