"""The primitives that call a user's Python from compiled code. Their `callback` goes from NumPy arrays to a list."""

from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from keel._core.array import Array
from keel._core.dtypes import NDArray
from keel._core.primitive import Primitive, user_line
from keel._core.types import ArrayType
from keel._primitives import views
from keel._primitives.custom import Named
from keel._primitives.rules import BatchAxes, batch_size, no_derivative

VMAP_METHODS = ("sequential", "sequential_unrolled", "expand_dims", "broadcast_all")


def _for_each_example(callback: Named, axes: BatchAxes, size: int, results: Sequence[ArrayType]) -> Named:
    """Python code has no batching rule, so it is called once for each example. The program stays one call."""

    def looped(*data: NDArray) -> list[NDArray]:
        stacks = [np.empty((size, *type.shape), type.dtype) for type in results]
        for n in range(size):
            example = [x if axis is None else np.asarray(x.take(n, axis)) for x, axis in zip(data, axes, strict=True)]
            for stack, result in zip(stacks, callback.function(*example, results=results), strict=True):
                stack[n] = result
        return stacks

    return Named(f"vmap({callback})", lambda *data, results: looped(*data))


def _pure_batch(
    p: Primitive, xs: Sequence[Array], at: BatchAxes, *, callback: Named, results: Sequence[ArrayType], vmap_method: Any
) -> Any:
    size = batch_size(xs, at)
    if vmap_method is None:
        raise NotImplementedError(
            f"{user_line()}: vmap cannot see into the callback {callback}. Give pure_callback a vmap_method: "
            "'sequential' calls it for each example, and 'broadcast_all' or 'expand_dims' once with a leading axis."
        )
    if vmap_method.startswith("sequential"):
        callback = _for_each_example(callback, at, size, results)
    else:
        repeats = size if vmap_method == "broadcast_all" else 1
        xs = [views.place_batch(x, axis, repeats) for x, axis in zip(xs, at, strict=True)]
    batched = tuple(type.with_shape((size, *type.shape)) for type in results)
    return p.bind(*xs, callback=callback, results=batched, vmap_method=vmap_method), [0] * len(results)


def _pure_jvp(*_: Any, callback: Named, **__: Any) -> NoReturn:
    raise ValueError(
        f"{user_line()}: the callback {callback} has no derivative. Wrap the pure_callback in custom_jvp or "
        "custom_vjp, or its arguments in keel.lax.stop_gradient."
    )


pure_callback_p = Primitive(
    "pure_callback",
    infer=lambda *_, results, **__: list(results),
    evaluate=lambda *data, callback, results, vmap_method: callback.function(*data, results=results),
    jvp=_pure_jvp,
    batch=_pure_batch,
    multiple_results=True,
)


def _debug_batch(p: Primitive, xs: Sequence[Array], at: BatchAxes, *, callback: Named) -> Any:
    return p.bind(*xs, callback=_for_each_example(callback, at, batch_size(xs, at), ())), []


debug_callback_p = Primitive(
    "debug_callback",
    infer=lambda *_, callback: [],
    evaluate=lambda *data, callback: callback.function(*data, results=()),
    jvp=no_derivative,
    batch=_debug_batch,
    multiple_results=True,
    has_effects=True,
)
