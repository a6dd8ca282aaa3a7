"""The loop of the samplers that propose values until one passes a test, and the series that keep those tests exact."""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

from keel import lax
from keel import numpy as knp
from keel._core import dtypes
from keel._core.array import Array, scalar
from keel._core.dtypes import UINT32, DType
from keel._core.primitive import Tracer
from keel.random._keys import Key, fold_in

State = TypeVar("State")


def repeat_while(condition: Callable[[State], Array], step: Callable[[State], State], state: State) -> State:
    """`lax.while_loop`, run by Python for as long as the condition is known, so that an eager call compiles nothing."""
    while not isinstance(going := condition(state), Tracer):
        if not going:
            return state
        state = step(state)
    final: State = lax.while_loop(condition, step, state)
    return final


def first_accepted(key: Key, wanted: Array, dtype: DType, propose: Callable[[Key], tuple[Array, Array]]) -> Array:
    """For each element that is `wanted`, the first candidate that passes. The others are 0.

    `propose` gives (candidates, whether each passes) for a new key each round. So an element's value does not depend
    on how many rounds its neighbours, or other examples under vmap, need. One that cannot pass must not be wanted.
    """

    def step(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        number, values, waiting = state
        candidates, passed = propose(fold_in(key, number))
        return number + 1, knp.where(waiting & passed, candidates, values), waiting & ~passed

    start: tuple[Array, Array, Array] = scalar(0, UINT32), knp.zeros(wanted.shape, dtype), wanted
    return repeat_while(lambda state: state[2].any(), step, start)[1]


def power_series(x: Array, coefficients: Sequence[float]) -> Array:
    """Σ coefficients[n] xⁿ."""
    total = x * coefficients[-1] + coefficients[-2]
    for coefficient in reversed(coefficients[:-2]):
        total = total * x + coefficient
    return total


def log1p_remainder(x: Array, degree: int) -> Array:
    """log(1 + x) less its Taylor polynomial of that degree, without the cancellation near 0."""
    terms = math.ceil(dtypes.finfo(x.dtype).nmant / 3)  # Below ⅛, each term gives three more bits.
    taylor = [0.0, *((-1) ** (n + 1) / n for n in range(1, degree + terms + 1))]
    near = x ** (degree + 1) * power_series(x, taylor[degree + 1 :])
    return knp.where(knp.abs(x) < 1 / 8, near, knp.log1p(x) - power_series(x, taylor[: degree + 1]))
