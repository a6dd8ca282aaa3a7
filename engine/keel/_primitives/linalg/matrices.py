"""What the rules of the matrix primitives share."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import keel
from keel._core import dtypes
from keel._core.array import Array
from keel._core.dtypes import FLOAT64, DType, NDArray
from keel._core.primitive import Primitive, Rule
from keel._core.types import ArrayType
from keel._primitives import views
from keel._primitives.complexes import conjugate
from keel._primitives.rules import BatchAxes, batch_size, check_dtypes

# Types


def check_matrices(name: str, a: ArrayType, *, square: bool = False) -> None:
    check_dtypes(name, [a], "fc")
    if a.ndim < 2 or (square and a.shape[-1] != a.shape[-2]):
        wanted = "square matrices, of shape [..., n, n]" if square else "matrices, of shape [..., m, n]"
        raise ValueError(f"{name} needs {wanted}, but got shape {a.shape}.")


def per_matrix(a: ArrayType, *shape: int, dtype: DType | None = None) -> ArrayType:
    """The type of a result that has this shape for each matrix of the stack."""
    return ArrayType(a.shape[:-2] + shape, a.dtype if dtype is None else dtype)


# Evaluation


def _contained(routine: Callable[..., Sequence[NDArray]], stacks: list[NDArray], results: list[NDArray]) -> None:
    """Fill `results`. NumPy fails a whole stack for one matrix, so halve it until that matrix is alone."""
    try:
        for result, value in zip(results, routine(*stacks), strict=True):
            result[...] = value
    except np.linalg.LinAlgError:
        half = len(stacks[0]) // 2
        for part in [slice(half), slice(half, None)] if half else []:
            _contained(routine, [x[part] for x in stacks], [y[part] for y in results])
        for result in [] if half else results:
            result[...] = _nan(result.dtype)


def _nan(dtype: DType) -> complex:
    return complex(np.nan, np.nan) if dtypes.kind(dtype) == "c" else np.nan


def _over_stack(infer: Rule, routine: Rule, iterates: bool) -> Rule:
    def evaluate(*xs: NDArray, **params: Any) -> Any:
        found = infer(*[ArrayType(x.shape, x.dtype) for x in xs], **params)
        single, rank = isinstance(found, ArrayType), xs[0].ndim - 2
        types, count = [found] if single else found, math.prod(xs[0].shape[:rank])
        results = [np.empty((count, *type.shape[rank:]), type.dtype) for type in types]
        if any(result.size for result in results):
            stacks = [x.reshape(count, *x.shape[rank:]) for x in xs]
            stacks = [x.astype(FLOAT64) if x.dtype in dtypes.HALVES else x for x in stacks]
            spoilt = np.flatnonzero(~np.isfinite(stacks[0]).all((1, 2)) if iterates else [])
            if len(spoilt):
                stacks[0] = stacks[0].copy()
                stacks[0][spoilt] = 0
            _contained(lambda *ys: [routine(*ys, **params)] if single else routine(*ys, **params), stacks, results)
            for result in results if len(spoilt) else []:
                result[spoilt] = _nan(result.dtype)
        results = [result.reshape(type.shape) for result, type in zip(results, types, strict=True)]
        return results[0] if single else results

    return evaluate


def batch_stacks(p: Primitive, xs: Sequence[Array], at: BatchAxes, **params: Any) -> tuple[Any, Any]:
    """The batch becomes the first axis of every stack."""
    size = batch_size(xs, at)
    results = p.bind(*(views.place_batch(x, axis, size) for x, axis in zip(xs, at, strict=True)), **params)
    return results, p.unlisted([0] * len(p.listed(results)))


def lapack(
    name: str, infer: Rule, routine: Rule, *, iterates: bool = False, batch: Rule = batch_stacks, **rules: Any
) -> Primitive:
    """A primitive whose `routine` takes stacks of one axis, and may raise NumPy's LinAlgError.

    A matrix for which it does gets NaN in every result. So does one that is not finite, if the routine `iterates`:
    such a routine might never converge on it.
    """
    return Primitive(name, infer=infer, evaluate=_over_stack(infer, routine, iterates), batch=batch, **rules)


# Derivatives


def adjoint(a: Array) -> Array:
    return conjugate(a.mT)


def identity_like(a: Array, size: int) -> Array:
    """An identity matrix for each matrix of the stack."""
    return views.broadcast(keel.numpy.eye(size, dtype=a.dtype), (*a.shape[:-2], size, size), (a.ndim - 2, a.ndim - 1))


def diagonal(a: Array) -> Array:
    return keel.numpy.diagonal(a, 0, -2, -1)


def on_diagonal(values: Array, elsewhere: Array | float = 0) -> Array:
    """Square matrices with these diagonals."""
    return keel.numpy.where(keel.numpy.eye(values.shape[-1], dtype=bool), values[..., None], elsewhere)


def imaginary(z: Array) -> Array:
    """i · Im z."""
    return (z - conjugate(z)) / 2


def from_lower(a: Array) -> Array:
    """The Hermitian matrix that LAPACK reads from a lower triangle."""
    below = keel.numpy.tril(a, -1)
    return on_diagonal(diagonal(a).real, below + adjoint(below))


def reciprocal_gaps(values: Array) -> Array:
    """F[i, j] = 1 / (values[j] - values[i]), and 0 on the diagonal."""
    same = keel.numpy.eye(values.shape[-1], dtype=bool)
    return keel.numpy.where(same, 0, 1 / keel.numpy.where(same, 1, values[..., None, :] - values[..., None]))
