"""Error feedback: what a code leaves out of a message is kept, and added to the next (Seide et al., 2014).

Both directions are compressed, so there are two such residuals for each weight (Tang et al., 2019).
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from keel import numpy as knp
from keel._core.array import Array
from keel._core.dtypes import NDArray
from keel._core.paths import leaf_paths
from keel._core.pytree import tree_leaves, tree_map
from keel._core.types import Shape
from keel.train._saving import CheckpointError
from keel.train._splits import Split

T = TypeVar("T")

# What a checkpoint calls each residual, before the path of its weight.
_PUSHED = "unsent"
GRADIENTS = "unreturned"
"""The owners send back sums of gradients."""
CHANGES = "unapplied"
"""The owners send back changes of the weights."""


class Residuals(NamedTuple):
    """Float32 arrays, one of each kind for each weight that is compressed."""

    pushed: list[Any]
    """Of this member's own gradients, whole."""
    pulled: list[Any]
    """Of what it sends as an owner, in parts."""


def unless_spoilt(finite: Array, new: T, old: T) -> T:
    """A step with NaN or ∞ may be skipped, and must then leave no trace in later ones."""
    kept: T = tree_map(lambda after, before: knp.where(finite, after, before), new, old)
    return kept


class Feedback:
    """Which weights are compressed, and their residuals' way into a checkpoint and back."""

    def __init__(
        self, trainable: Any, splits: Mapping[Shape, Split], returned: str | None, leave_out: Collection[int] = ()
    ) -> None:
        """`returned` is `GRADIENTS`, `CHANGES`, or None if nothing is. `splits` has the shapes to compress."""
        leaves, paths = tree_leaves(trainable), list(leaf_paths(trainable))
        self.places = [n for n, x in enumerate(leaves) if x.kind == "f" and x.shape in splits and n not in leave_out]
        """Among the leaves. Scalars and complex weights are sent as they are."""
        self.splits = [splits[leaves[n].shape] for n in self.places]
        self._weights = [(paths[n], leaves[n].shape) for n in self.places]
        self._returned = returned

    def stored(self, every: Sequence[Residuals]) -> dict[str, NDArray]:
        arrays = {}
        for n, ((path, _), split) in enumerate(zip(self._weights, self.splits, strict=True)):
            arrays[_PUSHED + path] = np.stack([own.pushed[n] for own in every])
            if self._returned:
                arrays[self._returned + path] = split.joined([np.asarray(own.pulled[n]) for own in every])
        return arrays

    def restored(self, stored: Mapping[str, NDArray], index: int) -> Residuals:
        """Only their sum reaches the weights, so another number of members shares it equally."""
        residuals = Residuals([], [])
        for (path, shape), split in zip(self._weights, self.splits, strict=True):
            every = _array(stored, _PUSHED + path, shape, stacked=True)
            pushed = every[index] if len(every) == split.members else every.sum(0) / split.members
            if self._returned != GRADIENTS:
                pushed = pushed + _array(stored, GRADIENTS + path, shape) / split.members
            residuals.pushed.append(pushed.copy())
            if self._returned:
                residuals.pulled.append(split.part(_array(stored, self._returned + path, shape), index))
        return residuals


def _array(stored: Mapping[str, NDArray], name: str, shape: Shape, *, stacked: bool = False) -> NDArray:
    found = np.asarray(stored[name]) if name in stored else np.zeros((1,) * stacked + shape, np.float32)
    if found.shape[stacked:] != shape or found.dtype != np.float32:
        raise CheckpointError(
            f"The checkpoint's residual {name} is {found.dtype} of shape {found.shape}, which does not fit a weight of "
            f"shape {shape}. To start again, use an empty folder."
        )
    return found
