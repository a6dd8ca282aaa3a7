"""Decompositions and determinants."""

from typing import Any, NamedTuple

import keel
from keel._core.array import Array, ArrayLike
from keel._core.types import as_ints
from keel._primitives.linalg.determinants import det_p, slogdet_p
from keel._primitives.linalg.factors import cholesky_p, qr_p
from keel._primitives.linalg.matrices import adjoint
from keel._primitives.linalg.spectra import eig_p, eigh_p, svd_p
from keel.numpy.linalg._operands import matrices

__all__ = [
    "cholesky", "det", "eig", "eigh", "eigvals", "eigvalsh", "qr", "slogdet", "svd", "svdvals",
]  # fmt: skip


class EigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class EighResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class QRResult(NamedTuple):
    Q: Array
    R: Array


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


def hermitian_part(a: Array) -> Array:
    return a / 2 + adjoint(a) / 2


def _in_lower_triangle(name: str, a: ArrayLike, triangle: str | None, symmetrize: bool) -> Array:
    if triangle not in (None, "L", "U"):
        raise ValueError(f'UPLO must be "L" for the lower triangle or "U" for the upper, but is {triangle!r}.')
    x = matrices(name, a, square=True)
    return hermitian_part(x) if symmetrize else adjoint(x) if triangle == "U" else x


def cholesky(a: ArrayLike, *, upper: bool = False, symmetrize_input: bool = True) -> Array:
    """The lower triangular L with a = L Lᴴ, or with `upper` Lᴴ. It is NaN unless `a` is positive definite.

    This factors (a + aᴴ) / 2, or without `symmetrize_input` reads the lower triangle alone.
    """
    factor = keel.numpy.tril(cholesky_p(_in_lower_triangle("cholesky", a, "L", symmetrize_input)))
    return adjoint(factor) if upper else factor


def det(a: ArrayLike) -> Array:
    """The determinant. Its derivatives of every order are right at singular matrices too."""
    return det_p(matrices("det", a, square=True))


def slogdet(a: ArrayLike, *, method: str | None = None) -> SlogdetResult:
    """The determinant as sign · exp(logabsdet), which does not overflow. `method` is a hint: it always uses LU."""
    if method not in (None, "lu", "qr"):
        raise ValueError(f'The method of slogdet is "lu", "qr" or None, not {method!r}.')
    return SlogdetResult(*slogdet_p.bind(matrices("slogdet", a, square=True)))


def eigh(a: ArrayLike, UPLO: str | None = None, symmetrize_input: bool = True) -> EighResult:
    """The ascending eigenvalues of a Hermitian matrix, and its eigenvectors as columns.

    This decomposes (a + aᴴ) / 2, or without `symmetrize_input` reads the triangle `UPLO` alone. Eigenvectors have no
    derivative where eigenvalues repeat.
    """
    return EighResult(*eigh_p.bind(_in_lower_triangle("eigh", a, UPLO, symmetrize_input), vectors=True))


def eigvalsh(a: ArrayLike, UPLO: str | None = "L", *, symmetrize_input: bool = True) -> Array:
    values: Array = eigh_p.bind(_in_lower_triangle("eigvalsh", a, UPLO, symmetrize_input), vectors=False)[0]
    return values


def eig(a: ArrayLike) -> EigResult:
    """The eigenvalues, in no order, and the right eigenvectors as columns. Both are always complex."""
    return EigResult(*eig_p.bind(matrices("eig", a, square=True), vectors=True))


def eigvals(a: ArrayLike) -> Array:
    values: Array = eig_p.bind(matrices("eigvals", a, square=True), vectors=False)[0]
    return values


def qr(a: ArrayLike, mode: str = "reduced") -> Any:
    """a = Q R, where Q has orthonormal columns and R is upper triangular.

    Q has min(m, n) columns, or m in the mode "complete". The mode "r" returns R alone, and "raw" LAPACK's reflectors.
    """
    result = QRResult(*qr_p.bind(matrices("qr", a), mode="reduced" if mode in ("r", "full") else mode))
    return result.R if mode == "r" else result


def svd(
    a: ArrayLike,
    full_matrices: bool = True,
    compute_uv: bool = True,
    hermitian: bool = False,
    subset_by_index: tuple[int, int] | None = None,
) -> Any:
    """a = U diag(S) Vh, with S descending. Without `compute_uv` the result is S alone.

    U and Vh are square, or without `full_matrices` have min(m, n) vectors. `subset_by_index` keeps a range of those.
    """
    x = hermitian_part(matrices("svd", a, square=True)) if hermitian else matrices("svd", a)
    count, full = min(x.shape[-2:]), bool(full_matrices and compute_uv)
    start, stop = (0, count) if subset_by_index is None else as_ints(subset_by_index)
    s, *vectors = svd_p.bind(x, vectors=bool(compute_uv), full=full)
    if (start, stop) != (0, count):
        if full or not 0 <= start < stop <= count:
            raise ValueError(
                f"subset_by_index={subset_by_index} needs full_matrices=False, and a range within {count}."
            )
        s, vectors = s[..., start:stop], vectors and [vectors[0][..., start:stop], vectors[1][..., start:stop, :]]
    return SVDResult(vectors[0], s, vectors[1]) if vectors else s


def svdvals(x: ArrayLike, /) -> Array:
    values: Array = svd(x, compute_uv=False)
    return values
