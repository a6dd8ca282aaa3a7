"""The stages with which a pipeline starts."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from typing import Any

import numpy as np
from numpy.typing import NDArray

from keel._core.paths import tree_flatten_with_path
from keel._core.pytree import put_together
from keel._core.steps import keystr
from keel.data._columns import column
from keel.data._stage import Item, Items, Request, Requests, Stage, State
from keel.data._threads import stop_if_cancelled


def _with_rows(name: str, leaf: Any) -> NDArray[Any]:
    array = np.asarray(leaf)
    if array.ndim == 0:
        raise ValueError(
            f"from_arrays needs arrays with a first axis, but {name} is a single {type(leaf).__name__}. A list is a "
            "container, not an array: convert it with numpy.asarray, or use from_sequence."
        )
    return array


class ArraySource(Stage):
    indexed = gathers = True

    def __init__(self, tree: Any) -> None:
        leaves, structure = tree_flatten_with_path(tree)
        if not leaves:
            raise ValueError(f"from_arrays got {tree!r}, which holds no array. Pass one, or a tuple or dict of them.")
        names = [f"tree{keystr(path)}" for path, _ in leaves]
        arrays = [_with_rows(name, leaf) for name, (_, leaf) in zip(names, leaves, strict=True)]
        self.length = len(arrays[0])
        for name, array in zip(names, arrays, strict=True):
            if len(array) != self.length:
                raise ValueError(
                    f"from_arrays needs one length of the first axis, but {names[0]} has {self.length:,} rows and "
                    f"{name} has {len(array):,}. Give every array one row for each example."
                )
        self.description = f"from_arrays({self.length} rows)"
        self._structure = structure.structure
        self.arrays, self._columns = arrays, list(map(column, arrays))

    def read(self, requests: Requests) -> Items:
        for request in requests():
            for origin in request.origins():
                yield (), origin, put_together(self._structure, iter([each.row(origin[1]) for each in self._columns]))

    def gather(self, request: Request, sizes: list[int]) -> Iterator[Item]:
        laps, indices = request
        start = 0
        for size in sizes:
            rows = indices[start : start + size]
            batch = put_together(self._structure, iter([each.rows(rows) for each in self._columns]))
            yield (), (laps.item(start), indices.item(start)), batch
            start += size


class SequenceSource(Stage):
    indexed = True

    def __init__(self, sequence: Any, batched: bool) -> None:
        if not (hasattr(sequence, "__len__") and hasattr(sequence, "__getitem__")) or isinstance(sequence, Mapping):
            raise TypeError(
                f"from_sequence needs len(x) and x[0], x[1], ..., but got a {type(sequence).__name__}. "
                "Use from_arrays for a dict of arrays, and from_generator for what can only be iterated over."
            )
        self._sequence, self.batched = sequence, batched
        self.length = len(sequence)
        self.description = f"from_sequence({self.length} elements)"

    def read(self, requests: Requests) -> Items:
        for request in requests():
            for origin in request.origins():
                stop_if_cancelled()
                try:
                    element = self._sequence[origin[1]]
                except Exception as error:
                    error.add_note(f"Raised by from_sequence, at element {origin[1]} of the source.")
                    raise
                yield (), origin, element


class GeneratorSource(Stage):
    indexed, length, description = False, None, "from_generator()"

    def __init__(self, factory: Callable[[], Iterable[Any]], batched: bool) -> None:
        self._factory, self.batched = factory, batched

    def _elements(self) -> Generator[Any, None, None]:
        made = self._factory()
        if not isinstance(made, Iterable):
            raise TypeError(f"from_generator's function returned a {type(made).__name__}. It should yield elements.")
        yield from made

    def stream(self, lap: int, state: State) -> Items:
        with closing(self._elements()) as elements:
            for index in itertools.count():
                stop_if_cancelled()
                try:
                    element = next(elements)
                except StopIteration:
                    break
                except Exception as error:
                    error.add_note(f"Raised by from_generator, at element {index} of the source.")
                    raise
                if index >= state[0]:
                    yield (index + 1,), (lap, index), element
        if index < state[0]:
            raise ValueError(
                f"The position lies after element {state[0]:,} of the generator, which now ends after {index:,}. "
                "To resume, the function must yield the same elements at every call."
            )
