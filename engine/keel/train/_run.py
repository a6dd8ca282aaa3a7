"""A training, as its callbacks see it and as `fit` returns it."""

from collections.abc import Callable, Mapping
from typing import Any

from keel._core.pytree import tree_leaves, tree_structure
from keel.train._scoring import Scoring
from keel.train._step import State, shared, strong

VALIDATION = "validation_"


def layout_of(model: Any) -> Any:
    return [(leaf.shape, leaf.dtype) for leaf in tree_leaves(model)], tree_structure(model)


class Run:
    """`epoch` counts the epochs that have finished, `step` all steps, and `batch` those of this epoch.

    `history` has a list with a value for each finished epoch: under "loss", each metric's name, and the same names
    after "validation_".
    """

    def __init__(self, state: State, scoring: Scoring, epochs: int, batches: int | None, *, validates: bool) -> None:
        self._state, self._scoring = state, scoring
        self._layout, self._reshaped = layout_of(state.model), False
        self._seconds_before = 0.0  # What this call had taken when its program was interrupted.
        self._gradients: Callable[[], Any] | None = None
        self.epochs = epochs
        self.batches_per_epoch = batches
        """None if the data does not know its length."""
        self.epoch = self.step = self.batch = 0
        prefixes = ("", VALIDATION) if validates else ("",)
        self.higher_is_better = {p + m.name: m.higher_is_better for p in prefixes for m in scoring.all()}
        self.history: dict[str, list[float]] = {name: [] for name in self.higher_is_better}
        self.kept: dict[str, Any] = {}
        """Pytrees that callbacks want in checkpoints. Each is put here, in its lasting structure, by `on_start`."""
        self.resumed_from: int | None = None
        """The step of the checkpoint that this call of `fit` began with."""
        self.stop_reason: str | None = None
        self.best_epoch: int | None = None
        """The epoch whose weights `EarlyStopping` has restored, counted from 1."""

    @property
    def model(self) -> Any:
        """The model as it is now. Later steps do not change what this gives."""
        return shared(self._state.model)

    @model.setter
    def model(self, model: Any) -> None:
        self._state = self._state._replace(model=strong(model))
        self._reshaped = layout_of(self._state.model) != self._layout

    def _local(self) -> State:
        """The state as far as this process has it. The key, the loss's total and the loss scale are always whole."""
        return self._state

    def _restart_totals(self) -> None:
        self._state = self._state._replace(totals=self._scoring.start())

    def _check_layout(self) -> None:
        """The optimiser's state and the checkpoints are laid out as the first model was."""
        if self._reshaped:
            raise ValueError(
                "A callback set run.model to a model with other layers, shapes, dtypes or frozen parts. During a "
                "training only the arrays' values can change: call fit again with the new model."
            )

    @property
    def optimizer_state(self) -> Any:
        return shared(self._state.optimizer)

    @property
    def loss_scale(self) -> float | None:
        scale = self._local().loss_scale
        return None if scale is None else float(scale.scale)

    def gradients(self) -> Any:
        """The loss's gradients by the trainable weights as they are now, on the latest batch of full size.

        A step does not keep its gradients, so this costs about as much as one, and is compiled on first use. It is
        None before this call of `fit` has taken a step, and after it has returned.
        """
        return self._gradients and self._gradients()

    def running(self) -> dict[str, float]:
        """The loss and metrics over this epoch's batches so far."""
        return self._scoring.results(self._local().totals)

    def latest(self) -> Mapping[str, float]:
        """The values of the last finished epoch."""
        return {name: values[-1] for name, values in self.history.items() if values}

    def stop(self, reason: str = "a callback asked for it") -> None:
        """End the training after this step. An epoch that has begun is still validated and recorded."""
        self.stop_reason = self.stop_reason or reason

    def __repr__(self) -> str:
        values = "".join(f", {name}={value:.4g}" for name, value in self.latest().items())
        return f"Run(epoch={self.epoch}, step={self.step}{values})"
