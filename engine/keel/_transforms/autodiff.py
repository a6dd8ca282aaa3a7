"""Differentiation as users call it. Reverse mode is a JVP, partially evaluated and then transposed."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from keel._core.array import Array, scalar, type_of
from keel._core.paths import leaf_paths
from keel._core.primitive import Params, user_line
from keel._core.program import Program, interpret
from keel._core.pytree import PyTreeDef, register_dataclass, tree_flatten, tree_leaves
from keel._core.types import ArrayType, as_ints
from keel._transforms.flat import FlatFunction, check_callable, flatten_arrays, name_of
from keel._transforms.forward import jvp_flat
from keel._transforms.masks import Mask, kept, presence, present, spread
from keel._transforms.partial import PartialTrace
from keel._transforms.tangents import as_tangent, spelled_out
from keel._transforms.transpose import backward


def _tangents_out(tree: PyTreeDef, primals: Sequence[ArrayType], tangents: Sequence[Array | None]) -> Any:
    return tree.unflatten(map(spelled_out, primals, tangents))


def _tangents_in(tree: PyTreeDef, primals: Sequence[ArrayType], tangents: Any, role: str) -> list[Array | None]:
    leaves, found = tree_flatten(tangents)
    if found != tree:
        raise TypeError(f"{user_line()}: the {role}s must have the structure {tree}, but have {found}.")
    return [as_tangent(primal, leaf, role) for primal, leaf in zip(primals, leaves, strict=True)]


def _types(arrays: Sequence[Array]) -> list[ArrayType]:
    return [array.type for array in arrays]


class _Differentiated:
    """A user's function on flat arrays. It returns the leaves of its result, followed by those of any `aux`."""

    def __init__(self, fun: Callable[..., Any], primals: Sequence[Any], has_aux: bool, transformation: str) -> None:
        check_callable(fun, transformation)
        self.name = f"{transformation}({name_of(fun)})"
        self.primals, self.argument_tree = flatten_arrays(tuple(primals), f"The arguments of {self.name}")

        def paired(*args: Any) -> tuple[Any, Any]:
            result = fun(*args)
            if has_aux and not (isinstance(result, tuple | list) and len(result) == 2):
                raise TypeError(f"{user_line()}: with has_aux=True, {name_of(fun)} must return a pair (result, aux).")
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


@dataclass(frozen=True, eq=False)
class _LinearMap:
    """A program from residuals and tangents of the arguments to tangents of those results that have any."""

    program: Program
    argument_tree: PyTreeDef
    arguments: list[ArrayType]
    result_tree: PyTreeDef
    results: list[ArrayType]
    moving: Mask

    def push(self, residuals: Sequence[Array], *tangents: Any) -> Any:
        given = _tangents_in(self.argument_tree, self.arguments, tangents, "tangent")
        moved = interpret(self.program, [*residuals, *present(given)])
        return _tangents_out(self.result_tree, self.results, spread(self.moving, moved))

    def pull(self, residuals: Sequence[Array], cotangent: Any) -> Any:
        given = _tangents_in(self.result_tree, self.results, cotangent, "cotangent")
        floats = [type.kind in "fc" for type in self.arguments]
        found = backward(self.program, [*residuals, *[None] * sum(floats)], kept(self.moving, given))
        return _tangents_out(self.argument_tree, self.arguments, spread(floats, found[len(residuals) :]))


@dataclass(frozen=True)
class Applied:
    """What `vjp` and `linearize` return. It is a pytree of the residuals, so it can pass through `jit` and `scan`."""

    residuals: Sequence[Array]
    function: Callable[..., Any]

    def __call__(self, *args: Any) -> Any:
        return self.function(self.residuals, *args)


register_dataclass(Applied, ["residuals"], ["function"])


def _linearized(function: _Differentiated) -> tuple[Any, _LinearMap, list[Array], Any]:
    """A function's value at a point, its linear map there with the residuals of that, and its `aux`."""
    arguments = _types(function.primals)
    floats = [type.kind in "fc" for type in arguments]
    with PartialTrace(function.name) as trace:
        results, tangents, aux = function.jvp(spread(floats, map(trace.new_input, kept(floats, arguments))))
        program, residuals = trace.finish(present(tangents))
    tree = function.result_tree
    linear = _LinearMap(program, function.argument_tree, arguments, tree, _types(results), presence(tangents))
    return tree.unflatten(results), linear, residuals, aux


def jvp(fun: Callable[..., Any], primals: Sequence[Any], tangents: Sequence[Any], has_aux: bool = False) -> Any:
    """`fun(*primals)` and its derivative in the direction `tangents`, followed by `aux` if there is one."""
    if not isinstance(primals, tuple | list) or not isinstance(tangents, tuple | list):
        raise TypeError("jvp takes a tuple of primals and a tuple of tangents, as in jvp(f, (x,), (v,)).")
    function = _Differentiated(fun, primals, has_aux, "jvp")
    given = _tangents_in(function.argument_tree, _types(function.primals), tuple(tangents), "tangent")
    results, moved, aux = function.jvp(given)
    pair = function.result_tree.unflatten(results), _tangents_out(function.result_tree, _types(results), moved)
    return (*pair, aux) if has_aux else pair


def linearize(fun: Callable[..., Any], *primals: Any, has_aux: bool = False) -> Any:
    """`fun(*primals)` and a function that gives its JVP there without evaluating `fun` again."""
    value, linear, residuals, aux = _linearized(_Differentiated(fun, primals, has_aux, "linearize"))
    return (value, Applied(residuals, linear.push), aux)[: 2 + has_aux]


def vjp(fun: Callable[..., Any], *primals: Any, has_aux: bool = False) -> Any:
    """`fun(*primals)` and a function from a cotangent of that value to a tuple of cotangents of the primals."""
    value, linear, residuals, aux = _linearized(_Differentiated(fun, primals, has_aux, "vjp"))
    return (value, Applied(residuals, linear.pull), aux)[: 2 + has_aux]


def linear_transpose(fun: Callable[..., Any], *primals: Any) -> Callable[..., Any]:
    """The transpose of a linear function. Of `primals`, only the shapes and dtypes matter."""
    check_callable(fun, "linear_transpose")
    leaves, tree = tree_flatten(primals)
    name, arguments = f"linear_transpose({name_of(fun)})", list(map(type_of, leaves))
    if any(type.kind not in "fc" for type in arguments):
        raise TypeError(f"{user_line()}: {name} needs float or complex arguments. Close over the others.")
    flat = FlatFunction(fun, tree, name)
    with PartialTrace(name) as trace:
        results = flat(*map(trace.new_input, arguments))
        program, residuals = trace.finish(results)
    linear = _LinearMap(program, tree, arguments, flat.result_tree, _types(results), (True,) * len(results))
    return Applied(residuals, linear.pull)


def of_arguments(
    transformation: str, fun: Callable[..., Any], argnums: int | Sequence[int], args: Sequence[Any], kwargs: Params
) -> tuple[Callable[..., Any], list[Any]]:
    """`fun` as a function of the arguments `argnums` alone, and those arguments."""
    numbers = as_ints(argnums)
    if not all(-len(args) <= number < len(args) for number in numbers):
        raise TypeError(
            f"{user_line()}: {transformation}({name_of(fun)}) has argnums={argnums}, but got {len(args)} positional "
            "arguments. Pass by position what is to be differentiated."
        )
    positions = [number % len(args) for number in numbers]
    if len(set(positions)) != len(positions):
        raise ValueError(f"argnums={argnums} names one argument twice.")

    def of_chosen(*values: Any) -> Any:
        replaced = dict(zip(positions, values, strict=True))
        return fun(*(replaced.get(position, arg) for position, arg in enumerate(args)), **kwargs)

    of_chosen.__name__ = name_of(fun)
    return of_chosen, [args[position] for position in positions]


def check_arguments(name: str, chosen: Sequence[Any], kinds: str, remedy: str = "") -> None:
    for n, found in enumerate(map(type_of, tree_leaves(chosen))):
        if found.kind not in kinds:
            where = leaf_paths(chosen[0] if len(chosen) == 1 else chosen)[n]
            if found.kind not in "fc":
                remedy = "Write 3.0 for 3, convert with .astype(float), or leave the argument out of argnums."
            raise TypeError(
                f"{user_line()}: {name} needs {'complex' if kinds == 'c' else 'float'} arguments, but got {found}"
                f"{f' at {where}' if where else ''}. {remedy}"
            )


def check_results(name: str, value: Any, holomorphic: bool) -> None:
    for found in map(type_of, tree_leaves(value)):
        if found.kind != ("c" if holomorphic else "f"):
            remedies = {"c": "Take its real part, or pass holomorphic=True.", "f": "Leave out holomorphic=True."}
            raise TypeError(
                f"{user_line()}: {name} needs a {'complex' if holomorphic else 'float'} result, but got {found}. "
                + remedies.get(found.kind, "Compute it in floats: integers and booleans have no derivative.")
            )


def _check_scalar(name: str, value: Any) -> None:
    if not isinstance(value, Array):
        raise TypeError(
            f"{user_line()}: grad needs {name} to return one float scalar, but it returned a {type(value).__name__}. "
            "To return more, return (scalar, rest) and pass has_aux=True."
        )
    if value.shape:
        raise TypeError(
            f"{user_line()}: grad needs {name} to return a float scalar, but it returned {value.type}. "
            "Reduce it with sum or mean, or use vmap(grad(...)), jacrev or vjp."
        )


def value_and_grad(
    fun: Callable[..., Any],
    argnums: int | Sequence[int] = 0,
    has_aux: bool = False,
    holomorphic: bool = False,
    allow_int: bool = False,
) -> Callable[..., tuple[Any, Any]]:
    """A function that returns `fun`'s scalar value and its gradient with respect to the arguments `argnums`.

    With `has_aux`, `fun` returns (value, aux), and the result is ((value, aux), gradient). `holomorphic` promises that
    a complex `fun` has a complex derivative. With `allow_int`, an integer's gradient has the empty dtype `float0`.
    """
    check_callable(fun, "grad")
    as_ints(argnums)
    name = f"grad({name_of(fun)})"

    @functools.wraps(fun, updated=())
    def evaluate(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        of_chosen, chosen = of_arguments("grad", fun, argnums, args, kwargs)
        check_arguments(name, chosen, "c" if holomorphic else "biufc" if allow_int else "fc", "Convert it to complex.")
        value, linear, residuals, aux = _linearized(_Differentiated(of_chosen, chosen, has_aux, "grad"))
        _check_scalar(name_of(fun), value)
        check_results(name, value, holomorphic)
        gradients = linear.pull(residuals, scalar(1, value.dtype, weak=value.weak_type))
        return (value, aux) if has_aux else value, gradients if isinstance(argnums, Sequence) else gradients[0]

    return evaluate


def grad(
    fun: Callable[..., Any],
    argnums: int | Sequence[int] = 0,
    has_aux: bool = False,
    holomorphic: bool = False,
    allow_int: bool = False,
) -> Callable[..., Any]:
    """A function that returns the gradient of `fun`'s scalar value, or (gradient, aux) with `has_aux`."""
    both = value_and_grad(fun, argnums, has_aux, holomorphic, allow_int)

    @functools.wraps(fun, updated=())
    def gradient(*args: Any, **kwargs: Any) -> Any:
        value, gradients = both(*args, **kwargs)
        return (gradients, value[1]) if has_aux else gradients

    return gradient
