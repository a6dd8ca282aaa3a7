"""Reading only some members' rows of each batch, for a training on several devices.

The dealt pipeline has the descriptions, positions, orders and random numbers of the original. The choice of rows moves
as near to the source as it can without changing a value: through whatever only reorders batches or treats their rows
apart, and into `batch`, which then asks for no other examples. Below any other stage, batches are made whole.
"""

from __future__ import annotations

import copy
import itertools
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from keel._core.pytree import tree_leaves, tree_map
from keel._parallel.portions import Deal
from keel.data._batching import Batch, collate
from keel.data._dataset import Dataset
from keel.data._elementwise import Elementwise, Map, Prefetch
from keel.data._order import Reordering
from keel.data._row_generator import RowGenerator
from keel.data._sources import ArraySource
from keel.data._stage import Item, Items, Origin, Request, Requests, Stage, State, Step


class Dealt(NamedTuple):
    examples: int
    """Of the whole batch."""
    parts: list[Any]
    """For each of the reader's members."""


class Hands(NamedTuple):
    """The members that one reader serves, and how many there are in all."""

    own: range
    members: int

    def positions(self, examples: int) -> list[Any]:
        return list(map(Deal(examples, self.members).positions, self.own))


def has_rows(leaf: Any, rows: int) -> bool:
    """Any other leaf of a batch is taken to hold for all of its examples."""
    return bool(np.shape(leaf)[:1] == (rows,))


def dealt(batches: Dataset, hands: Hands, count_examples: Callable[[Any], int]) -> Dataset:
    """The same batches, each as a `Dealt`."""

    def cut(batch: Any) -> Dealt:
        size = count_examples(batch)
        if not size:
            raise ValueError("A batch has no examples, so it cannot be shared among devices.")

        each = Deal(size, hands.members).rows
        if 1 < each < size and any(has_rows(leaf, each) for leaf in tree_leaves(batch)):
            raise ValueError(
                f"A batch of {size} examples has an array of length {each}, which is also how many of them each device "
                "gets, so it would be taken for theirs. Give it a first axis of length 1, or keep it in the model."
            )

        def part(rows: Any) -> Any:
            return tree_map(lambda leaf: np.asarray(leaf)[rows] if has_rows(leaf, size) else leaf, batch)

        return Dealt(size, list(map(part, hands.positions(size))))

    def deal(stage: Stage) -> Stage:
        if isinstance(stage, Batch) and stage.padding is None and not stage.parent.batched:
            return _DealtBatch(stage, hands)
        if isinstance(stage, Reordering | Prefetch):
            return _over(stage, deal(stage.parent))
        if isinstance(stage, Map) and stage.by_example:
            return _over(stage, deal(stage.parent), function=_for_each_part(stage.function, hands))
        whole = Map(stage, cut, 1)
        whole.description = stage.description
        return whole

    return Dataset(deal(batches._stage))


def source_arrays(dataset: Dataset) -> list[Any]:
    """Those that it starts from, if it does, by which processes can see whether they have the same data."""
    stage = dataset._stage
    while isinstance(stage, Step):
        stage = stage.parent
    return stage.arrays if isinstance(stage, ArraySource) else []


def _over(stage: Step, parent: Stage, **changes: Any) -> Stage:
    twin = copy.copy(stage)
    vars(twin).update(changes, parent=parent)
    return twin


def _for_each_part(function: Callable[..., Any], hands: Hands) -> Callable[..., Dealt]:
    def apply(batch: Dealt, rng: np.random.Generator | None = None) -> Dealt:
        if rng is None:
            return Dealt(batch.examples, list(map(function, batch.parts)))
        rngs = (RowGenerator(rng, batch.examples, rows) for rows in hands.positions(batch.examples))
        return Dealt(batch.examples, list(map(function, batch.parts, rngs)))

    apply.__name__ = getattr(function, "__name__", type(function).__name__)
    return apply


def _origins(stage: Stage, request: Request) -> Iterator[Origin]:
    """Of an indexed stage's elements, without reading them."""
    while isinstance(stage, Step):
        stage, request = stage.parent, stage.locate(request) if isinstance(stage, Reordering) else request
    return request.origins()


class _DealtBatch(Step):
    def __init__(self, batch: Batch, hands: Hands) -> None:
        super().__init__(batch.parent, "")
        self.description, self.length, self.batched = batch.description, batch.length, True
        self._batch, self._hands = batch, hands

    def _wanted(self, requests: Requests) -> Iterator[tuple[Request, list[int], Request]]:
        """Some batches at a time: the examples to read, the batches' whole sizes, and their first examples."""
        for (laps, indices), sizes in self._batch.members(requests):
            starts = np.cumsum(sizes) - sizes
            own = {size: np.concatenate(self._hands.positions(size)) for size in set(sizes)}
            chosen = np.concatenate([start + own[size] for start, size in zip(starts, sizes, strict=True)])
            yield Request(laps[chosen], indices[chosen]), sizes, Request(laps[starts], indices[starts])

    def _rows(self, size: int) -> list[int]:
        return [Deal(size, self._hands.members).rows] * len(self._hands.own)

    def _collated(self, items: Iterator[Item], size: int) -> Dealt:
        return Dealt(size, [collate(list(itertools.islice(items, rows)), None)[2] for rows in self._rows(size)])

    def read(self, requests: Requests) -> Items:
        parent, count = self.parent, len(self._hands.own)
        if parent.gathers:
            for request, sizes, firsts in self._wanted(requests):
                parts = parent.gather(request, [rows for size in sizes for rows in self._rows(size)])
                for size, origin in zip(sizes, _origins(parent, firsts), strict=True):
                    yield (), origin, Dealt(size, [part[2] for part in itertools.islice(parts, count)])
            return
        with closing(parent.read(lambda: (wanted[0] for wanted in self._wanted(requests)))) as items:
            for _, sizes, firsts in self._wanted(requests):
                for size, origin in zip(sizes, _origins(parent, firsts), strict=True):
                    yield (), origin, self._collated(items, size)

    def stream(self, lap: int, state: State) -> Items:
        """Every element of a stream must be pulled to be counted, but the last maps see only the wanted ones."""
        source, later = self.parent, list[Elementwise]()
        while isinstance(source, Map | Prefetch):
            later.insert(0, source)
            source = source.parent
        batches: deque[tuple[State, Origin, int]] = deque()

        def wanted() -> Items:
            with closing(source.items(lap, state)) as pulled:
                for group in self._batch.groups(pulled):
                    batches.append((group[-1][0], group[0][1], len(group)))
                    yield from (group[row] for rows in self._hands.positions(len(group)) for row in rows)

        items = wanted()
        for stage in later:
            items = stage.transform(items)
        with closing(items):
            for first in items:
                after, origin, size = batches.popleft()
                yield after, origin, self._collated(itertools.chain([first], items), size)
