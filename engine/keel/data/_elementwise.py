"""The stages that treat each element on its own and keep the order."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from typing import Any

import numpy as np

from keel.data._stage import Item, Items, Origin, Requests, Stage, State, Step
from keel.data._threads import ahead, in_parallel, stop_if_cancelled


class Elementwise(Step):
    def transform(self, items: Items) -> Items:
        """This stage's items, from its parent's. Closing the result closes `items`."""
        raise NotImplementedError

    def read(self, requests: Requests) -> Items:
        return self.transform(self.parent.read(requests))

    def stream(self, lap: int, state: State) -> Items:
        return self.transform(self.parent.items(lap, state))

    def _blame(self, error: Exception, name: str, function: Callable[..., Any], origin: Origin) -> None:
        where = "the batch that starts with element" if self.batched else "element"
        label = getattr(function, "__name__", type(function).__name__)
        error.add_note(f"Raised by {name}({label}), at {where} {origin[1]} of the source.")


class Map(Elementwise):
    """With a seed, the function gets a generator too, which depends only on that seed and the element's origin."""

    def __init__(
        self,
        parent: Stage,
        function: Callable[..., Any],
        workers: int,
        seed: int | None = None,
        *,
        by_example: bool = False,
    ) -> None:
        super().__init__(parent, ".map()" if seed is None else f".random_map({seed})")
        self.function, self._workers, self._seed = function, workers, seed
        self.by_example = by_example or getattr(function, "by_example", False) is True

    def _apply(self, item: Item) -> Item:
        state, origin, element = item
        stop_if_cancelled()
        try:
            if self._seed is None:
                return state, origin, self.function(element)
            # Words of a fixed width, since a list of ints of any size can spell the same entropy in two ways.
            entropy = np.array([self._seed, *origin], "<u8").view("<u4")
            return state, origin, self.function(element, np.random.Generator(np.random.PCG64(entropy)))
        except Exception as error:
            self._blame(error, "map" if self._seed is None else "random_map", self.function, origin)
            raise

    def _one_by_one(self, items: Items) -> Items:
        with closing(items):
            for item in items:
                yield self._apply(item)

    def transform(self, items: Items) -> Items:
        return self._one_by_one(items) if self._workers == 1 else in_parallel(self._apply, items, self._workers)


class Filter(Elementwise):
    def __init__(self, parent: Stage, predicate: Callable[[Any], Any]) -> None:
        super().__init__(parent, ".filter()")
        self.indexed, self.length = False, None
        self._predicate = predicate

    def _keeps(self, element: Any) -> bool:
        verdict = self._predicate(element)
        if verdict is None or getattr(verdict, "size", 1) != 1:
            got = "None" if verdict is None else f"an array of shape {verdict.shape}"
            raise TypeError(
                f"filter's function returned {got}. It should return one bool: reduce with any() or all(), "
                "or filter before batch."
            )
        return bool(verdict)

    def transform(self, items: Items) -> Items:
        with closing(items):
            for item in items:
                stop_if_cancelled()
                try:
                    kept = self._keeps(item[2])
                except Exception as error:
                    self._blame(error, "filter", self._predicate, item[1])
                    raise
                if kept:
                    yield item


class Prefetch(Elementwise):
    def __init__(self, parent: Stage, count: int) -> None:
        super().__init__(parent, "")
        self._count = count

    def transform(self, items: Items) -> Items:
        return ahead(items, self._count)
