"""L-BFGS (Liu and Nocedal, 1989), and a loop that runs it to a minimum."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from keel import lax
from keel import numpy as knp
from keel._core.array import Array, ArrayLike, as_array
from keel._core.pytree import tree_leaves, tree_map
from keel._primitives.promotion import cast
from keel._primitives.widening import widen
from keel._transforms.autodiff import value_and_grad
from keel.flatten_util import ravel_pytree
from keel.optim._base import (
    GradientTransformation,
    GradientTransformationExtraArgs,
    apply_updates,
    chain,
    first_count,
    next_count,
)
from keel.optim._linesearch import scale_by_zoom_linesearch
from keel.optim._scaling import identity, scale_by_learning_rate
from keel.optim._schedules import ScalarOrSchedule
from keel.optim._trees import each, like, stored, trained


class ScaleByLBFGSState(NamedTuple):
    """The parameters and gradients here are vectors of all the leaves, end to end."""

    count: Array  # type: ignore[assignment]
    params: Array
    updates: Array
    diff_params_memory: Array
    """(memory_size, size): the last steps s, in a ring."""
    diff_updates_memory: Array
    """The change y that each made to the gradient."""
    weights_memory: Array
    """1 / (s · y), or 0 for an empty place."""
    newest: Array
    """The last pair's place in the ring."""


def _vector(tree: Any) -> tuple[Array, Callable[[ArrayLike], Any]]:
    wide = tree_map(lambda leaf: widen(as_array(leaf)), tree)
    if others := [leaf.dtype for leaf in tree_leaves(wide) if leaf.kind != "f"]:
        raise TypeError(f"L-BFGS needs real floating-point parameters, but got {others[0]}.")
    return ravel_pytree(wide)


def _largest(vector: Array) -> Array:
    return knp.max(knp.abs(vector), initial=0)


def _length(vector: Array) -> Array:
    """The Euclidean norm, even where its square would overflow."""
    largest = _largest(vector)
    return largest * knp.sqrt(knp.sum(knp.square(vector / knp.where(largest == 0, 1, largest))))


def _remembering(state: ScaleByLBFGSState, position: Array, gradient: Array) -> ScaleByLBFGSState:
    s, y = position - state.params, gradient - state.updates
    weight = 1 / knp.sum(s * y)
    # Only pairs of positive curvature keep the estimate positive definite, and so the direction downhill.
    usable = (state.count > 0) & (weight > 0) & knp.isfinite(weight)
    place = knp.where(usable, (state.newest + 1) % len(state.weights_memory), state.newest)
    steps, changes, weights = (
        memory.at[place].set(knp.where(usable, like(new, memory), memory[place]))
        for memory, new in [
            (state.diff_params_memory, s),
            (state.diff_updates_memory, y),
            (state.weights_memory, weight),
        ]
    )
    # After a step that went nowhere the same memory would give the same direction again, so it is dropped.
    weights = knp.where(knp.any(s != 0), weights, 0)
    return ScaleByLBFGSState(next_count(state.count), position, gradient, steps, changes, weights, place)


def _direction(state: ScaleByLBFGSState, scale_init_precond: bool) -> Array:
    """The estimate of the inverse Hessian times the gradient, by the two-loop recursion."""
    steps, changes, weights = state.diff_params_memory, state.diff_updates_memory, state.weights_memory

    def back(vector: Array, place: Array) -> tuple[Array, Array]:
        alpha = knp.sum(weights[place] * steps[place] * vector)
        return vector - alpha * changes[place], alpha

    def forth(vector: Array, pair: tuple[Array, Array]) -> tuple[Array, None]:
        place, alpha = pair
        return vector + (alpha - knp.sum(weights[place] * changes[place] * vector)) * steps[place], None

    places = (state.newest - knp.arange(len(weights))) % len(weights)
    vector, alphas = lax.scan(back, state.updates, places)
    if scale_init_precond:
        weight, length = weights[state.newest], _length(changes[state.newest])
        vector /= knp.where(weight > 0, weight * length * length, knp.maximum(_length(state.updates), 1))
    direction: Array = lax.scan(forth, vector, (places, alphas), reverse=True)[0]
    return direction


def scale_by_lbfgs(memory_size: int = 10, scale_init_precond: bool = True) -> GradientTransformation:
    """Multiply the gradient by an estimate of the inverse Hessian, made from the last `memory_size` steps.

    The estimate starts from the identity. `scale_init_precond` multiplies that by (s · y) / (y · y) of the last step,
    and keeps the first step's length within 1.
    """
    if memory_size < 1:
        raise ValueError(f"memory_size must be at least 1, but is {memory_size}.")

    def init(params: Any) -> ScaleByLBFGSState:
        vector = _vector(params)[0]
        shapes = [vector.shape, vector.shape, (memory_size, vector.size), (memory_size, vector.size), (memory_size,)]
        position, gradient, steps, changes, weights = (knp.zeros(shape, vector.dtype) for shape in shapes)
        return ScaleByLBFGSState(first_count(), position, gradient, steps, changes, weights, first_count())

    def update(updates: Any, state: ScaleByLBFGSState, params: Any = None) -> tuple[Any, ScaleByLBFGSState]:
        if params is None:
            raise ValueError("L-BFGS needs the parameters. Call update(gradients, state, params, ...).")
        (gradient, unravel), position = _vector(updates), _vector(trained(params, updates))[0]
        if gradient.shape != state.params.shape:
            raise ValueError(
                f"L-BFGS was set up for {state.params.size} numbers, but got a gradient of {gradient.size}. "
                "Give `init` None for the parts that are not trained."
            )
        state = stored(_remembering(state, position, gradient), state)
        return each(like, unravel(like(_direction(state, scale_init_precond), gradient)), updates), state

    return GradientTransformation(init, update)


_LINESEARCH = scale_by_zoom_linesearch(max_linesearch_steps=20, initial_guess_strategy="one")


def lbfgs(
    learning_rate: ScalarOrSchedule | None = None,
    memory_size: int = 10,
    scale_init_precond: bool = True,
    linesearch: GradientTransformation | None = _LINESEARCH,
) -> GradientTransformationExtraArgs:
    """L-BFGS, for a smooth objective that is the same at each step.

    Call `update(grad, state, params, value=value, grad=grad, value_fn=objective)`.
    """
    return chain(
        scale_by_lbfgs(memory_size, scale_init_precond),
        scale_by_learning_rate(1.0 if learning_rate is None else learning_rate),
        identity() if linesearch is None else linesearch,
    )


class MinimizeResult(NamedTuple):
    params: Any
    value: Array
    steps: Array
    converged: Array
    """Whether the value is finite, and no element of the gradient is larger than the tolerance."""


class _Descent(NamedTuple):
    params: Any
    value: Array
    grad: Any
    state: Any
    steps: Array
    records: Array
    """The least value and the least size of the gradient so far."""
    idle: Array
    """The steps since either of them fell."""


# Near the limit of the precision the value stands still and the gradient shrinks unevenly, so idle steps are normal.
_PATIENCE = 20


def minimize(
    fun: Callable[[Any], ArrayLike],
    params: Any,
    *,
    max_steps: int = 1000,
    tolerance: float = 1e-5,
    memory_size: int = 10,
) -> MinimizeResult:
    """Run L-BFGS on `fun` from `params`, in one compiled loop, until no element of the gradient exceeds `tolerance`.

    It also stops, not converged, after `max_steps`, or when rounding allows no more progress. The tolerance is
    absolute, so scale the objective: a mean over standardised examples suits the default in float32.
    """
    optimizer = lbfgs(memory_size=memory_size)

    def measures(value: Array, grad: Any) -> Array:
        return knp.stack([value, like(_largest(_vector(grad)[0]), value)])

    def unfinished(now: _Descent) -> Array:
        steep = measures(now.value, now.grad)[1] > tolerance
        return steep & knp.isfinite(now.value) & (now.steps < max_steps) & (now.idle < _PATIENCE)

    def step(now: _Descent) -> _Descent:
        updates, state = optimizer.update(now.grad, now.state, now.params, value=now.value, grad=now.grad, value_fn=fun)
        value, grad = state[-1].value, state[-1].grad
        found = measures(value, grad)
        idle = knp.where(knp.any(found < now.records), 0, now.idle + 1)
        moved = apply_updates(now.params, updates)
        return _Descent(moved, value, grad, state, now.steps + 1, knp.minimum(found, now.records), idle)

    params = tree_map(lambda leaf: cast(leaf, knp.result_type(leaf)), params)
    state = optimizer.init(params)
    value, grad = stored(value_and_grad(fun)(params), (state[-1].value, params))
    start = _Descent(params, value, grad, state, first_count(), knp.full(2, math.inf, value.dtype), first_count())
    end = lax.while_loop(unfinished, step, start)
    converged = knp.isfinite(end.value) & (measures(end.value, end.grad)[1] <= tolerance)
    return MinimizeResult(end.params, end.value, end.steps, converged)
