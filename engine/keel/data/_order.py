"""The stages that choose and order elements without looking at them."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import closing

import numpy as np

from keel.data._arguments import LARGEST
from keel.data._permutation import Indices, Keys, fold_in, permute
from keel.data._stage import Item, Items, Request, Requests, Stage, State, Step


class Reordering(Step):
    """Over an indexed parent, such a stage is only a function of indices."""

    def __init__(self, parent: Stage, call: str, counters: int) -> None:
        super().__init__(parent, call, counters)
        self.gathers = parent.gathers

    def locate(self, request: Request) -> Request:
        """Where the parent has the requested elements."""
        raise NotImplementedError

    def read(self, requests: Requests) -> Items:
        return self.parent.read(lambda: map(self.locate, requests()))

    def gather(self, request: Request, sizes: list[int]) -> Iterator[Item]:
        return self.parent.gather(self.locate(request), sizes)


class Slice(Reordering):
    """The elements `[start:stop:step]`. A stream's counter is the number of elements that it has pulled."""

    def __init__(self, parent: Stage, call: str, start: int = 0, stop: int | None = None, step: int = 1) -> None:
        super().__init__(parent, call, counters=1)
        self._start, self._stop, self._step = start, stop, step
        ends = [end for end in (stop, parent.length) if end is not None]
        if self.indexed and ends:
            self.length = len(range(start, min(ends), step))

    def locate(self, request: Request) -> Request:
        return Request(request.laps, self._start + request.indices * self._step)

    def stream(self, lap: int, state: State) -> Items:
        with closing(self.parent.items(lap, state[1:])) as items:
            wanted = itertools.islice(items, None if self._stop is None else max(self._stop - state[0], 0))
            for index, (after, origin, element) in enumerate(wanted, state[0]):
                if index >= self._start and (index - self._start) % self._step == 0:
                    yield (index + 1, *after), origin, element


class Repeat(Reordering):
    """A stream's counter is the number of finished passes."""

    def __init__(self, parent: Stage, count: int | None) -> None:
        super().__init__(parent, f".repeat({count})", counters=1)
        self._count = count
        if count == 0 and self.indexed:
            self.length = 0
        elif parent.length:
            self.length = None if count is None else parent.length * count
        if (self.length or 0) > LARGEST:
            raise ValueError(f"repeat({count}) gives 2**63 elements or more. Use repeat() to go on without end.")

    def locate(self, request: Request) -> Request:
        if self.parent.length is None:
            return request
        passes, indices = np.divmod(request.indices, self.parent.length)
        return Request(fold_in(request.laps, passes), indices)

    def stream(self, lap: int, state: State) -> Items:
        start, inner = (0,) * self.parent.counters, state[1:]
        for number in itertools.count(state[0]) if self._count is None else range(state[0], self._count):
            empty = inner == start
            with closing(self.parent.items(fold_in(lap, number).item(), inner)) as items:
                for after, origin, element in items:
                    empty = False
                    yield (number, *after), origin, element
            if empty and self._count is None:
                return
            inner = start


class Shuffle(Reordering):
    """Permutes each run of `window` elements, or all of them.

    A stream's state is the number of finished windows, the number of elements given from the next, and the parent's
    state before that window. So resuming reads one window again, which a buffer that is topped up would not allow.
    """

    def __init__(self, parent: Stage, seed: int, window: int | None) -> None:
        super().__init__(parent, f".shuffle({seed})" if window is None else f".shuffle({seed}, {window})", counters=2)
        if window is None and parent.length is None:
            raise ValueError(
                f"shuffle cannot reorder all of {parent.description}, whose length is unknown. "
                "Give a buffer_size, or shuffle before filter and repeat."
            )
        self._seed, self._window = seed, window or parent.length or 1

    def _keys(self, laps: Keys | int, windows: Indices | int) -> Keys:
        return fold_in(fold_in(laps, self._seed), windows)

    def locate(self, request: Request) -> Request:
        laps, indices = request
        if self.length is not None and self.length <= self._window:
            return Request(laps, permute(self._keys(laps, 0), indices, self.length))
        windows, offsets = np.divmod(indices, self._window)
        keys = self._keys(laps, windows)
        moved = permute(keys, offsets, self._window)
        if self.length is not None:
            full, rest = divmod(self.length, self._window)
            last = windows == full
            moved[last] = permute(keys[last], offsets[last], rest)
        return Request(laps, windows * self._window + moved)

    def stream(self, lap: int, state: State) -> Items:
        number, given, before = state[0], state[1], state[2:]
        with closing(self.parent.items(lap, before)) as items:
            while window := list(itertools.islice(items, self._window)):
                size, after = len(window), window[-1][0]
                order = permute(self._keys(lap, number).repeat(size), np.arange(size), size)
                for count, index in enumerate(order[given:].tolist(), given + 1):
                    _, origin, element = window[index]
                    yield (number, count, *before) if count < size else (number + 1, 0, *after), origin, element
                window.clear()
                number, given, before = number + 1, 0, after
