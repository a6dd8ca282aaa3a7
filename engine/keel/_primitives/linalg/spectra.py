"""Eigenvalues and singular values. Where `vectors` is set, the vectors follow them as further results."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import keel
from keel._core import dtypes
from keel._core.array import Array
from keel._core.dtypes import NDArray
from keel._core.primitive import Primitive
from keel._core.types import ArrayType
from keel._primitives.complexes import conjugate
from keel._primitives.elementwise import convert
from keel._primitives.linalg.matrices import (
    adjoint,
    check_matrices,
    diagonal,
    from_lower,
    imaginary,
    lapack,
    on_diagonal,
    per_matrix,
    reciprocal_gaps,
)
from keel._primitives.linalg.solving import inverse
from keel._primitives.rules import partials

_Pair = tuple[list[Array], list[Array]]


def _diagonal_of(left: Array, right: Array) -> Array:
    """The diagonal of leftᴴ right."""
    return (conjugate(left) * right).sum(-2)


# eigh: of the Hermitian matrix that has a's lower triangle, in ascending order


def _eigh_type(a: ArrayType, *, vectors: bool) -> list[ArrayType]:
    check_matrices("eigh", a, square=True)
    return [per_matrix(a, a.shape[-1], dtype=dtypes.real_of(a.dtype)), per_matrix(a, *a.shape[-2:])][: 1 + vectors]


def _eigh_jvp(p: Primitive, primals: Sequence[Array], tangents: Sequence[Array], *, vectors: bool) -> _Pair:
    """dw = diag(Vᴴ da V) divides by no gap, so it holds at repeated eigenvalues. dV = V (F ∘ Vᴴ da V)."""
    w, v = p.bind(*primals, vectors=True)
    moved = from_lower(tangents[0]) @ v
    dw = _diagonal_of(v, moved).real
    return ([w, v], [dw, v @ (reciprocal_gaps(w) * (adjoint(v) @ moved))]) if vectors else ([w], [dw])


eigh_p = lapack(
    "eigh",
    _eigh_type,
    lambda a, vectors: np.linalg.eigh(a) if vectors else [np.linalg.eigvalsh(a)],
    iterates=True,
    jvp=_eigh_jvp,
    multiple_results=True,
)


# eig


def _eig_type(a: ArrayType, *, vectors: bool) -> list[ArrayType]:
    check_matrices("eig", a, square=True)
    dtype, size = dtypes.complex_of(a.dtype), a.shape[-1]
    return [per_matrix(a, size, dtype=dtype), per_matrix(a, size, size, dtype=dtype)][: 1 + vectors]


def _eig_jvp(p: Primitive, primals: Sequence[Array], tangents: Sequence[Array], *, vectors: bool) -> _Pair:
    """dw = diag(V⁻¹ da V), and dV = V (F ∘ V⁻¹ da V) but for a multiple of each column."""
    w, v = p.bind(*primals, vectors=True)
    rotated = inverse(v) @ (convert(tangents[0], v.dtype) @ v)
    if not vectors or not v.size:
        return [w, v][: 1 + vectors], [diagonal(rotated), rotated][: 1 + vectors]
    dv = v @ (reciprocal_gaps(w) * rotated)
    # LAPACK keeps each vector's length at 1 and its largest element real.
    largest = keel.numpy.arange(v.shape[-1])[:, None] == abs(v).argmax(-2, keepdims=True)
    turn = keel.numpy.where(largest, dv, 0).sum(-2) / keel.numpy.where(largest, v, 0).sum(-2)
    return [w, v], [diagonal(rotated), dv - v * (_diagonal_of(v, dv).real + imaginary(turn))[..., None, :]]


eig_p = lapack(
    "eig",
    _eig_type,
    lambda a, vectors: np.linalg.eig(a) if vectors else [np.linalg.eigvals(a)],
    iterates=True,
    jvp=_eig_jvp,
    multiple_results=True,
)


# svd: s in descending order, then U and Vᴴ, which are square where `full` is set


def _svd_type(a: ArrayType, *, vectors: bool, full: bool) -> list[ArrayType]:
    check_matrices("svd", a)
    (m, n), k = a.shape[-2:], min(a.shape[-2:])
    values = per_matrix(a, k, dtype=dtypes.real_of(a.dtype))
    return [values, per_matrix(a, m, m if full else k), per_matrix(a, n if full else k, n)] if vectors else [values]


def _svd_value(a: NDArray, *, vectors: bool, full: bool) -> list[NDArray]:
    if not vectors:
        return [np.linalg.svdvals(a)]
    u, s, vh = np.linalg.svd(a, full)
    return [s, u, vh]


def _svd_jvp(p: Primitive, primals: Sequence[Array], tangents: Sequence[Array], *, vectors: bool, full: bool) -> _Pair:
    """P = Uᴴ da V equals (Uᴴ dU) S + dS - S (Vᴴ dV), in which both brackets are skew-Hermitian."""
    (a,), (da,), (m, n) = primals, tangents, primals[0].shape[-2:]
    if vectors and full and m != n:
        raise NotImplementedError(
            f"The full SVD of shape {a.shape} has no derivative: its extra vectors are arbitrary. "
            "Pass full_matrices=False."
        )
    s, u, vh = p.bind(a, vectors=True, full=False)
    v = adjoint(vh)
    moved = da @ v
    if not vectors:
        return [s], [_diagonal_of(u, moved).real]
    rotated, gaps = adjoint(u) @ moved, reciprocal_gaps(s * s)
    right, left = rotated * s[..., None, :], rotated * s[..., None]
    inverses = keel.numpy.where(s == 0, 0, 1 / keel.numpy.where(s == 0, 1, s))
    turn = gaps * (right + adjoint(right))
    # A left vector and its right one share an arbitrary phase. Its change goes to the left one.
    du = u @ (on_diagonal(imaginary(diagonal(rotated)) * inverses, turn) if a.kind == "c" else turn)
    dv = v @ (gaps * (left + adjoint(left)))
    if m > n:
        du += (moved - u @ rotated) * inverses[..., None, :]
    if n > m:
        dv += (adjoint(da) @ u - v @ adjoint(rotated)) * inverses[..., None, :]
    return [s, u, vh], [diagonal(rotated).real, du, adjoint(dv)]


svd_p = lapack("svd", _svd_type, _svd_value, iterates=True, jvp=_svd_jvp, multiple_results=True)


# pinv: singular values up to `rtol` times the largest count as zero


def _pinv_type(a: ArrayType, rtol: ArrayType) -> ArrayType:
    check_matrices("pinv", a)
    if not rtol.matches(per_matrix(a, dtype=dtypes.real_of(a.dtype))):
        raise TypeError(f"pinv needs one real tolerance for each matrix of {a}, but got {rtol}.")
    return per_matrix(a, a.shape[-1], a.shape[-2])


def _pinv_tangent(da: Array, x: Array, a: Array, _: Any) -> Array:
    """Golub and Pereyra's formula for a constant rank. Unlike the SVD's, it holds at repeated singular values."""
    if a.shape[-2] < a.shape[-1]:
        return _pinv_tangent(da.mT, x.mT, a.mT, None).mT  # No product below is then larger than `a`.
    first, second = (x @ adjoint(x)) @ adjoint(da), (adjoint(da) @ adjoint(x)) @ x
    return first + second - (x @ da + first @ a) @ x - (x @ a) @ second


pinv_p = lapack("pinv", _pinv_type, np.linalg.pinv, iterates=True, jvp=partials(_pinv_tangent, None))
