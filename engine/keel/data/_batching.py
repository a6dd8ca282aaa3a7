"""The stage that joins elements into batches."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import numpy as np
from numpy.typing import NDArray

from keel._core.paths import tree_flatten_with_path
from keel._core.pytree import put_together, take_apart, tree_structure
from keel._core.steps import keystr
from keel.data._stage import CHUNK, Item, Items, Request, Requests, Stage, State, Step


@dataclasses.dataclass(frozen=True)
class Padding:
    """Each field is one value for all arrays, or a pytree that is a prefix of an element."""

    pad_value: Any
    length: Any
    multiple_of: Any

    def for_each_leaf(self, element: Any) -> list[Padding]:
        fields = [_spread(name, setting, element) for name, setting in vars(self).items()]
        return list(map(Padding, *fields))

    def join(self, name: str, arrays: list[NDArray[Any]], sources: list[int]) -> NDArray[Any]:
        shape = np.max([array.shape for array in arrays], axis=0).tolist()
        if self.length is not None and shape[0] > self.length:
            longest = max(range(len(arrays)), key=lambda index: len(arrays[index]))
            raise ValueError(
                f"padded_batch pads {name} to length {self.length}, but in element {sources[longest]} of the source it "
                f"has length {shape[0]}. Raise `length`, or cut the sequences with map."
            )
        shape[0] = -(-(self.length or shape[0]) // self.multiple_of) * self.multiple_of
        # An empty array made from an empty list is float64, whatever the others hold.
        dtype = np.result_type(*{array.dtype for array in [array for array in arrays if array.size] or arrays})
        fill = np.asarray(self.pad_value)
        if dtype.kind == fill.dtype.kind == "U":
            dtype = np.result_type(dtype, fill)
        with np.errstate(invalid="ignore"):
            if dtype.kind in "biu" and fill.astype(dtype) != fill:
                raise ValueError(f"{name} is {dtype}, which cannot hold {self.pad_value!r}. Choose another pad_value.")
        batch = np.full((len(arrays), *shape), fill, dtype)
        for row, array in zip(batch, arrays, strict=True):
            row[tuple(map(slice, array.shape))] = array
        return batch


def _spread(name: str, setting: Any, element: Any) -> list[Any]:
    """The value of a setting for each leaf of `element`."""
    structure = tree_structure(setting, is_leaf=lambda node: node is None)
    try:
        parts = structure.flatten_up_to(element)
    except ValueError as error:
        raise ValueError(
            f"padded_batch's {name} must be one value, or be nested as the elements are. {error}"
        ) from None
    pairs = zip(structure.flatten_up_to(setting), parts, strict=True)
    return [value for value, part in pairs for _ in range(tree_structure(part).num_leaves)]


def _columns(elements: list[Any], sources: list[int]) -> Iterator[list[NDArray[Any]]]:
    """For each leaf, its array in every element."""
    rows: list[list[Any]] = [[] for _ in elements]
    structures = list(map(take_apart, elements, rows))
    for element, structure, source in zip(elements, structures, sources, strict=True):
        if structure != structures[0]:
            raise ValueError(
                f"The elements of a batch must be nested alike, but element {sources[0]} of the source is "
                f"{tree_structure(elements[0])} and element {source} is {tree_structure(element)}. "
                "A list is a container: make a sequence an array with numpy.asarray, and use padded_batch."
            )
    return (list(map(np.asarray, leaves)) for leaves in zip(*rows, strict=True))


def collate(items: list[Item], padding: Padding | None) -> Item:
    elements, sources = [item[2] for item in items], [item[1][1] for item in items]
    leaves, structure = tree_flatten_with_path(elements[0])
    paddings = padding.for_each_leaf(elements[0]) if padding else None
    joined = []
    for place, arrays in enumerate(_columns(elements, sources)):
        name, first = f"element{keystr(leaves[place][0])}", arrays[0]
        for array, source in zip(arrays, sources, strict=True):
            if array.ndim != first.ndim or (array.shape != first.shape and not padding):
                remedy = "Use padded_batch, or give them one shape" if array.ndim == first.ndim else "Reshape them"
                raise ValueError(
                    f"Cannot batch {name}: it has shape {first.shape} in element {sources[0]} of the source, and "
                    f"{array.shape} in element {source}. {remedy} with map."
                )
        # NumPy would turn the numbers into text.
        if len({array.dtype.kind in "SU" for array in arrays if array.size}) > 1:
            raise ValueError(f"Cannot batch {name}: it holds numbers in some elements and text in others. Convert it.")
        joined.append(paddings[place].join(name, arrays, sources) if paddings and first.ndim else np.stack(arrays))
    return items[-1][0], items[0][1], put_together(structure.structure, iter(joined))


class Batch(Step):
    def __init__(self, parent: Stage, size: int, drop_remainder: bool, padding: Padding | None = None) -> None:
        arguments = f"{size}, drop_remainder=True" if drop_remainder else size
        super().__init__(parent, f".padded_batch({arguments})" if padding else f".batch({arguments})")
        self._size, self._drop_remainder, self.padding = size, drop_remainder, padding
        self.batched = True
        if parent.length is not None:
            self.length = parent.length // size if drop_remainder else -(-parent.length // size)

    def members(self, requests: Requests) -> Iterator[tuple[Request, list[int]]]:
        """The parent's elements in the requested batches, with the batches' sizes."""
        at_once = max(1, CHUNK // self._size)
        for laps, numbers in requests():
            for first in range(0, len(numbers), at_once):
                starts = numbers[first : first + at_once] * self._size
                sizes = np.full_like(starts, self._size)
                if self.parent.length is not None:
                    sizes = np.minimum(sizes, self.parent.length - starts)
                indices = np.repeat(starts - (sizes.cumsum() - sizes), sizes) + np.arange(sizes.sum())
                yield Request(laps[first : first + at_once].repeat(sizes), indices), sizes.tolist()

    def read(self, requests: Requests) -> Items:
        if self.parent.gathers and self.padding is None:
            for request, sizes in self.members(requests):
                yield from self.parent.gather(request, sizes)
            return
        with closing(self.parent.read(lambda: (request for request, _ in self.members(requests)))) as items:
            for _, sizes in self.members(requests):
                for size in sizes:
                    yield collate(list(itertools.islice(items, size)), self.padding)

    def groups(self, items: Items) -> Iterator[list[Item]]:
        """The items of a stream that go into each batch."""
        while group := list(itertools.islice(items, self._size)):
            if len(group) == self._size or not self._drop_remainder:
                yield group

    def stream(self, lap: int, state: State) -> Items:
        with closing(self.parent.items(lap, state)) as items:
            for group in self.groups(items):
                yield collate(group, self.padding)
