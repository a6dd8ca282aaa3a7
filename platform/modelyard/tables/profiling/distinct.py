"""Counting distinct values in bounded memory."""

import numpy as np

from modelyard.tables.hashes import Hashes, in_order


class Distinct:
    """Counts 64-bit hashes exactly, up to `capacity` different ones.

    Past that it keeps only the hashes in the lowest half of their range, then the lowest quarter, and so on. Equal
    values hash alike, so those that remain are a fair sample of the distinct values, each with all of its repeats.
    """

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._parts: list[Hashes] = []
        self._held = self._added = self._halvings = 0
        self._repeats = False
        self._compact = True

    def add(self, hashes: Hashes) -> None:
        self._added += len(hashes)
        if self._halvings:
            hashes = hashes[hashes < self._ceiling]
        self._parts.append(hashes)
        self._held += len(hashes)
        self._compact = False
        if self._held > self._capacity * 1.5:
            self._merge()

    @property
    def _ceiling(self) -> np.uint64:
        return np.uint64(1 << (64 - self._halvings))

    def _merge(self) -> None:
        hashes = np.concatenate(self._parts)
        self._parts.clear()
        hashes = in_order(hashes)
        new = np.ones(len(hashes), bool)
        np.not_equal(hashes[1:], hashes[:-1], out=new[1:])
        if not new.all():
            self._repeats, hashes = True, hashes[new]
        while len(hashes) > self._capacity:
            self._halvings += 1
            hashes = hashes[: np.searchsorted(hashes, self._ceiling)].copy()
        self._parts, self._held, self._compact = [hashes], len(hashes), True

    def count(self) -> int:
        if not self._compact:
            self._merge()
        if not self._repeats:
            return self._added
        return min(self._held << self._halvings, self._added - 1)

    @property
    def approximate(self) -> bool:
        self.count()
        return self._halvings > 0
