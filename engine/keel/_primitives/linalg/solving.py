"""x = a⁻¹ b, for general and for triangular matrices. a: [..., n, n], and b and x: [..., n, k]."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

import keel
from keel._core.array import Array
from keel._core.dtypes import NDArray
from keel._core.primitive import Primitive
from keel._core.types import ArrayType
from keel._primitives import views
from keel._primitives.linalg.matrices import batch_stacks, check_matrices, identity_like, lapack
from keel._primitives.promotion import broadcast_shapes, stretch
from keel._primitives.rules import BatchAxes, Tangents, check_dtypes


def _solve_type(a: ArrayType, b: ArrayType, **_: bool) -> ArrayType:
    check_matrices("Solving a linear system", a, square=True)
    check_dtypes("Solving a linear system", [a, b])
    if b.shape[:-1] != a.shape[:-1]:
        raise ValueError(f"Matrices of shape {a.shape} cannot solve for right-hand sides of shape {b.shape}.")
    return ArrayType(b.shape, b.dtype)


def _solve_jvp(p: Primitive, primals: Sequence[Array], tangents: Tangents, **params: bool) -> tuple[Array, Array]:
    """dx = a⁻¹ (db - da x)."""
    (a, b), (da, db) = primals, tangents
    x = p(a, b, **params)
    if da is not None:
        if params:
            skipped = int(params["unit_diagonal"])
            da = keel.numpy.tril(da, -skipped) if params["lower"] else keel.numpy.triu(da, skipped)
        db = -(da @ x) if db is None else db - da @ x
    assert db is not None
    return x, p(a, db, **params)


def _in_the_right_hand_side(chosen: Sequence[bool]) -> bool:
    return not chosen[0]


def _as_columns(p: Primitive, a: Array, b: Array, count: int, **params: bool) -> Array:
    """Solve for `count` leading axes that `b` has and `a` lacks. They become columns, so `a` is factored once."""
    order = [*range(count, b.ndim - 1), *range(count), b.ndim - 1]
    b = views.transpose(b, order)
    x = p(a, views.reshape(b, (*b.shape[: a.ndim - 1], math.prod(b.shape[a.ndim - 1 :]))), **params)
    return views.transpose(views.reshape(x, b.shape), views.inverse(order))


def _solve_batch(p: Primitive, operands: Sequence[Array], at: BatchAxes, **params: bool) -> tuple[Any, Any]:
    if at[0] is None and at[1] is not None:
        return _as_columns(p, operands[0], views.move_axis(operands[1], at[1], 0), 1, **params), 0
    return batch_stacks(p, operands, at, **params)


solve_p: Primitive = lapack(
    "solve",
    _solve_type,
    np.linalg.solve,
    jvp=_solve_jvp,
    transpose=lambda ct, a, b: [None, solve_p(a.mT, ct)],
    is_linear=_in_the_right_hand_side,
    batch=_solve_batch,
)


def _substitute(a: NDArray, b: NDArray, *, lower: bool, unit_diagonal: bool) -> NDArray:
    """Python loops over the matrices or over their rows, whichever are fewer."""
    count, size = a.shape[:2]
    if count <= size:
        from scipy.linalg import get_blas_funcs

        trsm = get_blas_funcs("trsm", (a,))
        return np.array([trsm(1, *pair, lower=lower, diag=unit_diagonal) for pair in zip(a, b, strict=True)])
    x = b.copy()
    for row in range(size) if lower else reversed(range(size)):
        solved = slice(row) if lower else slice(row + 1, size)
        x[:, row] -= np.einsum("sj,sjk->sk", a[:, row, solved], x[:, solved])
        if not unit_diagonal:
            x[:, row] /= a[:, row, row, None]
    return x


triangular_solve_p: Primitive = lapack(
    "triangular_solve",
    _solve_type,
    _substitute,
    jvp=_solve_jvp,
    transpose=lambda ct, a, b, lower, **unit: [None, triangular_solve_p(a.mT, ct, lower=not lower, **unit)],
    is_linear=_in_the_right_hand_side,
    batch=_solve_batch,
)


def solve(a: Array, b: Array, primitive: Primitive = solve_p, **params: bool) -> Array:
    """a⁻¹ b, where `b` is one vector, or matrices whose stack is broadcast with that of `a`."""
    check_matrices("Solving a linear system", a.type, square=True)
    if not b.ndim or b.shape[max(b.ndim - 2, 0)] != a.shape[-1]:
        raise ValueError(
            f"Matrices of shape {a.shape} need a right-hand side of shape ({a.shape[-1]},) or [..., {a.shape[-1]}, k], "
            f"but got {b.shape}. For a stack of vectors, write solve(a, b[..., None])[..., 0]."
        )
    if b.ndim == 1:
        x = solve(a, views.reshape(b, (b.size, 1)), primitive, **params)
        return views.reshape(x, x.shape[:-1])
    stack = broadcast_shapes(a.shape[:-2], b.shape[:-2])
    lacking = len(stack) + 2 - a.ndim
    a, b = stretch(a, stack[lacking:] + a.shape[-2:]), stretch(b, stack + b.shape[-2:])
    return _as_columns(primitive, a, b, lacking, **params)


def triangular_solve(a: Array, b: Array, *, lower: bool, unit_diagonal: bool = False) -> Array:
    """`solve` that reads one triangle of `a` only, and with `unit_diagonal` takes ones for its diagonal."""
    return solve(a, b, triangular_solve_p, lower=lower, unit_diagonal=unit_diagonal)


def inverse(a: Array) -> Array:
    return solve_p(a, identity_like(a, a.shape[-1]))
