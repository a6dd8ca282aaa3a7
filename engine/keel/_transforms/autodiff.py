"""Differentiation as users call it. Reverse mode is a JVP, partially evaluated and then transposed."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from keel._core.array import Array, as_array, scalar, type_of
from keel._core.dtypes import FLOAT0
from keel._core.program import Program, interpret
from keel._core.pytree import PyTreeDef, tree_flatten, tree_leaves
from keel._core.types import ArrayType, as_ints
from keel._primitives.elementwise import convert
from keel._primitives.views import full
from keel._transforms.flat import FlatFunction, check_callable, flatten_arrays, name_of
from keel._transforms.forward import jvp_flat
from keel._transforms.masks import partition, spread
from keel._transforms.partial import PartialTrace
from keel._transforms.transpose import backward


def _tangents_out(tree: PyTreeDef, primals: Sequence[Array], tangents: Sequence[Array | None]) -> Any:
    """Tangents as users see them: zeros are spelled out, and an integer's has the empty dtype float0."""

    def spelled(primal: Array, tangent: Array | None) -> Any:
        if primal.kind not in "fc":
            return np.zeros(primal.shape, FLOAT0)
        return full(primal.type, 0) if tangent is None else convert(tangent, primal.dtype, weak=primal.weak_type)

    return tree.unflatten(map(spelled, primals, tangents))


def _tangents_in(tree: PyTreeDef, primals: Sequence[Array], tangents: Any, role: str) -> list[Array | None]:
    leaves, found = tree_flatten(tangents)
    if found != tree:
        raise TypeError(f"The {role}s must have the structure {tree}, but have {found}.")

    def checked(primal: Array, leaf: Any) -> Array | None:
        if primal.kind not in "fc":
            if getattr(leaf, "dtype", None) != FLOAT0:
                raise TypeError(f"The {role} of {primal.type} must be a NumPy array of dtype keel.float0.")
            return None
        tangent = as_array(leaf)
        if tangent.weak_type and tangent.kind in ("f", primal.kind):
            tangent = convert(tangent, primal.dtype, weak=primal.weak_type)
        if not tangent.type.matches(primal.type):
            raise TypeError(f"The {role} of {primal.type} must have that shape and dtype, but is {tangent.type}.")
        return tangent

    return list(map(checked, primals, leaves))


class _Differentiated:
    """A user's function on flat arrays. It returns the leaves of its result, followed by those of any `aux`."""

    def __init__(self, fun: Callable[..., Any], primals: Sequence[Any], has_aux: bool, transformation: str) -> None:
        check_callable(fun, transformation)
        self.name = f"{transformation}({name_of(fun)})"
        self.primals, self.argument_tree = flatten_arrays(tuple(primals), f"The arguments of {self.name}")

        def paired(*args: Any) -> tuple[Any, Any]:
            result = fun(*args)
            if has_aux and not (isinstance(result, tuple | list) and len(result) == 2):
                raise TypeError(f"With has_aux=True, {name_of(fun)} must return a pair (result, aux).")
            result, aux = result if has_aux else (result, None)
            self.result_tree = tree_flatten(result)[1]
            # Only arrays can be traced. Anything else in aux, such as a string, passes by.
            self._aux, self._aux_tree = tree_flatten(aux)
            return result, [leaf for leaf in self._aux if isinstance(leaf, Array)]

        self._flat = FlatFunction(paired, self.argument_tree, self.name)

    def jvp(self, tangents: Sequence[Array | None]) -> tuple[list[Array], list[Array | None], Any]:
        values, moved = jvp_flat(self._flat, self.primals, tangents, self.name)
        count = self.result_tree.num_leaves
        arrays = iter(values[count:])
        aux = self._aux_tree.unflatten(next(arrays) if isinstance(leaf, Array) else leaf for leaf in self._aux)
        return values[:count], moved[:count], aux


class _Linearization:
    """A function's value at a point, and the linear program from tangents there to tangents of the value."""

    program: Program

    def __init__(self, function: _Differentiated) -> None:
        self._primals, self._argument_tree = function.primals, function.argument_tree
        self._floats = [primal.kind in "fc" for primal in self._primals]
        with PartialTrace(function.name) as trace:
            inputs = [trace.new_input(primal.type) for primal in partition(self._floats, self._primals)[1]]
            self.results, tangents, self.aux = function.jvp(spread(self._floats, inputs))
            self._moving = [tangent is not None for tangent in tangents]
            self.program, self._residuals = trace.finish([tangent for tangent in tangents if tangent is not None])
        self._result_tree = function.result_tree
        self.value = self._result_tree.unflatten(self.results)

    def push(self, *tangents: Any) -> Any:
        given = _tangents_in(self._argument_tree, self._primals, tangents, "tangent")
        moved = interpret(self.program, [*self._residuals, *(tangent for tangent in given if tangent is not None)])
        return _tangents_out(self._result_tree, self.results, spread(self._moving, moved))

    def pull(self, cotangent: Any) -> Any:
        given = _tangents_in(self._result_tree, self.results, cotangent, "cotangent")
        arguments = [*self._residuals, *[None] * sum(self._floats)]
        found = iter(backward(self.program, arguments, partition(self._moving, given)[1])[len(self._residuals) :])
        return _tangents_out(self._argument_tree, self._primals, spread(self._floats, found))


def jvp(fun: Callable[..., Any], primals: Sequence[Any], tangents: Sequence[Any], has_aux: bool = False) -> Any:
    """`fun(*primals)` and its derivative in the direction `tangents`, followed by `aux` if there is one."""
    if not isinstance(primals, tuple | list) or not isinstance(tangents, tuple | list):
        raise TypeError("jvp takes a tuple of primals and a tuple of tangents, as in jvp(f, (x,), (v,)).")
    function = _Differentiated(fun, primals, has_aux, "jvp")
    given = _tangents_in(function.argument_tree, function.primals, tuple(tangents), "tangent")
    results, moved, aux = function.jvp(given)
    pair = function.result_tree.unflatten(results), _tangents_out(function.result_tree, results, moved)
    return (*pair, aux) if has_aux else pair


def linearize(fun: Callable[..., Any], *primals: Any, has_aux: bool = False) -> Any:
    """`fun(*primals)` and a function that gives its JVP there without evaluating `fun` again."""
    linear = _Linearization(_Differentiated(fun, primals, has_aux, "linearize"))
    return (linear.value, linear.push, linear.aux) if has_aux else (linear.value, linear.push)


def vjp(fun: Callable[..., Any], *primals: Any, has_aux: bool = False) -> Any:
    """`fun(*primals)` and a function from a cotangent of that value to a tuple of cotangents of the primals."""
    linear = _Linearization(_Differentiated(fun, primals, has_aux, "vjp"))
    return (linear.value, linear.pull, linear.aux) if has_aux else (linear.value, linear.pull)


def _check_scalar(name: str, value: Any) -> ArrayType:
    if not isinstance(value, Array):
        raise TypeError(
            f"grad needs {name} to return one float scalar, but it returned a {type(value).__name__}. "
            "To return more, return (scalar, rest) and pass has_aux=True."
        )
    if value.shape or value.kind != "f":
        remedy = "Reduce it with sum or mean, or use vjp." if value.shape else "Compute it in floats."
        raise TypeError(f"grad needs {name} to return a float scalar, but it returned {value.type}. {remedy}")
    return value.type


def value_and_grad(
    fun: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., tuple[Any, Any]]:
    """A function that returns `fun`'s scalar value and its gradient with respect to the arguments `argnums`.

    With `has_aux`, `fun` returns (value, aux), and the result is ((value, aux), gradient).
    """
    check_callable(fun, "grad")
    numbers, name = as_ints(argnums), name_of(fun)

    @functools.wraps(fun, updated=())
    def evaluate(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        if not all(-len(args) <= number < len(args) for number in numbers):
            raise TypeError(f"grad({name}) has argnums={argnums}, but got {len(args)} positional arguments.")
        positions = [number % len(args) for number in numbers]
        if len(set(positions)) != len(positions):
            raise ValueError(f"argnums={argnums} names one argument twice.")
        chosen = [args[position] for position in positions]
        for found in map(type_of, tree_leaves(chosen)):
            if found.kind != "f":
                raise TypeError(
                    f"grad({name}) needs float arguments, but got {found}. "
                    "Write 3.0 for 3, convert with .astype(float), or leave the argument out of argnums."
                )

        @functools.wraps(fun, updated=())
        def of_chosen(*values: Any) -> Any:
            replaced = dict(zip(positions, values, strict=True))
            return fun(*(replaced.get(position, arg) for position, arg in enumerate(args)), **kwargs)

        linear = _Linearization(_Differentiated(of_chosen, chosen, has_aux, "grad"))
        result = _check_scalar(name, linear.value)
        gradients = linear.pull(scalar(1, result.dtype, weak=result.weak))
        value = (linear.value, linear.aux) if has_aux else linear.value
        return value, gradients if isinstance(argnums, Sequence) else gradients[0]

    return evaluate


def grad(fun: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False) -> Callable[..., Any]:
    """A function that returns the gradient of `fun`'s scalar value, or (gradient, aux) with `has_aux`."""
    both = value_and_grad(fun, argnums, has_aux)

    @functools.wraps(fun, updated=())
    def gradient(*args: Any, **kwargs: Any) -> Any:
        value, gradients = both(*args, **kwargs)
        return (gradients, value[1]) if has_aux else gradients

    return gradient
