"""Applying functions over axes and regions."""

import functools
import re
from collections.abc import Callable, Collection, Sequence
from typing import Any

import keel
from keel._core.array import Array, ArrayLike, as_array
from keel._core.types import Shape, ShapeLike, as_axis, as_ints
from keel._primitives import views
from keel._primitives.promotion import broadcast_shapes, cast, promote
from keel.numpy._manipulation import expand_dims, moveaxis, ndim, shape
from keel.numpy._math import where

__all__ = [
    "apply_along_axis", "apply_over_axes", "piecewise", "select", "vectorize",
]  # fmt: skip

Core = tuple[str, ...]
"""The names of the last axes of one argument or result, which the function itself works on."""

_CORE = r"\((?:\w+(?:,\w+)*)?\)"
_SIGNATURE = rf"{_CORE}(?:,{_CORE})*->{_CORE}(?:,{_CORE})*"


def _parse(signature: str) -> list[list[Core]]:
    text = "".join(signature.split())
    if not re.fullmatch(_SIGNATURE, text):
        raise ValueError(
            f"{signature!r} is not a signature. Write the core axes of each array, as in '(m,n),(n)->(m)'."
        )
    return [[tuple(re.findall(r"\w+", core)) for core in re.findall(_CORE, side)] for side in text.split("->")]


def _match(role: str, found: Shape, core: Core, sizes: dict[str, int]) -> None:
    """Check a shape against its core axes, and note their sizes."""
    if len(found) != len(core) or any(sizes.setdefault(name, n) != n for name, n in zip(core, found, strict=True)):
        so_far = f", with the sizes {sizes}" if sizes else ""
        raise ValueError(f"In vectorize, {role} has the core shape {found}, but needs ({','.join(core)}){so_far}.")


def _check_results(results: Any, cores: list[Core], sizes: dict[str, int]) -> None:
    listed = results if isinstance(results, tuple) else (results,)
    if len(listed) != len(cores):
        raise TypeError(f"The signature of vectorize has {len(cores)} results, but the function gave {len(listed)}.")
    for number, (result, core) in enumerate(zip(listed, cores, strict=True)):
        _match(f"result {number}", shape(result), core, sizes)


def _mapped(function: Callable[..., Any], arrays: Sequence[Array], ranks: Sequence[int]) -> Any:
    """Map over all but the last `ranks[n]` axes of each array. An axis that is broadcast is shared, and not copied."""
    loops = [x.shape[: x.ndim - rank] for x, rank in zip(arrays, ranks, strict=True)]
    whole = broadcast_shapes(*loops)
    varies = [
        [False] * (len(whole) - len(loop)) + [n == whole[k] for k, n in enumerate(loop, -len(loop))] for loop in loops
    ]
    for axis in reversed(range(len(whole))):
        function = keel.vmap(function, tuple(0 if flags[axis] else None for flags in varies))
    squeezed = [
        views.reshape(x, (*(n for n, flag in zip(whole, flags, strict=True) if flag), *x.shape[len(loop) :]))
        for x, loop, flags in zip(arrays, loops, varies, strict=True)
    ]
    return function(*squeezed)


def vectorize(
    pyfunc: Callable[..., Any], *, excluded: Collection[int | str] = frozenset(), signature: str | None = None
) -> Callable[..., Any]:
    """A function of scalars made to broadcast over arrays, by `vmap`.

    With a `signature` such as "(m,n),(n)->(m)", it is a function of those last axes. Arguments that are None, or whose
    position or name is in `excluded`, are passed as they are.
    """
    if not all(isinstance(key, str) or (isinstance(key, int) and key >= 0) for key in excluded):
        raise ValueError(f"excluded must hold names, or positions that are not negative, but got {excluded!r}.")
    inputs, outputs = (None, None) if signature is None else _parse(signature)

    @functools.wraps(pyfunc, updated=())
    def vectorized(*args: Any, **kwargs: Any) -> Any:
        given: dict[Any, Any] = {**dict(enumerate(args)), **kwargs}
        keys = [key for key in given if key not in excluded]
        if inputs is not None and len(keys) != len(inputs):
            raise TypeError(f"The signature {signature!r} has {len(inputs)} arguments, but the call has {len(keys)}.")
        cores = dict(zip(keys, inputs or [()] * len(keys), strict=True))
        arrays = {key: as_array(given[key]) for key in keys if given[key] is not None or cores[key]}
        sizes: dict[str, int] = {}
        for key, x in arrays.items():
            _match(f"argument {key!r}", x.shape[max(x.ndim - len(cores[key]), 0) :], cores[key], sizes)

        def on_cores(*slices: Array) -> Any:
            merged = given | dict(zip(arrays, slices, strict=True))
            results = pyfunc(*(merged[n] for n in range(len(args))), **{name: merged[name] for name in kwargs})
            if outputs is not None:
                _check_results(results, outputs, sizes)
            return results

        return _mapped(on_cores, list(arrays.values()), [len(cores[key]) for key in arrays])

    return vectorized


def apply_along_axis(func1d: Callable[..., Any], axis: int, arr: ArrayLike, *args: Any, **kwargs: Any) -> Any:
    """`func1d(vector, *args, **kwargs)` for each vector along `axis`. The axes of its result take that one's place."""
    x = as_array(arr)
    along, loops = as_axis(axis, x.ndim), x.ndim - 1
    results = _mapped(lambda vector: func1d(vector, *args, **kwargs), [moveaxis(x, along, -1)], [1])
    return keel.tree.map(lambda y: moveaxis(y, range(along, loops), range(along - loops, 0)), results)


def apply_over_axes(func: Callable[..., Array], a: ArrayLike, axes: ShapeLike) -> Array:
    """`func(x, axis=axis)` for each axis in turn. An axis that it removes is put back with size 1."""
    x = as_array(a)
    for axis in as_ints(axes):
        result = func(x, axis=as_axis(axis, x.ndim))
        if ndim(result) not in (x.ndim, x.ndim - 1):
            raise ValueError(f"The function may remove one axis at most, but made shape {shape(result)} of {x.shape}.")
        x = result if ndim(result) == x.ndim else expand_dims(result, axis)
    return x


def select(condlist: Sequence[ArrayLike], choicelist: Sequence[ArrayLike], default: ArrayLike = 0) -> Array:
    """For each element, the choice whose condition is the first to hold, or `default` if none does."""
    if len(condlist) != len(choicelist) or not len(condlist):
        raise ValueError(
            f"select needs one or more conditions and a choice for each, but got {len(condlist)} and {len(choicelist)}."
        )
    result, *choices = promote(default, *choicelist)
    for condition, choice in reversed(list(zip(condlist, choices, strict=True))):
        result = where(condition, choice, result)
    return result


def piecewise(x: ArrayLike, condlist: Any, funclist: Sequence[Any], *args: Any, **kw: Any) -> Array:
    """For each element, the function or constant whose condition is the last to hold, in the dtype of `x`.

    One more item in `funclist` is for elements with no condition, which otherwise give 0. The functions are given
    scalars, and one that is not chosen has no effect on the derivative.
    """
    points = as_array(x)
    conditions = list(condlist) if isinstance(condlist, list | tuple) or ndim(condlist) else [condlist]
    if len(funclist) - len(conditions) not in (0, 1):
        count = len(conditions)
        raise ValueError(
            f"With {count} conditions, piecewise needs {count} or {count + 1} pieces, not {len(funclist)}."
        )
    chosen = as_array(len(conditions))
    for number, condition in enumerate(conditions):
        chosen = where(keel.numpy.asarray(condition), number, chosen)

    def branch(piece: Any) -> Callable[[Array], Array]:
        return lambda point: cast(piece(point, *args, **kw) if callable(piece) else piece, points.dtype)

    branches = [branch(piece) for piece in [*funclist, 0][: len(conditions) + 1]]
    result: Array = _mapped(lambda n, point: keel.lax.switch(n, branches, point), [chosen, points], [0, 0])
    return result
