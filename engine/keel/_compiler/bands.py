"""Gather steps into bands, which run a block of rows at a time while it is in one core's cache.

This is what fuses a product with the work on its result, and a chain of row-wise reductions into one pass over memory.
Steps may share a band if each block of one needs only the same block of the others.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from keel._compiler.machine import Machine
from keel._compiler.rows import Rows, rows_of
from keel._compiler.sizing import WORTH_SHARING, balance, into_blocks
from keel._core.loops import Buffer, Call, Packing, Step
from keel._core.plans import Band

# What a band writes is all alive at once, and what it leaves for later has to wait. These bound both.
_MOST_STEPS, _MOST_WRITTEN = 24, 1 << 24
# How many steps may be moved ahead so that another can join.
_MOST_FETCHED = 4
_UNIT_BYTES = 1 << 19


class _Gathering:
    """A band while it grows."""

    def __init__(self, threads: int) -> None:
        self.members: list[int] = []
        self.units, self.cycles, self.written_bytes = 0, 0.0, 0
        self._threads, self._widest = threads, 0
        self._written: set[Buffer] = set()
        self._aligned: set[Buffer] = set()
        self._astray: set[Buffer] = set()

    def admits(self, rows: Rows) -> bool:
        touched, units = rows.reads | rows.writes, math.gcd(self.units, rows.passes)
        changing = (touched & self._written) | (rows.writes & (self._aligned | self._astray))
        if units < 2 or not changing <= rows.aligned or changing & self._astray:
            return False
        if len(self.members) >= _MOST_STEPS or (self.written_bytes > _MOST_WRITTEN and not changing):
            return False
        # Fewer units are larger, and may outgrow the cache.
        finest = min(self._widest // self.units, rows.aligned_bytes // rows.passes)
        if max(self._widest, rows.aligned_bytes) // units > max(2 * finest, _UNIT_BYTES):
            return False
        # They may also leave threads idle.
        apart = self.cycles / balance(self.units, self._threads) + rows.cycles / balance(rows.passes, self._threads)
        return (self.cycles + rows.cycles) / balance(units, self._threads) <= 1.1 * apart + WORTH_SHARING

    def shares_rows_with(self, rows: Rows) -> bool:
        return not rows.aligned.isdisjoint(self._aligned)

    def add(self, number: int, rows: Rows) -> None:
        self.members.append(number)
        self.units, self.cycles = math.gcd(self.units, rows.passes), self.cycles + rows.cycles
        self.written_bytes += sum(buffer.nbytes for buffer in rows.writes)
        self._widest = max(self._widest, rows.aligned_bytes)
        self._written |= rows.writes
        self._aligned |= rows.aligned
        self._astray |= (rows.reads | rows.writes) - rows.aligned


class _Schedule:
    def __init__(self, steps: Sequence[Rows], threads: int) -> None:
        self._steps, self._threads = steps, threads
        self.groups: list[list[int]] = []
        self._placed: set[int] = set()
        self._before: list[set[int]] = [set() for _ in steps]
        self._after: list[list[int]] = [[] for _ in steps]
        writer: dict[Buffer, int] = {}
        readers: defaultdict[Buffer, list[int]] = defaultdict(list)
        for number, rows in enumerate(steps):
            self._before[number] = {writer[buffer] for buffer in rows.reads | rows.writes if buffer in writer}
            for buffer in rows.writes:
                self._before[number].update(readers.pop(buffer, ()))
                writer[buffer] = number
            for buffer in rows.reads - rows.writes:
                readers[buffer].append(number)
            for earlier in self._before[number]:
                self._after[earlier].append(number)
        for number in range(len(steps)):
            if number not in self._placed:
                self._grow(number)

    def _grow(self, seed: int) -> None:
        band, candidates = _Gathering(self._threads), [seed]
        while candidates:
            number = heapq.heappop(candidates)
            rows = self._steps[number]
            if number in self._placed or (band.members and not (band.shares_rows_with(rows) and band.admits(rows))):
                continue
            fetched = self._missing(number, set(band.members))
            if fetched is None:
                continue
            for earlier in [*fetched, number]:
                self._placed.add(earlier)
            band.add(number, rows)
            self._fetch(fetched, band)
            for later in self._after[number]:
                heapq.heappush(candidates, later)
        self.groups.append(sorted(band.members))

    def _missing(self, number: int, members: set[int]) -> list[int] | None:
        """The steps that must still run before this one, if they are few and need nothing of the band."""
        missing, pending = set(), [n for n in self._before[number] if n not in self._placed]
        while pending:
            missing.add(earlier := pending.pop())
            call = isinstance(self._steps[earlier].step, Call)
            if call or len(missing) > _MOST_FETCHED or not members.isdisjoint(self._before[earlier]):
                return None
            pending += [n for n in self._before[earlier] if n not in self._placed and n not in missing]
        return sorted(missing)

    def _fetch(self, fetched: Sequence[int], band: _Gathering) -> None:
        """Each of these steps joins the band, or else runs ahead of it with all that it needs."""
        ahead: list[int] = []
        for number in reversed(fetched):
            rows = self._steps[number]
            needed_ahead = any(number in self._before[later] for later in ahead)
            if not needed_ahead and band.shares_rows_with(rows) and band.admits(rows):
                band.add(number, rows)
            else:
                ahead.append(number)
        self.groups += [[number] for number in reversed(ahead)]


def into_bands(
    steps: Sequence[Step], external: Collection[Buffer], invariant: Collection[Buffer], machine: Machine
) -> list[Band]:
    """`invariant` are the buffers that hold the same in every pass of the loop whose body this is."""
    every = [rows_of(step, machine) for step in steps]
    users = Counter(buffer for rows in every for buffer in rows.reads | rows.writes)

    def band(group: Sequence[Rows]) -> Band:
        inside = Counter(buffer for rows in group for buffer in rows.reads | rows.writes)
        private = {buffer for buffer, count in inside.items() if count == users[buffer] and buffer not in external}
        return into_blocks(group, private, machine)

    def is_once(rows: Rows) -> bool:
        return (
            isinstance(rows.step, Packing)
            and bool(rows.step.panel)
            and all(buffer in invariant for buffer in rows.reads)
        )

    rest = [rows for rows in every if not is_once(rows)]
    return [
        *(band([rows])._replace(once=True) for rows in every if is_once(rows)),
        *(band([rest[number] for number in group]) for group in _Schedule(rest, machine.threads).groups),
    ]
