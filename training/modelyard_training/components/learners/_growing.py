"""Growing trees on LightGBM, a round at a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from modelyard.bundle.openmp import import_lightgbm
from modelyard.bundle.preprocessing import Preprocessing, Scaling
from modelyard.bundle.tree_text import Trees
from modelyard.tables.wording import quote
from modelyard_training.components._ports import Features
from modelyard_training.components.learners._encoding import code_positions
from modelyard_training.components.learners._tree_params import RandomForestParams, TreeParams, lightgbm_settings
from modelyard_training.graph.params import Fault

# With fewer values than this, threads spend longer waiting for each other than working.
_CELLS_FOR_THREADS = 100_000


def target_scaling(params: TreeParams, features: Features) -> Scaling | None:
    if features.classes or isinstance(params, RandomForestParams) or params.loss != "poisson":
        return features.preprocessing.target
    if features.y.min() < 0:
        message = f"The Poisson loss is for counts, but {quote(features.target.name)} holds {features.y.min():g}."
        raise Fault(f"{message} Use the squared loss.", param="loss")
    return Scaling(centre=0, scale=float(features.y.mean()))


@dataclass(frozen=True)
class Binned:
    """Rows as LightGBM keeps them, with their class numbers or scaled targets."""

    dataset: Any
    y: NDArray[Any]
    settings: dict[str, Any]

    @classmethod
    def of(cls, x: Any, features: Features, preprocessing: Preprocessing, params: TreeParams, threads: int = 0) -> Self:
        """With 0 threads, OpenMP takes the number from the workload's environment, unless the table is small."""
        threads = 1 if x.size < _CELLS_FOR_THREADS else threads
        y = preprocessing.target(features.y) if preprocessing.target else features.y
        settings = lightgbm_settings(params, len(features.classes or []), *x.shape) | {"num_threads": threads}
        dataset = import_lightgbm().Dataset(x, y, categorical_feature=code_positions(preprocessing), params=settings)
        return cls(dataset.construct(), y, settings)

    def take(self, positions: NDArray[np.intp]) -> Self:
        positions = np.sort(positions)
        return replace(self, dataset=self.dataset.subset(positions).construct(), y=self.y[positions])

    def beside(self, x: Any, y: NDArray[Any]) -> Self:
        """Other rows, in the same bins."""
        dataset = import_lightgbm().Dataset(x, y, reference=self.dataset, params=self.settings)
        return replace(self, dataset=dataset.construct(), y=y)


class Growth:
    """A forest is boosting whose gradients never change: each tree fits the target itself, or a class's indicator,
    and the trees are averaged. That gives a leaf's true class shares, which LightGBM's own `rf` mode does not.
    """

    def __init__(self, training: Binned, validation: Binned | None = None) -> None:
        self._training, self._validation = training, validation
        self._booster = import_lightgbm().Booster(training.settings, training.dataset)
        if validation:
            self._booster.add_valid(validation.dataset, "validation")
        self._is_forest = training.settings["objective"] == "none"
        if self._is_forest:
            self._gradients = np.asfortranarray(-self._goal(training), np.float32)
            self._hessians = np.ones_like(self._gradients)
        # The rounds whose trees are kept, and their validation loss.
        self.rounds, self.loss = 0, np.inf

    def grow(self, rounds: int, patience: int, carry_on: Callable[[int, float | None], bool]) -> None:
        """`carry_on` gets each round's number and validation loss."""
        for _ in range(rounds):
            if self._is_forest:
                self._booster.update(fobj=lambda *_: (self._gradients, self._hessians))
            elif self._booster.update() and self.rounds and self._training.settings["bagging_fraction"] == 1:
                return
            done = self._booster.current_iteration()
            loss = self._loss(self._validation, self._booster.eval_valid) if self._validation else None
            if loss is None or loss < self.loss or not self.rounds:
                self.rounds, self.loss = done, np.inf if loss is None else loss
            if not carry_on(done, loss) or done - self.rounds >= patience:
                return

    def training_loss(self) -> float:
        return self._loss(self._training, self._booster.eval_train)

    def predict(self, x: Any) -> NDArray[np.float64]:
        threads = self._training.settings["num_threads"]
        outputs = self._booster.predict(x, num_iteration=self.rounds, num_threads=threads).reshape(x.shape[0], -1)
        return np.asarray(outputs / self.rounds if self._is_forest else outputs)

    def trees(self) -> Trees:
        trees = Trees.parse(self._booster.model_to_string(num_iteration=self.rounds))
        if not self._is_forest:
            return trees
        # Boosting gives 0 to a tree that found no split, where a forest needs the mean.
        means = [repr(float(mean)) for mean in np.atleast_1d(self._goal(self._training).mean(axis=0))]
        mended = [
            tree | {"leaf_value": means[number % trees.outputs]} if tree["num_leaves"] == "1" else tree
            for number, tree in enumerate(trees.trees)
        ]
        return replace(trees, trees=mended, averaged=True)

    def _goal(self, rows: Binned) -> NDArray[np.float32]:
        outputs = rows.settings["num_class"]
        return np.asarray(rows.y[:, None] == np.arange(outputs) if outputs > 1 else rows.y, np.float32)

    def _loss(self, rows: Binned, evaluate: Callable[..., Any]) -> float:
        def squared_error(sums: NDArray[np.float64], _: object) -> tuple[str, float, bool]:
            errors = sums / self._booster.current_iteration() - self._goal(rows)
            return "squared", float(np.square(errors).sum() / len(errors)), False

        return float(evaluate(squared_error if self._is_forest else None)[0][2])
