"""Calling Python from inside transformed and compiled code."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from keel._core import dtypes
from keel._core.array import ARRAY_LIKE, as_array, from_numpy, type_of
from keel._core.devices import CPU, with_default
from keel._core.dtypes import NDArray
from keel._core.paths import leaf_paths
from keel._core.primitive import user_line
from keel._core.pytree import tree_flatten
from keel._core.types import ArrayType
from keel._primitives.callbacks import VMAP_METHODS, debug_callback_p, pure_callback_p
from keel._primitives.custom import Named
from keel._transforms.flat import check_callable, flatten_arrays, name_of
from keel._transforms.masks import merge, partition


def pure_callback(
    callback: Callable[..., Any], result_shape_dtypes: Any, *args: Any, vmap_method: str | None = None, **kwargs: Any
) -> Any:
    """`callback(*args, **kwargs)`, run by Python with real values even under `jit`. An error in it reaches the caller.

    It must return arrays like the pytree `result_shape_dtypes`, and have no effects: a call may be dropped or merged.
    `vmap_method` is "sequential" (a call for each example), "broadcast_all" or "expand_dims" (one call, in which a
    shared argument's leading axis has the batch's size or size 1).
    """
    check_callable(callback, "pure_callback")
    if vmap_method is not None and vmap_method not in VMAP_METHODS:
        raise ValueError(f"{user_line()}: vmap_method must be one of {', '.join(VMAP_METHODS)}, not {vmap_method!r}.")
    operands, tree = flatten_arrays((args, kwargs), "The arguments of pure_callback")
    specs, result_tree = tree_flatten(result_shape_dtypes)
    paths, line, name = leaf_paths(result_shape_dtypes), user_line(), name_of(callback)

    def checked(value: Any, type: ArrayType, path: str) -> NDArray:
        data = np.asarray(value)
        # NumPy code tends to give 64 bits, which become 32 as everywhere else.
        if data.shape != type.shape or (data.dtype != type.dtype and dtypes.canonical(data.dtype) != type.dtype):
            raise RuntimeError(
                f"{line}: the callback {name} was to return {type}{path and f' at {path}'}, but returned "
                f"{data.dtype} of shape {data.shape}. Convert its result, or correct result_shape_dtypes."
            )
        return data.astype(type.dtype)  # A copy, since the callback may write to its own array again.

    def flat(*data: NDArray, results: Sequence[ArrayType]) -> list[NDArray]:
        given_args, given_kwargs = tree.unflatten(map(from_numpy, data))
        values = tree_flatten(with_default(CPU, callback, *given_args, **given_kwargs))[0]
        if len(values) != len(results):
            raise RuntimeError(f"{line}: the callback {name} was to return {result_tree}, not {len(values)} arrays.")
        return list(map(checked, values, results, paths))

    types = tuple(type_of(spec)._replace(weak=False) for spec in specs)
    return result_tree.unflatten(
        pure_callback_p.bind(*operands, callback=Named(name, flat), results=types, vmap_method=vmap_method)
    )


def debug_callback(callback: Callable[..., Any], *args: Any, ordered: bool = False, **kwargs: Any) -> None:
    """Call `callback(*args, **kwargs)` with real values, in the program's order, each time that this point runs.

    It runs once for each example under `vmap`, and in the forward pass under `grad`. `ordered` is always so.
    """
    check_callable(callback, "debug.callback")
    leaves, tree = tree_flatten((args, kwargs))
    is_array = [isinstance(leaf, ARRAY_LIKE) for leaf in leaves]
    others, arrays = partition(is_array, leaves)

    def flat(*data: NDArray, results: Sequence[ArrayType]) -> list[NDArray]:
        given_args, given_kwargs = tree.unflatten(merge(is_array, others, map(from_numpy, data)))
        with_default(CPU, callback, *given_args, **given_kwargs)
        return []

    debug_callback_p.bind(*map(as_array, arrays), callback=Named(name_of(callback), flat))
