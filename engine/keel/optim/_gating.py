"""Wrappers that let an optimiser take only some steps: accumulation, and skipping gradients that are not finite."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

from keel import numpy as knp
from keel._core.array import Array, ArrayLike
from keel._core.dtypes import DTypeLike
from keel._core.pytree import tree_leaves, tree_map
from keel.optim._base import (
    GradientTransformation,
    GradientTransformationExtraArgs,
    first_count,
    next_count,
    with_extra_args_support,
)
from keel.optim._trees import chosen, each, filled, like, stored


def _zero_unless(condition: Array, tree: Any) -> Any:
    return tree_map(lambda leaf: like(knp.where(condition, leaf, 0), leaf), tree)


class MultiStepsState(NamedTuple):
    mini_step: Array
    """How many gradients have been gathered since the last step."""
    gradient_step: Array
    """How many steps the inner optimiser has taken."""
    inner_opt_state: Any
    acc_grads: Any
    skip_state: Any = ()


class MultiSteps(GradientTransformationExtraArgs):
    """Gather k gradients, and give `opt` their mean (or sum) as one. The updates in between are zeros.

    `every_k_schedule` is k, or a function of the steps that `opt` has taken. A gradient is left out if
    `should_skip_update_fn(gradients, gradient_step, params) → (skip, anything to keep in the state)` says so.
    The sums have `accumulator_dtype`; by default the parameters' dtype, but at least float32.
    """

    inner_opt: GradientTransformationExtraArgs

    def __new__(
        cls,
        opt: GradientTransformation,
        every_k_schedule: int | Callable[[Array], ArrayLike],
        use_grad_mean: bool = True,
        should_skip_update_fn: Callable[[Any, Array, Any], tuple[ArrayLike, Any]] | None = None,
        accumulator_dtype: DTypeLike = None,
    ) -> Self:
        if isinstance(every_k_schedule, int | float) and (every_k_schedule < 1 or every_k_schedule % 1):
            raise ValueError(f"MultiSteps needs a positive whole number of steps, but got {every_k_schedule}.")
        inner, should_skip = with_extra_args_support(opt), should_skip_update_fn or (lambda *_: (False, ()))

        def init(params: Any) -> MultiStepsState:
            sums = tree_map(lambda p: filled(p, 0, accumulator_dtype or knp.result_type(p, knp.float32)), params)
            notes = filled(should_skip(filled(params), first_count(), params)[1])
            return MultiStepsState(first_count(), first_count(), inner.init(params), sums, notes)

        def update(
            updates: Any, state: MultiStepsState, params: Any = None, **extra_args: Any
        ) -> tuple[Any, MultiStepsState]:
            skip, notes = should_skip(updates, state.gradient_step, params)
            k = every_k_schedule(state.gradient_step) if callable(every_k_schedule) else every_k_schedule
            taken, count = knp.logical_not(skip), state.mini_step + 1
            emit = taken & (count >= k)
            sums = each(lambda g, a: a + ((g - a) / count if use_grad_mean else g), updates, state.acc_grads)
            steps, after = inner.update(each(like, sums, updates), state.inner_opt_state, params, **extra_args)
            return _zero_unless(emit, steps), MultiStepsState(
                _zero_unless(~emit, state.mini_step + taken),
                knp.where(emit, next_count(state.gradient_step), state.gradient_step),
                chosen(emit, after, state.inner_opt_state),
                _zero_unless(~emit, chosen(taken, sums, state.acc_grads)),
                stored(notes, state.skip_state),
            )

        self = super().__new__(cls, init, update)
        self.inner_opt = inner
        return self

    def has_updated(self, state: MultiStepsState) -> Array:
        """Whether no gradient has been gathered since the inner optimiser's last step."""
        return (state.mini_step == 0) & (state.gradient_step > 0)

    def gradient_transformation(self) -> GradientTransformationExtraArgs:
        return GradientTransformationExtraArgs(self.init, self.update)


class ApplyIfFiniteState(NamedTuple):
    notfinite_count: Array
    """How many gradients in a row have not been finite."""
    last_finite: Array
    total_notfinite: Array
    inner_state: Any


def apply_if_finite(inner: GradientTransformation, max_consecutive_errors: int) -> GradientTransformationExtraArgs:
    """Answer gradients that hold NaN or ∞ with zeros, and keep the state of `inner` as it was.

    After `max_consecutive_errors` of them in a row they are let through, so that a run that has diverged shows it.
    """
    inner = with_extra_args_support(inner)

    def init(params: Any) -> ApplyIfFiniteState:
        return ApplyIfFiniteState(first_count(), knp.ones((), bool), first_count(), inner.init(params))

    def update(
        updates: Any, state: ApplyIfFiniteState, params: Any = None, **extra_args: Any
    ) -> tuple[Any, ApplyIfFiniteState]:
        finite = knp.ones((), bool)
        for leaf in tree_leaves(updates):
            finite &= knp.all(knp.isfinite(leaf))
        in_a_row = knp.where(finite, 0, next_count(state.notfinite_count))
        total = knp.where(finite, state.total_notfinite, next_count(state.total_notfinite))
        accept = finite | (in_a_row > max_consecutive_errors)
        steps, after = inner.update(updates, state.inner_state, params, **extra_args)
        return _zero_unless(accept, steps), ApplyIfFiniteState(
            in_a_row, finite, total, chosen(accept, after, state.inner_state)
        )

    return GradientTransformationExtraArgs(init, update)
