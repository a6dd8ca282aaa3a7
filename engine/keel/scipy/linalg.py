"""Linear algebra, under the names of `jax.scipy.linalg`.

SciPy's `overwrite_*`, `check_finite` and the like are accepted and have no effect. A right-hand side is a vector if it
has one axis, and otherwise a stack of matrices.
"""

import math
from typing import Any

import keel
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array
from keel._primitives.complexes import conjugate
from keel._primitives.elementwise import convert
from keel._primitives.linalg import solving
from keel._primitives.linalg.factors import lu_p
from keel._primitives.linalg.matrices import adjoint, identity_like
from keel._primitives.promotion import promote, stretch
from keel.numpy import linalg
from keel.numpy.linalg._operands import inexact, matrices

__all__ = [
    "block_diag", "cho_factor", "cho_solve", "cholesky", "det", "eigh", "expm", "inv", "lu", "lu_factor", "lu_solve",
    "qr", "solve", "solve_triangular", "svd",
]  # fmt: skip


def _transposition(trans: int | str) -> str:
    names: dict[int | str, str] = {0: "N", 1: "T", 2: "C", "N": "N", "T": "T", "C": "C"}
    if trans not in names:
        raise ValueError(f'trans is 0 or "N" for a, 1 or "T" for its transpose, or 2 or "C" for aᴴ, not {trans!r}.')
    return names[trans]


def solve_triangular(
    a: ArrayLike,
    b: ArrayLike,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    debug: Any = None,
    check_finite: bool = True,
) -> Array:
    """The x with a x = b, or by `trans` with aᵀ x = b (1) or aᴴ x = b (2). It reads one triangle of `a`."""
    (a, b), form = inexact(a, b), _transposition(trans)
    if form != "N":
        a, lower = a.mT if form == "T" else adjoint(a), not lower
    return solving.triangular_solve(a, b, lower=bool(lower), unit_diagonal=bool(unit_diagonal))


def _solve_in_turn(b: Array, first: Array, second: Array, units: tuple[bool, bool] = (False, False)) -> Array:
    """(first second)⁻¹ b, for a lower triangular matrix and an upper one."""
    y = solving.triangular_solve(first, b[:, None] if b.ndim == 1 else b, lower=True, unit_diagonal=units[0])
    x = solving.triangular_solve(second, y, lower=False, unit_diagonal=units[1])
    return x[..., 0] if b.ndim == 1 else x


def cholesky(a: ArrayLike, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True) -> Array:
    """The upper triangular U with a = Uᴴ U, or with `lower` Uᴴ. It reads that same triangle of `a`."""
    x = matrices("cholesky", a, square=True)
    return linalg.cholesky(x if lower else adjoint(x), upper=not lower, symmetrize_input=False)


def cho_factor(
    a: ArrayLike, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[Array, bool]:
    return cholesky(a, lower), lower


def cho_solve(
    c_and_lower: tuple[ArrayLike, bool], b: ArrayLike, overwrite_b: bool = False, check_finite: bool = True
) -> Array:
    """The x with a x = b, given `cho_factor(a)`."""
    factor, b = inexact(c_and_lower[0], b)
    return _solve_in_turn(b, factor, adjoint(factor)) if c_and_lower[1] else _solve_in_turn(b, adjoint(factor), factor)


def lu_factor(a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True) -> tuple[Array, Array]:
    """L and U in one matrix, without L's diagonal of ones, and the row with which each row was exchanged in turn."""
    packed, pivots, _ = lu_p.bind(matrices("lu_factor", a))
    return packed, pivots


def _row_order(pivots: Array) -> Array:
    """Where each row comes from, after the exchanges of `lu_factor`."""
    rows = keel.numpy.arange(pivots.shape[-1], dtype=pivots.dtype)

    def exchange(source: Array, pair: tuple[Array, Array]) -> tuple[Array, None]:
        row, other = pair[0], pair[1][..., None]
        return keel.numpy.where(source == row, other, keel.numpy.where(source == other, row, source)), None

    steps = (rows, keel.numpy.moveaxis(pivots, -1, 0))
    order: Array = keel.lax.scan(exchange, stretch(rows, pivots.shape), steps, reverse=True)[0]
    return order


def lu_solve(
    lu_and_piv: tuple[ArrayLike, ArrayLike],
    b: ArrayLike,
    trans: int = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """The x with a x = b, given `lu_factor(a)`. `trans` is as for `solve_triangular`."""
    (packed, b), pivots, form = inexact(lu_and_piv[0], b), as_array(lu_and_piv[1]), _transposition(trans)
    if b.ndim == 1:
        return lu_solve((packed, pivots), b[:, None], trans)[..., 0]
    if pivots.shape != packed.shape[:-1] or b.shape[-2:-1] != packed.shape[-1:]:
        raise ValueError(f"Factors {packed.shape} with pivots {pivots.shape} cannot solve for shape {b.shape}.")

    def permuted(x: Array, order: Array) -> Array:
        rank = max(x.ndim, packed.ndim)
        x, order = (y.reshape((1,) * (rank - y.ndim) + y.shape) for y in (x, order[..., None]))
        return keel.numpy.take_along_axis(x, order, -2, mode="clip")

    if form == "N":
        return _solve_in_turn(permuted(b, _row_order(pivots)), packed, packed, (True, False))
    turned = packed.mT if form == "T" else conjugate(packed.mT)
    return permuted(_solve_in_turn(b, turned, turned, (False, True)), _row_order(pivots).argsort(-1))


def lu(
    a: ArrayLike, permute_l: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[Array, ...]:
    """a = P L U: a permutation, a lower triangle with ones on its diagonal, and an upper triangle. Or P L, and U."""
    packed, _, order = lu_p.bind(matrices("lu", a))
    (m, n), xp = packed.shape[-2:], keel.numpy
    k = min(m, n)
    permutation = convert(xp.arange(m)[:, None] == order[..., None, :], dtypes.real_of(packed.dtype))
    lower, upper = xp.tril(packed[..., :k], -1) + xp.eye(m, k, dtype=packed.dtype), xp.triu(packed[..., :k, :])
    return (permutation @ lower, upper) if permute_l else (permutation, lower, upper)


def solve(
    a: ArrayLike,
    b: ArrayLike,
    lower: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    debug: bool = False,
    check_finite: bool = True,
    assume_a: str = "gen",
) -> Array:
    """The x with a x = b. With assume_a="pos" it uses Cholesky's factor of the upper triangle, or of the `lower`."""
    if assume_a not in ("gen", "sym", "her", "pos"):
        raise ValueError(f'assume_a is "gen", "sym", "her" or "pos", not {assume_a!r}.')
    a, b = inexact(a, b)
    return cho_solve(cho_factor(a, lower), b) if assume_a == "pos" else linalg.solve(a, b)


def inv(a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True) -> Array:
    return linalg.inv(a)


def det(a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True) -> Array:
    return linalg.det(a)


def eigh(
    a: ArrayLike,
    b: ArrayLike | None = None,
    lower: bool = True,
    eigvals_only: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    turbo: bool = True,
    eigvals: None = None,
    type: int = 1,
    check_finite: bool = True,
) -> Any:
    """The ascending eigenvalues of (a + aᴴ) / 2, and its eigenvectors. Given a positive definite `b`, a v = w b v."""
    if type != 1 or eigvals is not None:
        raise NotImplementedError("eigh solves problems of type 1 only, for all eigenvalues. Slice its result instead.")
    if b is None:
        return linalg.eigvalsh(a) if eigvals_only else tuple(linalg.eigh(a))
    factor = linalg.cholesky(b)
    plain = solve_triangular(factor, adjoint(solve_triangular(factor, a, lower=True)), lower=True)
    if eigvals_only:
        return linalg.eigvalsh(plain)
    values, vectors = linalg.eigh(plain)
    return values, solve_triangular(factor, vectors, "C", lower=True)


def qr(
    a: ArrayLike,
    overwrite_a: bool = False,
    lwork: Any = None,
    mode: str = "full",
    pivoting: bool = False,
    check_finite: bool = True,
) -> tuple[Array, ...]:
    """(Q, R), with Q square or in the mode "economic" of min(m, n) columns. The mode "r" gives (R,)."""
    if pivoting:
        raise NotImplementedError("qr does not pivot. Use svd or keel.numpy.linalg.lstsq for a matrix of low rank.")
    if mode not in ("full", "economic", "r"):
        raise ValueError(f'The mode of qr is "full", "economic" or "r", not {mode!r}.')
    q, r = linalg.qr(a, "reduced" if mode == "economic" else "complete")
    return (r,) if mode == "r" else (q, r)


def svd(
    a: ArrayLike,
    full_matrices: bool = True,
    compute_uv: bool = True,
    overwrite_a: bool = False,
    check_finite: bool = True,
    lapack_driver: str = "gesdd",
) -> Any:
    return tuple(linalg.svd(a, full_matrices)) if compute_uv else linalg.svdvals(a)


def block_diag(*arrs: ArrayLike) -> Array:
    """A matrix with these along its diagonal. A vector is a block of one row."""
    blocks = promote(*arrs) if arrs else [keel.numpy.zeros(0)]
    if any(block.ndim > 2 for block in blocks):
        raise ValueError(f"block_diag takes matrices, but got shapes {', '.join(str(x.shape) for x in blocks)}.")
    blocks = [block.reshape((1,) * (2 - block.ndim) + block.shape) for block in blocks]
    rows, before, width = [], 0, sum(block.shape[1] for block in blocks)
    for block in blocks:
        rows.append(keel.lax.pad(block, 0, [(0, 0, 0), (before, width - before - block.shape[1], 0)]))
        before += block.shape[1]
    return keel.numpy.concatenate(rows)


def expm(A: ArrayLike, *, upper_triangular: bool = False, max_squarings: int = 16) -> Array:
    """The matrix exponential: Padé's approximant of exp(A / 2^s), squared s times. NaN if s > `max_squarings`."""
    x, where = matrices("expm", A, square=True), keel.numpy.where
    if x.dtype in dtypes.HALVES:
        return convert(expm(convert(x, dtypes.FLOAT32), max_squarings=max_squarings), x.dtype)
    # Up to this 1-norm, the approximant of this degree is exact to rounding (Higham, 2005).
    degree, reach = (7, 3.92) if dtypes.real_of(x.dtype) == dtypes.FLOAT32 else (13, 5.37)
    size = linalg.matrix_norm(keel.lax.stop_gradient(x), ord=1, keepdims=True)
    squarings = keel.numpy.maximum(keel.numpy.ceil(keel.numpy.log2(size / reach)), 0)
    x, one = x / 2**squarings, identity_like(x, x.shape[-1])
    weights = [math.comb(degree, k) / math.perm(2 * degree, k) for k in range(degree + 1)]
    powers = [one, x @ x]
    while len(powers) <= degree // 2:
        powers.append(powers[-1] @ powers[1])
    even, odd = (sum(w * power for w, power in zip(weights[first::2], powers, strict=True)) for first in (0, 1))
    odd = x @ odd

    def square(step: Array, y: Array) -> Array:
        due = step < squarings
        # A matrix that is done is squared as zeros, or its overflow would bring NaN into the gradient.
        result: Array = keel.lax.cond(due.any(), lambda z: where(due, z @ z, y), lambda z: y, where(due, y, 0))
        return result

    result = keel.lax.fori_loop(0, max_squarings, square, linalg.solve(even - odd, even + odd))
    return where(squarings > max_squarings, math.nan, result)
