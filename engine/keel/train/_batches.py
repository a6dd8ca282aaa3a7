"""How `fit`, `evaluate` and `predict` take their data."""

from typing import Any, NamedTuple

from keel import data as sources
from keel._core.pytree import tree_leaves
from keel.data import Dataset


class Batch(NamedTuple):
    inputs: Any
    targets: Any
    weights: Any = None

    @property
    def size(self) -> int:
        return len(tree_leaves((self.targets, self.inputs))[0])


def batched(data: Any, batch_size: int | None, default_size: int, shuffle_seed: int | None = None) -> Dataset:
    """Arrays are shuffled if there is a seed. A `Dataset` keeps its own order, and its own batches if it has any."""
    examples = data if isinstance(data, Dataset) else sources.from_arrays(data)
    if shuffle_seed is not None and examples is not data:
        examples = examples.shuffle(shuffle_seed)
    if not examples.is_batched:
        return examples.batch(default_size if batch_size is None else batch_size)
    if batch_size is not None:
        raise ValueError("This dataset is batched already. Leave out batch_size, or the dataset's own batch().")
    return examples


def labelled(element: Any) -> Batch:
    if not isinstance(element, tuple | list) or len(element) not in (2, 3):
        found = f"{len(element)} items" if isinstance(element, tuple | list) else f"a {type(element).__name__}"
        raise TypeError(
            f"The data must be (inputs, targets) or (inputs, targets, weights), or a Dataset of those, but has "
            f"{found}. Several inputs go in a tuple or a dict of their own."
        )
    return Batch(*element)
