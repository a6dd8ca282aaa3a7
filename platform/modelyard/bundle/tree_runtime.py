"""Running boosted trees and random forests on LightGBM."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from modelyard.bundle.manifest import BundleError, RuntimeName
from modelyard.bundle.openmp import import_lightgbm
from modelyard.bundle.tree_text import Trees
from modelyard.tables.wording import quote

TREES = "trees.txt"
# For fewer rows than this, waking other threads costs more than it saves.
_ROWS_FOR_THREADS = 256
# A forest may see no row of a class in any of a row's leaves, which does not make that class impossible.
_LEAST_SHARE = 1e-6


class TreeRuntime:
    """From features, dense or sparse, to class probabilities or the scaled target."""

    NAME: ClassVar[RuntimeName] = "lightgbm"
    MEMBERS = (TREES,)
    device = "cpu"

    def __init__(self, trees: Trees) -> None:
        trees.check()
        lightgbm, text = import_lightgbm(), trees.text()
        try:
            self._booster = lightgbm.Booster(model_str=text)
        except lightgbm.basic.LightGBMError as error:
            raise BundleError(f"The bundle's trees are damaged: {quote(str(error), 300)}.") from error
        self._features, self._outputs = trees.features, trees.outputs
        self._divisor = len(trees.trees) // trees.outputs if trees.averaged else 1
        self.members = {TREES: text.encode()}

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
        return np.asarray(self._predict(features), np.float64).reshape(-1, self._outputs)

    def shapley_values(self, features: NDArray[np.float32]) -> NDArray[np.float64]:
        """TreeSHAP, by row, output and feature."""
        values = np.asarray(self._predict(features, pred_contrib=True), np.float64) / self._divisor
        if not np.isfinite(values).all():
            raise BundleError("The bundle's trees are damaged: their counts of rows do not add up.")
        return values.reshape(len(features), self._outputs, -1)[:, :, :-1]

    def _predict(self, features: Any, **options: bool) -> Any:
        if not isinstance(features, np.ndarray):
            from scipy.sparse import csr_matrix

            features = csr_matrix(features)
        threads = 0 if features.shape[0] >= _ROWS_FOR_THREADS else 1
        return self._booster.predict(features, num_threads=threads, **options)


def as_probabilities(outputs: NDArray[np.float64]) -> NDArray[np.float64]:
    """What `TreeRuntime.run` gave for a classifier, with a column for each class."""
    shares = np.maximum(np.hstack([1 - outputs, outputs]) if outputs.shape[1] == 1 else outputs, _LEAST_SHARE)
    probabilities: NDArray[np.float64] = shares / shares.sum(axis=1, keepdims=True)
    return probabilities
