"""Whole Jacobians: a JVP or a VJP, mapped over the standard basis."""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import keel
from keel._core.array import Array, type_of
from keel._core.dtypes import FLOAT0
from keel._core.pytree import PyTreeDef, tree_flatten
from keel._core.types import ArrayType
from keel._transforms.autodiff import check_arguments, check_results, jvp, of_arguments, vjp
from keel._transforms.batching import vmap
from keel._transforms.flat import check_callable, name_of

Argnums = int | Sequence[int]


def _spans(types: Sequence[ArrayType]) -> list[slice]:
    return [slice(*edges) for edges in itertools.pairwise(itertools.accumulate((t.size for t in types), initial=0))]


def _basis(types: Sequence[ArrayType]) -> list[Array]:
    """For each leaf, its part of every unit vector, along a first axis."""
    total = sum(type.size for type in types)
    return [
        keel.numpy.eye(total, type.size, -span.start, type.dtype).reshape(total, *type.shape)
        for type, span in zip(types, _spans(types), strict=True)
    ]


def _nested(blocks: Sequence[Sequence[Any]], results: PyTreeDef, arguments: PyTreeDef, argnums: Argnums) -> Any:
    rows = map(arguments.unflatten, blocks)
    return results.unflatten(row if isinstance(argnums, Sequence) else row[0] for row in rows)


def jacfwd(
    fun: Callable[..., Any], argnums: Argnums = 0, has_aux: bool = False, holomorphic: bool = False
) -> Callable[..., Any]:
    """A function that gives the Jacobian column by column, which suits a `fun` with more results than arguments.

    Each leaf of the result becomes a pytree like the arguments, whose arrays have its shape followed by theirs.
    """
    check_callable(fun, "jacfwd")
    name = f"jacfwd({name_of(fun)})"

    @functools.wraps(fun, updated=())
    def jacobian(*args: Any, **kwargs: Any) -> Any:
        of_chosen, chosen = of_arguments("jacfwd", fun, argnums, args, kwargs)
        remedy = "Convert it to complex." if holomorphic else "Pass holomorphic=True, or use jacrev."
        check_arguments(name, chosen, "c" if holomorphic else "f", remedy)
        leaves, tree = tree_flatten(tuple(chosen))
        types = list(map(type_of, leaves))
        passed: list[Any] = []

        def push(*direction: Array) -> list[Any]:
            value, tangent, *aux = jvp(of_chosen, chosen, tree.unflatten(direction), has_aux)
            passed[:] = value, *aux
            return [t if isinstance(t, Array) else None for t in tree_flatten(tangent)[0]]

        columns = vmap(push, out_axes=-1, axis_size=sum(type.size for type in types))(*_basis(types))
        value, *aux = passed  # No tangent flows into these, so they are the same for every column.
        if holomorphic:
            check_results(name, value, holomorphic)
        results, result_tree = tree_flatten(value)
        blocks = [
            [
                np.zeros(y.shape + x.shape, FLOAT0) if every is None else every[..., span].reshape(y.shape + x.shape)
                for x, span in zip(types, _spans(types), strict=True)
            ]
            for y, every in zip(results, columns, strict=True)
        ]
        matrix = _nested(blocks, result_tree, tree, argnums)
        return (matrix, *aux) if has_aux else matrix

    return jacobian


def jacrev(
    fun: Callable[..., Any],
    argnums: Argnums = 0,
    has_aux: bool = False,
    holomorphic: bool = False,
    allow_int: bool = False,
) -> Callable[..., Any]:
    """`jacfwd` row by row, which suits a `fun` with more arguments than results."""
    check_callable(fun, "jacrev")
    name = f"jacrev({name_of(fun)})"

    @functools.wraps(fun, updated=())
    def jacobian(*args: Any, **kwargs: Any) -> Any:
        of_chosen, chosen = of_arguments("jacrev", fun, argnums, args, kwargs)
        check_arguments(name, chosen, "c" if holomorphic else "biufc" if allow_int else "fc", "Convert it to complex.")
        value, pull, *aux = vjp(of_chosen, *chosen, has_aux=has_aux)
        check_results(name, value, holomorphic)
        (results, result_tree), (leaves, tree) = tree_flatten(value), tree_flatten(tuple(chosen))
        types = [result.type for result in results]

        def pulled(*direction: Array) -> list[Any]:
            found = tree_flatten(pull(result_tree.unflatten(direction)))[0]
            return [cotangent if isinstance(cotangent, Array) else None for cotangent in found]

        rows = vmap(pulled, axis_size=sum(type.size for type in types))(*_basis(types))
        blocks = [
            [
                np.zeros(y.shape + x.shape, FLOAT0) if every is None else every[span].reshape(y.shape + x.shape)
                for x, every in zip(map(type_of, leaves), rows, strict=True)
            ]
            for y, span in zip(types, _spans(types), strict=True)
        ]
        matrix = _nested(blocks, result_tree, tree, argnums)
        return (matrix, *aux) if has_aux else matrix

    return jacobian


def hessian(
    fun: Callable[..., Any], argnums: Argnums = 0, has_aux: bool = False, holomorphic: bool = False
) -> Callable[..., Any]:
    """A function that gives all second derivatives: forward mode over reverse."""
    return jacfwd(jacrev(fun, argnums, has_aux, holomorphic), argnums, has_aux, holomorphic)
