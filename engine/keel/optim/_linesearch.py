"""A search for a step that meets the strong Wolfe conditions (Nocedal and Wright, algorithms 3.5 and 3.6)."""

import inspect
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
from keel.optim._base import GradientTransformationExtraArgs, apply_updates, first_count
from keel.optim._trees import chosen, each, filled, like, merged, stored, trained


class ZoomLinesearchInfo(NamedTuple):
    num_linesearch_steps: Array
    decrease_error: Array
    """By how much the step misses the condition of sufficient decrease; 0 if it meets it."""
    curvature_error: Array
    """The same for the condition on the slope."""


class ScaleByZoomLinesearchState(NamedTuple):
    learning_rate: Array
    value: Array
    """The objective after the step, or ∞ before the first."""
    grad: Any
    info: ZoomLinesearchInfo


class _Point(NamedTuple):
    step: Array
    value: Array
    slope: Array


class _Search(NamedTuple):
    low: _Point
    """The best point so far, which has sufficient decrease. The function falls from it towards `high`."""
    high: _Point
    """The other end of the bracket. Its step is ∞ until there is one."""
    grad: Any
    """At `low`."""
    trial: Array
    trials: Array
    done: Array


def _slope(grad: Any, direction: Any) -> Any:
    products = each(lambda d, g: knp.sum(widen(as_array(d)) * widen(as_array(g))), direction, grad)
    return sum(tree_leaves(products))


def _between(low: _Point, high: _Point, noise: Array) -> Array:
    """The next trial: the minimum of the cubic through both ends, kept a tenth of the bracket from each."""
    width, rise = high.step - low.step, high.value - low.value
    a, b = low.slope * width, high.slope * width
    bend = a + b - 3 * rise
    size = knp.maximum(knp.abs(bend), knp.maximum(knp.abs(a), knp.abs(b)))
    root = size * knp.sqrt(knp.square(bend / size) - (a / size) * (b / size))
    # Values that differ only by rounding say nothing, but the slopes still show where they cross zero.
    share = knp.where(knp.abs(rise) <= noise, a / (a - b), 1 - (b + root - bend) / (b - a + 2 * root))
    blind = knp.where(low.step == 0, 0.1, 0.5)
    return low.step + width * knp.where(knp.isfinite(share), knp.clip(share, 0.1, 0.9), blind)


def _keywords_of(function: Callable[..., Any], offered: dict[str, Any]) -> dict[str, Any]:
    parameters = inspect.signature(function).parameters if offered else {}
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return offered
    return {name: value for name, value in offered.items() if name in parameters}


def scale_by_zoom_linesearch(
    max_linesearch_steps: int,
    max_learning_rate: float | None = None,
    tol: float = 0.0,
    increase_factor: float = 2.0,
    slope_rtol: float = 1e-4,
    curv_rtol: float = 0.9,
    approx_dec_rtol: float | None = 1e-6,
    stepsize_precision: float = 1e-5,
    initial_guess_strategy: str = "keep",
) -> GradientTransformationExtraArgs:
    """Scale the updates u by a step t at which φ(t) = value_fn(params + t · u) has, to within `tol`,

        φ(t) ≤ φ(0) + slope_rtol · t · φ′(0)   and   |φ′(t)| ≤ curv_rtol · |φ′(0)|.

    Where rounding hides the decrease, φ(t) ≤ φ(0) + approx_dec_rtol · |φ(0)| with φ′(t) ≤ (2 slope_rtol − 1) · φ′(0)
    stands in for the first (Hager and Zhang, 2005). The first trial is 1 ("one") or the last step ("keep"), and a trial
    that gives NaN or ∞ counts as too long. When the trials run out, or the bracket is within `stepsize_precision` of
    the step, the best step that met the first condition is taken; if there is none, or u is not downhill, t is 0.

    `update` needs the parameters, and `value=`, `grad=` and `value_fn=`. It passes `value_fn` the keywords it takes.
    """
    if initial_guess_strategy not in ("one", "keep"):
        raise ValueError(f"initial_guess_strategy must be 'one' or 'keep', not {initial_guess_strategy!r}.")
    longest = math.inf if max_learning_rate is None else max_learning_rate

    def errors(start: _Point, point: _Point) -> tuple[Array, Array]:
        decrease = point.value - start.value - slope_rtol * point.step * start.slope
        if approx_dec_rtol is not None:
            rise = point.value - start.value - approx_dec_rtol * knp.abs(start.value)
            decrease = knp.fmin(decrease, knp.maximum(rise, point.slope - (2 * slope_rtol - 1) * start.slope))
        return knp.maximum(decrease, 0), knp.maximum(knp.abs(point.slope) - curv_rtol * knp.abs(start.slope), 0)

    def advance(search: _Search, start: _Point, point: _Point, grad: Any) -> _Search:
        low, high, noise = search.low, search.high, (approx_dec_rtol or 0) * knp.abs(start.value)
        decrease, curvature = errors(start, point)
        decreased = knp.isfinite(point.value) & knp.isfinite(point.slope) & (decrease <= tol)
        accepted = decreased & (curvature <= tol)
        better = accepted | (decreased & ~(point.value > low.value + noise))
        passed = (point.slope > 0) == (high.step > low.step)
        low, high = chosen(better, point, low), chosen(better, chosen(passed, low, high), point)
        bracketed = knp.isfinite(high.step)
        trial = knp.where(bracketed, _between(low, high, noise), knp.minimum(low.step * increase_factor, longest))
        stuck = knp.where(bracketed, knp.abs(high.step - low.step) <= stepsize_precision * low.step, trial == low.step)
        return _Search(low, high, chosen(better, grad, search.grad), trial, search.trials + 1, accepted | stuck)

    def init(params: Any) -> ScaleByZoomLinesearchState:
        dtype = knp.result_type(knp.float32, *map(knp.result_type, tree_leaves(params)))
        rate, value, *missed = (knp.full((), x, dtype) for x in (1, math.inf, math.inf, math.inf))
        return ScaleByZoomLinesearchState(rate, value, filled(params), ZoomLinesearchInfo(first_count(), *missed))

    def update(
        updates: Any,
        state: ScaleByZoomLinesearchState,
        params: Any = None,
        *,
        value: ArrayLike | None = None,
        grad: Any = None,
        value_fn: Callable[..., ArrayLike] | None = None,
        **extra_args: Any,
    ) -> tuple[Any, ScaleByZoomLinesearchState]:
        if params is None or value is None or grad is None or value_fn is None:
            raise TypeError("A line search needs update(grad, state, params, value=value, grad=grad, value_fn=loss).")
        keywords = _keywords_of(value_fn, extra_args)
        objective = value_and_grad(lambda moving: value_fn(merged(moving, params), **keywords))

        def point(*numbers: ArrayLike) -> _Point:
            return _Point(*(cast(number, state.value.dtype) for number in numbers))

        def scaled(step: Array) -> Any:
            return tree_map(lambda u: like(knp.where(step == 0, 0, step * u), u), updates)

        def attempt(search: _Search) -> _Search:
            reached, gradient = objective(apply_updates(trained(params, updates), scaled(search.trial)))
            return advance(search, start, point(search.trial, reached, _slope(gradient, updates)), gradient)

        start, last = point(0, value, _slope(grad, updates)), state.learning_rate
        guess = knp.minimum(knp.where((last > 0) & (initial_guess_strategy == "keep"), last, 1), longest)
        gradient = each(like, trained(grad, updates), state.grad)
        first = _Search(start, point(math.inf, math.inf, math.inf), gradient, guess, first_count(), ~(start.slope < 0))
        end = lax.while_loop(lambda search: ~search.done & (search.trials < max_linesearch_steps), attempt, first)
        info = ZoomLinesearchInfo(end.trials, *errors(start, end.low))
        after = ScaleByZoomLinesearchState(end.low.step, end.low.value, end.grad, info)
        return scaled(end.low.step), stored(after, state)

    return GradientTransformationExtraArgs(init, update)


def value_and_grad_from_state(value_fn: Callable[..., ArrayLike]) -> Callable[..., tuple[Array, Any]]:
    """`value_and_grad(value_fn)`, taking also `state=`, from which it reuses what the last line search computed.

    That is right only while the objective stays the same from step to step, so not with mini-batches.
    """

    def is_search(node: Any) -> bool:
        return isinstance(node, ScaleByZoomLinesearchState)

    def reusing(params: Any, *args: Any, state: Any, **kwargs: Any) -> tuple[Array, Any]:
        found = list(filter(is_search, tree_leaves(state, is_search)))
        if len(found) != 1:
            raise ValueError(f"value_and_grad_from_state needs a state with one line search, but it has {len(found)}.")
        known = found[0].value, found[0].grad

        def compute() -> Any:
            objective = value_and_grad(lambda moving: value_fn(merged(moving, params), *args, **kwargs))
            return stored(objective(trained(params, known[1])), known)

        result: tuple[Array, Any] = lax.cond(knp.isfinite(known[0]), lambda: known, compute)
        return result

    return reusing
