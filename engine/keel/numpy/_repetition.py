"""Passing each element through a function a number of times that depends on data."""

from collections.abc import Callable, Sequence
from typing import Any

import keel
from keel._core.array import Array, ConcreteArray
from keel._core.primitive import Tracer
from keel._core.staging import stage
from keel._primitives import views

_Loop = Callable[[Array, Array], Array]


def repeated(function: Callable[[Array], Array], values: Array, counts: Array) -> Array:
    """`function`, which works on each element alone, applied `counts[i]` times to `values[i]`."""

    def loop(values: Array, counts: Array) -> Array:
        def again(done: Array | int, values: Array) -> Array:
            return keel.numpy.where(counts > done, function(values), values)

        if isinstance(most := counts.max(), ConcreteArray):
            for done in range(int(most)):
                values = again(done, values)
            return values
        result: Array = keel.lax.fori_loop(0, most, again, values)
        return result

    # A slope says nothing of the values that the function closes over, nor of a complex one that is not analytic.
    _, captured = stage(lambda x: [function(x)], [values.type], "apply")
    has_slope = values.kind == "f" and not any(isinstance(x, Tracer) and x.kind in "fc" for x in captured)
    return (_by_its_slope(loop) if has_slope else loop)(values, counts)


def _by_its_slope(loop: _Loop) -> _Loop:
    """A loop of unknown length cannot be reversed. But its Jacobian is diagonal, so one forward pass gives it all."""

    def slope(values: Array, counts: Array) -> Array:
        found: Array = keel.jvp(lambda x: loop(x, counts), [values], [views.full(values.type, 1)])[1]
        return found

    def rule(primals: Sequence[Array], tangents: Sequence[Any]) -> tuple[Array, Array]:
        return _by_its_slope(loop)(*primals), tangents[0] * _by_its_slope(slope)(*primals)

    custom = keel.custom_jvp(loop)
    custom.defjvp(rule)
    return custom
