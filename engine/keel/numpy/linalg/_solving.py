"""Linear systems, inverses and least squares."""

import math
from collections.abc import Sequence

import keel
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array
from keel._core.types import as_axes, other_axes
from keel._primitives import views
from keel._primitives.linalg import solving
from keel._primitives.linalg.matrices import adjoint
from keel._primitives.linalg.spectra import pinv_p
from keel._primitives.promotion import cast, stretch
from keel.numpy.linalg._decompositions import hermitian_part, svd
from keel.numpy.linalg._operands import inexact, matrices

__all__ = [
    "inv", "lstsq", "matrix_rank", "pinv", "solve", "tensorinv", "tensorsolve",
]  # fmt: skip


def solve(a: ArrayLike, b: ArrayLike) -> Array:
    """The x with a @ x = b. `b` is a vector if it has one axis, and otherwise a stack of matrices [..., n, k]."""
    a, b = inexact(a, b)
    return solving.solve(a, b)


def inv(a: ArrayLike) -> Array:
    return solving.inverse(matrices("inv", a, square=True))


def _rounding(a: Array) -> float:
    """The singular values of `a` are uncertain by about this share of the largest."""
    return float(dtypes.finfo(a.dtype).eps) * max(a.shape[-2:])


def pinv(
    a: ArrayLike, rtol: ArrayLike | None = None, hermitian: bool = False, *, rcond: ArrayLike | None = None
) -> Array:
    """The Moore-Penrose inverse. Singular values up to `rtol` (or `rcond`) times the largest count as zero."""
    if rtol is not None and rcond is not None:
        raise ValueError("rcond is another name for rtol. Give pinv only one of them.")
    x = matrices("pinv", a, square=hermitian)
    share = rtol if rtol is not None else rcond if rcond is not None else 10 * _rounding(x)
    return pinv_p(hermitian_part(x) if hermitian else x, stretch(cast(share, dtypes.real_of(x.dtype)), x.shape[:-2]))


def matrix_rank(
    M: ArrayLike, rtol: ArrayLike | None = None, *, hermitian: bool = False, tol: ArrayLike | None = None
) -> Array:
    """How many singular values exceed `rtol` times the largest, or exceed `tol`."""
    if rtol is not None and tol is not None:
        raise ValueError("Give matrix_rank a relative tolerance rtol or an absolute one tol, but not both.")
    (x,) = inexact(M)
    if x.ndim < 2:
        return cast((x != 0).any(), dtypes.INT32)
    s: Array = svd(x, compute_uv=False, hermitian=hermitian)
    limit = as_array(tol if tol is not None else rtol if rtol is not None else _rounding(x))[..., None]
    return (s > (limit if tol is not None else limit * s[..., :1])).sum(-1)


def lstsq(
    a: ArrayLike, b: ArrayLike, rcond: float | None = None, *, numpy_resid: bool = False
) -> tuple[Array, Array, Array, Array]:
    """The shortest x that minimises ‖b - a x‖, each column's squared residual, the rank, and the singular values.

    Singular values below `rcond` times the largest count as zero. With `numpy_resid`, the residuals are empty unless
    `a` is tall and of full rank. Their shape then depends on data, which rules out `jit` and `vmap`.
    """
    (a, b), where = inexact(a, b), keel.numpy.where
    if a.ndim != 2 or b.ndim not in (1, 2) or a.shape[0] != b.shape[0]:
        raise ValueError(f"lstsq needs shapes (m, n) and (m,) or (m, k), but got {a.shape} and {b.shape}.")
    columns = b if b.ndim == 2 else b[:, None]
    u, s, vh = svd(a, full_matrices=False)
    share = _rounding(a) if rcond is None else where(rcond < 0, float(dtypes.finfo(a.dtype).eps), rcond)
    kept = (s > 0) & (s >= cast(share, s.dtype) * s[:1])
    x = adjoint(vh) @ (where(kept, 1 / where(kept, s, 1), 0)[:, None] * (adjoint(u) @ columns))
    error, rank = columns - a @ x, kept.sum()
    residuals = (error * error.conj()).real.sum(0)
    if numpy_resid and (a.shape[0] <= a.shape[1] or rank < a.shape[1]):
        residuals = residuals[:0]
    return x if b.ndim == 2 else x[:, 0], residuals, rank, s


def _as_square(name: str, a: Array, rank: int) -> Array:
    """The matrix whose rows are the first `rank` axes."""
    rows, columns = math.prod(a.shape[:rank]), math.prod(a.shape[rank:])
    if rows != columns:
        raise ValueError(f"{name} needs as many elements along {a.shape[:rank]} as along {a.shape[rank:]}.")
    return views.reshape(a, (rows, columns))


def tensorinv(a: ArrayLike, ind: int = 2) -> Array:
    """The inverse under `tensordot(·, a, ind)`, of shape a.shape[ind:] + a.shape[:ind]."""
    if ind <= 0:
        raise ValueError(f"tensorinv needs a positive number of leading axes, but ind is {ind}.")
    x = as_array(a)
    return views.reshape(inv(_as_square("tensorinv", x, ind)), x.shape[ind:] + x.shape[:ind])


def tensorsolve(a: ArrayLike, b: ArrayLike, axes: Sequence[int] | None = None) -> Array:
    """The x with `tensordot(a, x, x.ndim)` = b, once the `axes` of `a` have been moved to its end."""
    a, b = inexact(a, b)
    last = () if axes is None else as_axes(axes, a.ndim)
    a = views.transpose(a, other_axes(a.ndim, last) + last)
    if a.shape[: b.ndim] != b.shape:
        raise ValueError(f"tensorsolve needs the shape of a, {a.shape}, to start with that of b, {b.shape}.")
    return views.reshape(solve(_as_square("tensorsolve", a, b.ndim), b.ravel()), a.shape[b.ndim :])
