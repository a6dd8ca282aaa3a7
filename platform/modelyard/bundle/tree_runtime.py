"""Running boosted trees and random forests on LightGBM."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from modelyard.bundle.manifest import BundleError, RuntimeName
from modelyard.bundle.tree_library import CONTRIBUTIONS, Booster
from modelyard.bundle.tree_text import Trees

TREES = "trees.txt"
# A forest may see no row of a class in any of a row's leaves, which does not make that class impossible.
_LEAST_SHARE = 1e-6


class TreeRuntime:
    """From features, dense or sparse, to class probabilities or the scaled target."""

    NAME: ClassVar[RuntimeName] = "lightgbm"
    MEMBERS = (TREES,)
    device = "cpu"

    def __init__(self, trees: Trees) -> None:
        trees.check()
        text = trees.text().encode()
        self._booster = Booster(text, trees.features, trees.outputs)
        self.has_shapley_values = not any("is_linear" in tree for tree in trees.trees)
        self._sums_to_one = not (trees.objective or "").startswith("multiclassova")
        self._features, self._outputs = trees.features, trees.outputs
        self._divisor = len(trees.trees) // trees.outputs if trees.averaged else 1
        self.members = {TREES: text}

    @classmethod
    def from_members(cls, members: Mapping[str, bytes]) -> Self:
        return cls(Trees.parse(members[TREES].decode(errors="replace")))

    def check_shapes(self, features: int, outputs: int) -> None:
        if self._features != features:
            raise BundleError(f"The bundle's trees do not take the {features:,} features they are given.")
        if self._outputs != (1 if outputs == 2 else outputs):
            raise BundleError(f"The bundle's trees do not give the {outputs:,} outputs that its manifest needs.")

    def warm_up(self, features: int) -> None:
        self.run(np.zeros((1, features), np.float32))

    def run(self, features: Any) -> NDArray[np.float64]:
        """With two classes there is one output, for the second."""
        return self._booster.predict(features)

    def shapley_values(self, features: NDArray[np.floating]) -> NDArray[np.float64]:
        """TreeSHAP, by row, output and feature."""
        values = self._booster.predict(features, CONTRIBUTIONS) / self._divisor
        if not np.isfinite(values).all():
            raise BundleError("The bundle's trees are damaged: their counts of rows do not add up.")
        return values.reshape(len(features), self._outputs, -1)[:, :, :-1]

    def probabilities(self, outputs: NDArray[np.float64]) -> NDArray[np.float64]:
        """Where each class has a classifier of its own, their shares stay as LightGBM gives them."""
        return as_probabilities(outputs) if self._sums_to_one else outputs


def as_probabilities(outputs: NDArray[np.float64]) -> NDArray[np.float64]:
    """What `TreeRuntime.run` gave for a classifier, with a column for each class."""
    shares: NDArray[np.float64] = np.maximum(
        np.concatenate([1 - outputs, outputs], 1) if outputs.shape[1] == 1 else outputs, _LEAST_SHARE
    )
    shares /= np.add.reduce(shares, axis=1, keepdims=True)
    return shares
