"""One member's part in a step of training. With the others' it gives what `Trainer.step` does for the whole batch."""

from collections.abc import Callable
from typing import Any, NamedTuple

from keel import lax, nn, optim, random
from keel import numpy as knp
from keel._core.array import Array
from keel._core.pytree import tree_flatten, tree_leaves, tree_map
from keel._parallel.portions import Deal
from keel._transforms.autodiff import value_and_grad
from keel.train._batches import Batch
from keel.train._buckets import summed
from keel.train._precision import all_finite
from keel.train._sharing.forward import Forward
from keel.train._sharing.scoring import Scores, rides
from keel.train._step import State, Trainer, either, in_dtypes_of, is_guarded, is_sound
from keel.train._strategy import AXIS, Learnt, Plan


class Held(NamedTuple):
    """All that a member keeps from step to step."""

    state: State
    """With this member's part of each array that the plan cuts."""
    residuals: Any


class _Seen(NamedTuple):
    value: Array
    """This member's term of the objective, with no loss scale."""
    tallies: list[Any]
    """With this member's examples. Those that ride have no others."""
    fixed: Any
    """With the new running statistics."""


def _with_slope(value: Array, gradients: Any, weights: Any) -> Array:
    """`value`, as a function of `weights` that has these gradients."""
    rises = tree_map(lambda g, w: knp.sum(g * (w - lax.stop_gradient(w))), gradients, weights)
    return value + sum(tree_leaves(rises))


class SharedTrainer:
    """Its methods are traced with `AXIS` in scope. The sum of the members' objectives is the batch's."""

    def __init__(self, trainer: Trainer, plan: Plan, local_batch: bool) -> None:
        self._trainer, self._plan = trainer, plan
        self._forward = Forward(trainer.half, local_batch=local_batch)
        self._scores = Scores(trainer.scoring, local_batch=local_batch)
        self._riding = {n: metric for n, metric in enumerate(trainer.scoring.all()) if rides(metric)}

    def _objective(self, state: State, batch: Batch, examples: int, full_size: int) -> Callable[[Any], Any]:
        """As a function of the whole model."""
        trainer, deal, scale = self._trainer, Deal(examples, self._plan.size), state.loss_scale
        dropout_key = random.split(state.key)[1]

        def objective(model: Any) -> tuple[Array, _Seen]:
            applied = self._forward(model, batch.inputs, deal, dropout_key)
            before = [self._riding[n].init() if n in self._riding else own for n, own in enumerate(state.totals)]
            value, tallies = self._scores(before, applied, batch, deal)
            assert value is not None
            value = value if trainer.penalty is None else value + trainer.penalty(model) / deal.members
            value *= examples / full_size
            seen = _Seen(value, tallies, nn.partition(applied.model)[1])
            return value if scale is None else value * scale.scale, seen

        return objective

    def _own_gradients(self, state: State, objective: Callable[[Any], Any]) -> tuple[Any, _Seen]:
        trainable, fixed = nn.partition(state.model)
        differentiated = value_and_grad(lambda own: self._plan.call(objective, nn.combine(own, fixed)), has_aux=True)
        (_, seen), gradients = differentiated(trainable)
        return gradients if state.loss_scale is None else state.loss_scale.unscale(gradients), seen

    def step(self, held: Held, batch: Batch, examples: int, full_size: int) -> tuple[Held, Array]:
        """What the member holds next, and the loss of the whole batch."""
        trainer, state, scale = self._trainer, held.state, held.state.loss_scale
        trainable, fixed = nn.partition(state.model)
        objective = self._objective(state, batch, examples, full_size)
        gradients, seen = self._plan.differentiated(lambda: self._own_gradients(state, objective))

        def value_fn(weights: Any) -> Array:
            """A line search differentiates it, and the derivative of a `psum` would be this member's alone."""
            own = value_and_grad(lambda weights: self._plan.call(objective, nn.combine(weights, fixed))[1].value)
            return _with_slope(*summed(own(lax.stop_gradient(weights))), weights)

        def learn(gradients: Any, weights: Any, before: Any, riders: Any) -> Learnt:
            extra = {"value": riders[0], "grad": gradients, "value_fn": value_fn}
            extra = extra if isinstance(trainer.optimizer, optim.GradientTransformationExtraArgs) else {}
            updates, after = trainer.optimizer.update(gradients, before, weights, **extra)
            learnt = optim.apply_updates(weights, updates), after
            finite = all_finite(gradients) if scale is not None or is_guarded(before) else None
            if scale is not None and finite is not None:
                learnt = either(finite, learnt, (weights, before))
            weights, after = in_dtypes_of(learnt, (weights, before))
            return Learnt(weights, after, (finite, riders))

        riders = seen.value, {n: seen.tallies[n].high for n in self._riding}
        learnt, residuals = self._plan.update(learn, gradients, trainable, state.optimizer, riders, held.residuals)
        finite, (value, sums) = learnt.notes
        moved = seen.fixed
        totals = [state.totals[n].plus(sums[n]) if n in sums else own for n, own in enumerate(seen.tallies)]
        if finite is not None:
            moved, totals = either(finite, moved, fixed), either(finite | knp.isfinite(value), totals, state.totals)
        model = nn.combine(learnt.trainable, in_dtypes_of(moved, fixed))
        key, scale = random.split(state.key)[0], scale and scale.adjust(finite)
        return Held(State(model, learnt.optimizer_state, key, totals, scale), residuals), value

    def gradients(self, state: State, batch: Batch, examples: int, full_size: int) -> Any:
        """A model with the batch's gradients in place of its trainable weights, cut as those are."""
        gradients = self._own_gradients(state, self._objective(state, batch, examples, full_size))[0]
        trained = set(map(id, tree_leaves(gradients)))
        leaves, structure = tree_flatten(nn.combine(gradients, nn.partition(state.model)[1]))
        shared = {n: leaf for n, leaf in enumerate(leaves) if id(leaf) in trained and self._plan.model_cuts[n] is None}
        return structure.unflatten((dict(enumerate(leaves)) | summed(shared)).values())

    def is_sound(self, model: Any) -> Any:
        return lax.psum(~is_sound(model), AXIS) == 0
