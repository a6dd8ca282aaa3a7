"""One step of training as a pure function: forward, backward, update."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from keel import nn, optim, random
from keel import numpy as knp
from keel._core import dtypes
from keel._core.array import Array, as_array
from keel._core.dtypes import DType
from keel._core.pytree import tree_leaves, tree_map
from keel._primitives.elementwise import convert
from keel._transforms.autodiff import value_and_grad
from keel._transforms.jit import jit
from keel.optim._gating import ApplyIfFiniteState
from keel.train._batches import Batch
from keel.train._precision import LossScale, all_finite
from keel.train._scoring import Scoring, call, check_model


class State(NamedTuple):
    """All that a step changes."""

    model: Any
    optimizer: Any
    key: random.KeyArray
    totals: list[Any]
    """The loss and metrics of the epoch so far."""
    loss_scale: LossScale | None


def shared(tree: Any) -> Any:
    """The same values as new arrays, at no cost. They survive when the others are donated, and the other way round."""
    return tree_map(lambda leaf: leaf.__copy__() if isinstance(leaf, Array) else leaf, tree)


def strong(tree: Any) -> Any:
    """Arrays that are not weakly typed. A step would make them so, and then have to be compiled again."""
    return tree_map(lambda x: convert(as_array(x), as_array(x).dtype).__copy__(), tree)


def strong_model(model: Any) -> Any:
    try:
        return strong(model)
    except TypeError as error:
        raise TypeError(
            f"The model must be a keel.nn.Module whose leaves are arrays. {error} "
            "Declare other fields with keel.nn.field(static=True)."
        ) from None


def either(condition: Array, new: Any, old: Any) -> Any:
    return tree_map(lambda a, b: knp.where(condition, a, b), new, old)


def in_dtypes_of(new: Any, old: Any) -> Any:
    """An optimiser may answer in a wider dtype than it was started in."""
    return tree_map(lambda a, b: convert(as_array(a), b.dtype), new, old)


@jit
def is_sound(model: Any) -> Array:
    """What is not trained may hold −∞, as an attention mask does."""
    trainable, fixed = nn.partition(model)
    return all_finite((trainable, [knp.maximum(leaf, 0) for leaf in tree_leaves(fixed) if leaf.kind == "f"]))


def is_guarded(optimizer_state: Any) -> bool:
    """Whether the optimiser has an `apply_if_finite` in it."""

    def is_guard(node: Any) -> bool:
        return isinstance(node, ApplyIfFiniteState)

    return any(map(is_guard, tree_leaves(optimizer_state, is_guard)))


@dataclass(frozen=True)
class Trainer:
    scoring: Scoring
    optimizer: optim.GradientTransformation
    penalty: Callable[[Any], Any] | None
    half: DType | None

    def start(self, model: Any, key: random.KeyArray) -> State:
        check_model(model)
        model = strong_model(model)
        trainable, _ = nn.partition(model)
        if not tree_leaves(trainable):
            raise ValueError("The model has nothing to train: it has no weights, or all of them are frozen.")
        scale = LossScale.start() if self.half is not None and self.half == dtypes.FLOAT16 else None
        return State(model, strong(self.optimizer.init(trainable)), key, self.scoring.start(), scale)

    def _objective(self, state: State, batch: Batch, full_size: int, dropout_key: Any) -> Callable[[Any], Any]:
        fixed, scale = nn.partition(state.model)[1], state.loss_scale

        def objective(weights: Any) -> tuple[Array, Any]:
            model = nn.combine(weights, fixed)
            outputs, updated = call(model, batch.inputs, self.half, dropout_key)
            value = self.scoring.objective(outputs, batch)
            value = value if self.penalty is None else value + self.penalty(model)
            # A mean over a short batch would give each of its examples more pull than the others have.
            value *= batch.size / full_size
            return value if scale is None else value * scale.scale, (value, outputs, nn.partition(updated)[1])

        return objective

    def gradients(self, state: State, batch: Batch, full_size: int) -> Any:
        """Those that a step from this state on this batch would follow."""
        objective = self._objective(state, batch, full_size, random.split(state.key)[1])
        gradients = value_and_grad(objective, has_aux=True)(nn.partition(state.model)[0])[1]
        return gradients if state.loss_scale is None else state.loss_scale.unscale(gradients)

    def step(self, state: State, batch: Batch, full_size: int) -> tuple[State, Array]:
        """The next state, and the batch's loss."""
        key, dropout_key = random.split(state.key)
        trainable, fixed = nn.partition(state.model)
        scale, objective = state.loss_scale, self._objective(state, batch, full_size, dropout_key)
        (_, (value, outputs, moved)), gradients = value_and_grad(objective, has_aux=True)(trainable)
        gradients = gradients if scale is None else scale.unscale(gradients)
        extra = {"value": value, "grad": gradients, "value_fn": lambda weights: objective(weights)[1][0]}
        extra = extra if isinstance(self.optimizer, optim.GradientTransformationExtraArgs) else {}
        updates, optimizer = self.optimizer.update(gradients, state.optimizer, trainable, **extra)
        totals = self.scoring.add(state.totals, outputs, batch)
        if scale is not None or is_guarded(optimizer):
            # A batch that is skipped must not leave its NaN in the running statistics or the history.
            finite = all_finite(gradients)
            moved = either(finite, moved, fixed)
            totals = either(finite | knp.isfinite(value), totals, state.totals)
        learnt = nn.combine(optim.apply_updates(trainable, updates), moved), optimizer
        if scale is not None:
            learnt, scale = either(finite, learnt, (state.model, state.optimizer)), scale.adjust(finite)
        after = in_dtypes_of(learnt, (state.model, state.optimizer))
        return State(after[0], after[1], key, totals, scale), value
