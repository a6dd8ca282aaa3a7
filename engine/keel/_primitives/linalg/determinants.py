"""Determinants, with derivatives of every order that need no inverse, and so hold at singular matrices."""

import contextlib
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from keel._core import dtypes
from keel._core.array import Array
from keel._core.dtypes import NDArray
from keel._core.primitive import Primitive
from keel._core.types import ArrayType
from keel._primitives.linalg.matrices import check_matrices, imaginary, lapack, per_matrix
from keel._primitives.linalg.solving import inverse
from keel._primitives.rules import MaybeLinear, Tangents, partials


def _det_type(a: ArrayType) -> ArrayType:
    check_matrices("A determinant", a, square=True)
    return per_matrix(a)


det_p = lapack("det", _det_type, np.linalg.det, jvp=partials(lambda t, _, a: (cofactors_p(a) * t).sum((-2, -1))))


# cofactors(a, e₁, …, eₖ) is the gradient of det, differentiated along each of the directions e.


def _cofactors_type(a: ArrayType, *directions: ArrayType) -> ArrayType:
    check_matrices("cofactors", a, square=True)
    if not all(direction.matches(a) for direction in directions):
        raise TypeError(f"The cofactors of {a} cannot change along {', '.join(map(str, directions))}.")
    return per_matrix(a, *a.shape[-2:])


def _products_without(s: NDArray, count: int) -> NDArray:
    """W[:, i₁, …, iₖ] is the product of all of s but those k elements, or 0 if two of the indices are equal."""
    indices, zeros = np.indices((s.shape[1],) * count, sparse=True), s == 0
    logs, each = np.log(np.where(zeros, 1, s)), (slice(None), *[None] * count)
    counts = zeros.sum(1)[each] == sum(zeros[:, index] for index in indices)
    for first, second in itertools.combinations(indices, 2):
        counts &= first != second
    return np.where(counts, np.exp(logs.sum(1)[each] - sum(logs[:, index] for index in indices)), 0)


def _cofactors_value(a: NDArray, *directions: NDArray) -> NDArray:
    """With a = U S Vᴴ, det(a + e) = det U · det Vᴴ · det(S + Uᴴ e V), and Leibniz's formula expands the last."""
    a, count = a.astype(np.promote_types(a.dtype, dtypes.FLOAT64)), len(directions) + 1
    if count > a.shape[-1]:
        return np.zeros_like(a)
    if not directions:
        with contextlib.suppress(np.linalg.LinAlgError):
            determinants = np.linalg.det(a)[:, None, None]
            cofactors: NDArray = determinants * np.linalg.inv(a).mT
            if determinants.all() and np.isfinite(cofactors).all():
                return cofactors
    u, s, vh = np.linalg.svd(a)
    weights, rotated = _products_without(s, count), [u.mT.conj() @ e @ vh.mT.conj() for e in directions]
    total = np.zeros_like(a)
    for order in itertools.permutations(range(count)):
        sign = (-1) ** sum(first > second for first, second in itertools.combinations(order, 2))
        factors: list[Any] = [weights, [..., *range(count)]]
        factors += [part for row, e in enumerate(rotated, 1) for part in (e, [..., row, order[row]])]
        factors.append([..., 0, order[0]] if order[0] else [..., 0])
        term = np.einsum(*factors)
        total += sign * (term if order[0] else term[..., None] * np.eye(a.shape[-1]))
    result: NDArray = (np.linalg.det(u) * np.linalg.det(vh))[:, None, None] * (u.conj() @ total @ vh.conj())
    return result


def _cofactors_jvp(p: Primitive, primals: Sequence[Array], tangents: Tangents) -> tuple[Array, Array]:
    # A change of the matrix is one more direction, and a change of a direction takes that direction's place.
    shares = [
        p(*primals[:n], t, *primals[n + 1 :]) if n else p(*primals, t) for n, t in enumerate(tangents) if t is not None
    ]
    return p(*primals), sum(shares[1:], shares[0])


def _cofactors_transpose(ct: Array, *operands: MaybeLinear) -> list[Array | None]:
    """A higher derivative is symmetric in its directions, so it is its own transpose."""
    share = cofactors_p(*(ct if isinstance(x, ArrayType) else x for x in operands))
    return [share if isinstance(x, ArrayType) else None for x in operands]


cofactors_p: Primitive = lapack(
    "cofactors", _cofactors_type, _cofactors_value, iterates=True, jvp=_cofactors_jvp, transpose=_cofactors_transpose
)


def _slogdet_value(a: NDArray) -> tuple[NDArray, NDArray]:
    sign, log = np.linalg.slogdet(a)
    return np.where(np.isnan(log), np.nan, sign), log


def _slogdet_jvp(p: Primitive, primals: Sequence[Array], tangents: Sequence[Array]) -> tuple[list[Array], Tangents]:
    """d log det a = tr(a⁻¹ da). Its real part moves the magnitude, and its imaginary part turns the sign."""
    sign, log = p.bind(*primals)
    change = (inverse(primals[0]).mT * tangents[0]).sum((-2, -1))
    return [sign, log], [sign * imaginary(change) if sign.kind == "c" else None, change.real]


slogdet_p = lapack(
    "slogdet",
    lambda a: [_det_type(a), per_matrix(a, dtype=dtypes.real_of(a.dtype))],
    _slogdet_value,
    jvp=_slogdet_jvp,
    multiple_results=True,
)
