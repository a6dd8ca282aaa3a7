"""Factorisations into triangular matrices: Cholesky's, QR and LU."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import keel
from keel._core.array import Array
from keel._core.dtypes import INT32, NDArray
from keel._core.primitive import Primitive
from keel._core.types import ArrayType
from keel._primitives.linalg.matrices import (
    adjoint,
    check_matrices,
    diagonal,
    from_lower,
    imaginary,
    lapack,
    on_diagonal,
    per_matrix,
)
from keel._primitives.linalg.solving import triangular_solve
from keel._primitives.rules import Tangents, partials


def _over_upper(x: Array, upper: Array) -> Array:
    """x upper⁻¹."""
    return triangular_solve(upper.mT, x.mT, lower=True).mT


# cholesky: the lower triangular L with a = L Lᴴ. It reads the lower triangle of a.


def _cholesky_type(a: ArrayType) -> ArrayType:
    check_matrices("cholesky", a, square=True)
    return per_matrix(a, *a.shape[-2:])


def _cholesky_tangent(da: Array, factor: Array, a: Array) -> Array:
    """L⁻¹ da L⁻ᴴ = X + Xᴴ, where X = L⁻¹ dL is lower triangular."""
    both = _over_upper(triangular_solve(factor, from_lower(da), lower=True), adjoint(factor))
    return factor @ on_diagonal(diagonal(both) / 2, keel.numpy.tril(both))


cholesky_p = lapack("cholesky", _cholesky_type, np.linalg.cholesky, jvp=partials(_cholesky_tangent))


# qr: (Q, R), or for the mode "raw" LAPACK's reflectors, transposed, and their scales


def _qr_type(a: ArrayType, *, mode: str) -> list[ArrayType]:
    check_matrices("qr", a)
    if mode not in ("reduced", "complete", "raw"):
        raise ValueError(f'The mode of qr is "reduced", "complete", "r" or "raw", not {mode!r}.')
    m, n = a.shape[-2:]
    k = m if mode == "complete" else min(m, n)
    return [per_matrix(a, n, m), per_matrix(a, k)] if mode == "raw" else [per_matrix(a, m, k), per_matrix(a, k, n)]


def _qr_jvp(p: Primitive, primals: Sequence[Array], tangents: Sequence[Array], *, mode: str) -> tuple[Any, Tangents]:
    """On the leading columns, Qᴴ da R⁻¹ = Qᴴ dQ + dR R⁻¹: a skew-Hermitian matrix plus an upper triangular one."""
    (a,), (da,), k = primals, tangents, min(primals[0].shape[-2:])
    if mode == "raw" or (mode == "complete" and a.shape[-2] > k):
        raise NotImplementedError(f'qr of shape {a.shape} has no derivative in the mode {mode!r}. Use "reduced".')
    q, r = p.bind(a, mode=mode)
    scaled = _over_upper(da[..., :k], r[..., :k])
    both = adjoint(q) @ scaled
    below = keel.numpy.tril(both, -1)
    skew = on_diagonal(imaginary(diagonal(both)), below - adjoint(below))
    return [q, r], [scaled + q @ (skew - both), keel.numpy.triu(adjoint(q) @ da - skew @ r)]


qr_p = lapack("qr", _qr_type, np.linalg.qr, jvp=_qr_jvp, multiple_results=True)


# lu: L below the diagonal and U on and above it, LAPACK's row exchanges, and the order with a[order] = L U


def _lu_type(a: ArrayType) -> list[ArrayType]:
    check_matrices("lu", a)
    m, n = a.shape[-2:]
    return [per_matrix(a, m, n), per_matrix(a, min(m, n), dtype=INT32), per_matrix(a, m, dtype=INT32)]


def _lu_value(a: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    from scipy.linalg import get_lapack_funcs

    getrf, (count, m, n) = get_lapack_funcs("getrf", (a,)), a.shape
    packed, pivots = np.empty_like(a), np.empty((count, min(m, n)), INT32)
    each, order = np.arange(count), np.tile(np.arange(m), (count, 1))
    for position in range(count if a.size else 0):
        packed[position], pivots[position], _ = getrf(a[position])
    for row, others in enumerate(pivots.T):
        order[each, row], order[each, others] = order[each, others], order[each, row]
    return packed, pivots, order


def _resized(a: Array, size: int) -> Array:
    """The leading square of that size, continued with zeros."""
    return keel.lax.pad(a, 0, [(0, 0, 0)] * (a.ndim - 2) + [(0, size - length, 0) for length in a.shape[-2:]])


def _lu_jvp(p: Primitive, primals: Sequence[Array], tangents: Sequence[Array]) -> tuple[Any, Tangents]:
    """With L and U made square by an identity, L⁻¹ da[order] U⁻¹ = L⁻¹ dL + dU U⁻¹: one triangle each."""
    packed, _, order = results = p.bind(*primals)
    (m, n), xp = packed.shape[-2:], keel.numpy
    lower = xp.tril(_resized(packed, m), -1) + xp.eye(m, dtype=packed.dtype)
    upper = xp.triu(_resized(packed, n)) + on_diagonal((xp.arange(n) >= m).astype(packed.dtype))
    moved = xp.take_along_axis(tangents[0], order[..., None], -2, mode="clip")
    both = _over_upper(triangular_solve(lower, moved, lower=True), upper)
    return results, [lower @ xp.tril(both, -1) + xp.triu(both) @ upper, None, None]


lu_p = lapack("lu", _lu_type, _lu_value, jvp=_lu_jvp, multiple_results=True)
