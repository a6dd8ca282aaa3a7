"""Covariance and correlation."""

import operator

import keel
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array
from keel._core.dtypes import DType, DTypeLike
from keel._primitives import views
from keel._primitives.complexes import complex_p, conjugate, imag_p, real_p
from keel._primitives.promotion import cast, promote
from keel._primitives.widening import widened

__all__ = ["corrcoef", "cov"]


def _variables(m: ArrayLike, y: ArrayLike | None, rowvar: bool, dtype: DTypeLike) -> tuple[Array, DType]:
    """A matrix with a row for each variable, in at least 32 bits, and the dtype of the result."""
    given = promote(m, *([] if y is None else [y]), inexact=True)
    wanted = given[0].dtype if dtype is None else dtypes.canonical(dtype)
    if dtypes.kind(wanted) not in "fc":
        raise ValueError(f"A covariance needs a float or complex dtype, not {wanted}.")
    if any(x.ndim > 2 for x in given):
        raise ValueError(f"A covariance needs vectors or matrices, but got the shapes {[x.shape for x in given]}.")
    rows = [views.reshape(x, (1, x.size)) if x.ndim < 2 else x if rowvar else x.T for x in given]
    return cast(keel.numpy.concatenate(rows), widened(wanted)), wanted


def _weights(name: str, given: ArrayLike, x: Array) -> Array:
    weights = as_array(given)
    if weights.shape != x.shape[1:]:
        raise ValueError(f"{name} needs a weight for each of {x.shape[1]} observations, but has shape {weights.shape}.")
    return cast(abs(weights), dtypes.real_of(x.dtype))


def _covariance(x: Array, ddof: int, fweights: ArrayLike | None = None, aweights: ArrayLike | None = None) -> Array:
    if fweights is None and aweights is None:
        centred = x - x.mean(1, keepdims=True)
        return centred @ conjugate(centred).T / (x.shape[1] - ddof if x.shape[1] else 0)
    if fweights is not None and as_array(fweights).kind not in "iu":
        raise TypeError("fweights count repeated observations, so they must be integers. Use aweights for others.")
    importance = 1 if aweights is None else _weights("aweights", aweights, x)
    weights = as_array(importance if fweights is None else importance * _weights("fweights", fweights, x))
    total = weights.sum()
    centred = x - (x * weights).sum(1, keepdims=True) / total
    return (centred * weights) @ conjugate(centred).T / (total - ddof * (weights * importance).sum() / total)


def cov(
    m: ArrayLike,
    y: ArrayLike | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: ArrayLike | None = None,
    aweights: ArrayLike | None = None,
    dtype: DTypeLike = None,
) -> Array:
    """Σ (xᵢ - x̄ᵢ)(xⱼ - x̄ⱼ)* / (n - ddof) for each two variables: the rows of `m` and then of `y`, or their columns.

    `fweights` says how often each observation was made, and `aweights` how much it counts.
    """
    x, wanted = _variables(m, y, rowvar, dtype)
    covariance = _covariance(x, int(not bias) if ddof is None else operator.index(ddof), fweights, aweights)
    return cast(covariance.squeeze(), wanted)


def corrcoef(x: ArrayLike, y: ArrayLike | None = None, rowvar: bool = True, dtype: DTypeLike = None) -> Array:
    """The covariance of each two variables, over the product of their standard deviations."""
    variables, wanted = _variables(x, y, rowvar, dtype)
    covariance, diagonal = _covariance(variables, 1), keel.numpy.arange(len(variables))
    if len(variables) == 1:
        return cast((covariance / covariance).squeeze(), wanted)
    deviations = keel.numpy.sqrt(covariance[diagonal, diagonal].real)
    ratio = covariance / deviations[:, None] / deviations

    def bounded(part: Array) -> Array:
        # Only rounding takes a ratio beyond 1, so one that is exactly 1 keeps its whole derivative.
        return keel.numpy.where(abs(part) > 1, keel.numpy.sign(part), part)

    return cast(
        complex_p(bounded(real_p(ratio)), bounded(imag_p(ratio))) if ratio.kind == "c" else bounded(ratio), wanted
    )
