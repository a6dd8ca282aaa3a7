"""The description of a pipeline, and the functions that start one."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from keel._core.pytree import tree_leaves
from keel.data._arguments import function, whole
from keel.data._batching import Batch, Padding
from keel.data._elementwise import Filter, Map, Prefetch
from keel.data._epoch import Epoch, Position
from keel.data._order import Repeat, Shuffle, Slice
from keel.data._sources import ArraySource, GeneratorSource, SequenceSource
from keel.data._stage import Stage


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """An immutable description of a sequence of elements, each a pytree of NumPy arrays or scalars.

    Start one with `from_arrays` or another `from_` function. Each method returns a new dataset, and nothing is read
    until an epoch is iterated over.
    """

    _stage: Stage

    def __post_init__(self) -> None:
        if not isinstance(self._stage, Stage):
            raise TypeError("A Dataset is not made directly. Use from_arrays, from_sequence or from_generator.")

    @property
    def length(self) -> int | None:
        """The number of elements in an epoch. None after `from_generator`, `filter` or an endless `repeat`."""
        return self._stage.length

    @property
    def is_batched(self) -> bool:
        return self._stage.batched

    def __len__(self) -> int:
        if self.length is None:
            raise TypeError(f"The length of {self!r} is unknown. Use its `length`, which is then None.")
        return self.length

    def __bool__(self) -> bool:
        return self.length != 0

    def __repr__(self) -> str:
        return f"<Dataset {self._stage.description}>"

    def epoch(self, number: int = 0, position: Position | None = None) -> Epoch:
        """One pass, whose order and random numbers follow from `number` and the seeds.

        Given the `position` of an earlier such pass, in any process, it yields what that one had still to yield.
        """
        return Epoch(self._stage, whole("The epoch's number", number), position)

    def __iter__(self) -> Epoch:
        return self.epoch()

    def shuffle(self, seed: int, buffer_size: int | None = None) -> Dataset:
        """A new order in each epoch: of all elements, which holds none of them, or of each run of `buffer_size`."""
        window = None if buffer_size is None else whole("shuffle's buffer_size", buffer_size, 1)
        return Dataset(Shuffle(self._stage, whole("shuffle's seed", seed), window))

    def batch(self, size: int, drop_remainder: bool = False) -> Dataset:
        """Stacks `size` elements along a new first axis. The last batch may be shorter."""
        return Dataset(Batch(self._stage, whole("batch's size", size, 1), drop_remainder))

    def padded_batch(
        self, size: int, drop_remainder: bool = False, *, pad_value: Any = 0, length: Any = None, multiple_of: Any = 1
    ) -> Dataset:
        """`batch` for arrays of different shapes, each axis of which is filled at its end to the longest in the batch.

        The first axis is filled to `length` if that is given, and then to a multiple of `multiple_of`, so that a
        compiled function sees few shapes. These three are each one value, or a pytree of them nested as an element is.
        """
        for value in tree_leaves(length):
            whole("padded_batch's length", value, 1)
        for value in tree_leaves(multiple_of, is_leaf=lambda node: node is None):
            whole("padded_batch's multiple_of", value, 1)
        padding = Padding(pad_value, length, multiple_of)
        return Dataset(Batch(self._stage, whole("padded_batch's size", size, 1), drop_remainder, padding))

    def prefetch(self, count: int) -> Dataset:
        """Makes up to `count` elements ahead of the consumer, in another thread."""
        count = whole("prefetch's count", count)
        return Dataset(Prefetch(self._stage, count) if count else self._stage)

    def map(self, fn: Callable[[Any], Any], workers: int = 1, *, by_example: bool = False) -> Dataset:
        """`fn(element)` for each element, in order. Several `workers` are threads that call it side by side.

        `by_example` promises that `fn` makes each row of a batch from that row alone. A training on several devices
        then gives it only the rows that each of them needs.
        """
        function("map", fn, "lambda element: ...")
        return Dataset(Map(self._stage, fn, whole("map's workers", workers, 1), by_example=by_example))

    def random_map(
        self, fn: Callable[[Any, np.random.Generator], Any], seed: int, workers: int = 1, *, by_example: bool = False
    ) -> Dataset:
        """`fn(element, rng)`, where `rng` follows from the seed, the epoch and the element's index in the source.

        `by_example` is as for `map`. Each draw must then be one number, or have a size that starts with the batch's.
        """
        function("random_map", fn, "lambda element, rng: ...")
        workers, seed = whole("random_map's workers", workers, 1), whole("random_map's seed", seed)
        return Dataset(Map(self._stage, fn, workers, seed, by_example=by_example))

    def filter(self, predicate: Callable[[Any], Any]) -> Dataset:
        """The elements for which `predicate(element)` is true."""
        function("filter", predicate, "lambda element: ...")
        return Dataset(Filter(self._stage, predicate))

    def shard(self, count: int, index: int) -> Dataset:
        """The elements `[index::count]`. The `count` shards hold every element once."""
        count, index = whole("shard's count", count, 1), whole("shard's index", index)
        if index >= count:
            raise ValueError(f"There is no shard {index} of {count}. Call shard(count, index) with index below count.")
        return Dataset(Slice(self._stage, f".shard({count}, {index})", start=index, step=count))

    def take(self, count: int) -> Dataset:
        """The first `count` elements, or all if there are fewer."""
        count = whole("take's count", count)
        return Dataset(Slice(self._stage, f".take({count})", stop=count))

    def skip(self, count: int) -> Dataset:
        """All but the first `count` elements."""
        count = whole("skip's count", count)
        return Dataset(Slice(self._stage, f".skip({count})", start=count))

    def repeat(self, count: int | None = None) -> Dataset:
        """`count` passes in one epoch, or passes without end, each with its own order and random numbers."""
        return Dataset(Repeat(self._stage, None if count is None else whole("repeat's count", count)))


def from_arrays(tree: Any) -> Dataset:
    """The rows of a pytree of NumPy, memory-mapped or keel arrays with one length of the first axis. Copies nothing."""
    return Dataset(ArraySource(tree))


def from_sequence(sequence: Any, *, batched: bool = False) -> Dataset:
    """`sequence[0]`, `sequence[1]` and so on, of any object with `__len__` and `__getitem__`.

    `batched` says that each is a batch already, so that `fit` does not stack them.
    """
    return Dataset(SequenceSource(sequence, batched))


def from_generator(factory: Callable[[], Iterable[Any]], *, batched: bool = False) -> Dataset:
    """What `factory()` yields. It is called for each pass, and to be resumed must yield the same each time.

    `batched` says that it yields batches, so that `fit` does not stack them.
    """
    function("from_generator", factory, "lambda: read_records(path)")
    return Dataset(GeneratorSource(factory, batched))
