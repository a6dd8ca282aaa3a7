"""What every stage of a pipeline provides.

A stage is read in one of two ways. An *indexed* stage is sent requests for the elements that are wanted, which it
translates for its parent, so nothing that is left out is ever read, and its state is one count. Any other stage is a
*stream*: it pulls items from its parent, and each item carries the state from which the items after it can be made.
Since states travel with the items, a stage that works ahead has no effect on a position.

A *lap* is the 64-bit key of one pass over a stage. It is the epoch's number, into which `repeat` folds its count.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from keel.data._permutation import Indices, Keys

State: TypeAlias = tuple[int, ...]
Origin: TypeAlias = tuple[int, int]
"""The lap and the index with which an element left the source. A batch has the origin of its first element."""
Item: TypeAlias = tuple[State, Origin, Any]
Items: TypeAlias = Generator[Item, None, None]

CHUNK = 16_384
"""The number of indices that are translated at a time."""


class Request(NamedTuple):
    laps: Keys
    indices: Indices

    def origins(self) -> Iterator[Origin]:
        return zip(self.laps.tolist(), self.indices.tolist(), strict=True)


Requests: TypeAlias = Callable[[], Iterator[Request]]
"""Gives the same requests at each call, so that stages in different threads can each go through them."""


class Stage:
    """Stages never change once they are made: all that belongs to one pass lives in its generators."""

    description: str
    """The pipeline up to here, without whatever has no effect on the elements."""
    indexed: bool
    length: int | None
    """None for a stream, and for an indexed stage without end."""
    batched = False
    gathers = False
    """Whether the elements are rows of arrays, so that `gather` works."""
    counters = 1
    """The length of a state, which starts as zeros."""

    def read(self, requests: Requests) -> Items:
        """The requested elements of an indexed stage, with empty states."""
        raise NotImplementedError

    def gather(self, request: Request, sizes: list[int]) -> Iterator[Item]:
        """The requested rows as batches of these sizes, with empty states."""
        raise NotImplementedError

    def stream(self, lap: int, state: State) -> Items:
        """The items of a stream that follow `state`."""
        raise NotImplementedError

    def items(self, lap: int, state: State) -> Items:
        """The items that follow `state`, of a stage of either kind."""
        return self._in_order(lap, state[0]) if self.indexed else self.stream(lap, state)

    def _in_order(self, lap: int, start: int) -> Items:
        length = self.length

        def requests() -> Iterator[Request]:
            for first in itertools.count(start, CHUNK) if length is None else range(start, length, CHUNK):
                count = CHUNK if length is None else min(CHUNK, length - first)
                yield Request(np.full(count, lap, np.uint64), first + np.arange(count))

        with closing(self.read(requests)) as items:
            for given, (_, origin, element) in enumerate(items, start + 1):
                yield (given,), origin, element


class Step(Stage):
    """A stage with a parent. As a stream, it puts `counters` numbers of its own before the parent's state."""

    def __init__(self, parent: Stage, call: str, counters: int = 0) -> None:
        self.parent = parent
        self.description = parent.description + call
        self.indexed, self.length, self.batched = parent.indexed, parent.length, parent.batched
        self.counters = 1 if parent.indexed else parent.counters + counters
