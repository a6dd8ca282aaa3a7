"""Convolution of sequences, interpolation and window functions."""

import math
import operator
from typing import Any

import keel
from keel import lax
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array
from keel._core.dtypes import DTypeLike
from keel._core.types import as_shape
from keel._primitives import views
from keel._primitives.complexes import conjugate
from keel._primitives.promotion import cast, promote
from keel.numpy._math import where

__all__ = [
    "bartlett", "blackman", "convolve", "correlate", "hamming", "hanning", "interp", "kaiser",
]  # fmt: skip


def _sequences(name: str, a: ArrayLike, v: ArrayLike, dtype: DTypeLike) -> list[Array]:
    pair = promote(a, v, inexact=True) if dtype is None else [cast(x, dtypes.canonical(dtype)) for x in (a, v)]
    if any(x.ndim != 1 or not x.size for x in pair):
        raise ValueError(f"{name} needs two vectors that are not empty, but got {pair[0].shape} and {pair[1].shape}.")
    return pair


def _slide(long: Array, short: Array, mode: str) -> Array:
    """y[n] = Σ long[n + k] × short[k]."""
    reach = short.size - 1
    margins = {"full": (reach, reach), "same": (reach - reach // 2, reach // 2), "valid": (0, 0)}
    if mode not in margins:
        raise ValueError(f'mode must be "full", "same" or "valid", but is {mode!r}.')
    return lax.conv(long.reshape(1, 1, -1), short.reshape(1, 1, -1), (1,), [margins[mode]]).reshape(-1)


def convolve(
    a: ArrayLike, v: ArrayLike, mode: str = "full", *, precision: Any = None, preferred_element_type: DTypeLike = None
) -> Array:
    """y[n] = Σ a[k] × v[n - k], wherever the two overlap ("full"), overlap wholly ("valid"), or along the longer."""
    long, short = sorted(_sequences("convolve", a, v, preferred_element_type), key=len, reverse=True)
    return _slide(long, short[::-1], mode)


def correlate(
    a: ArrayLike, v: ArrayLike, mode: str = "valid", *, precision: Any = None, preferred_element_type: DTypeLike = None
) -> Array:
    """y[n] = Σ a[n + k] × conj(v[k]). The modes are those of `convolve`."""
    a, v = _sequences("correlate", a, v, preferred_element_type)
    return _slide(a, conjugate(v), mode) if a.size >= v.size else _slide(conjugate(v), a, mode)[::-1]


def _periodic(xp: Array, fp: Array, period: Array) -> tuple[Array, Array]:
    """The points in order within one period, and one more on each side."""
    xp = xp % period
    order = xp.argsort()
    xp, fp = xp[order], fp[order]
    return lax.concatenate([xp[-1:] - period, xp, xp[:1] + period], 0), lax.concatenate([fp[-1:], fp, fp[:1]], 0)


def interp(
    x: ArrayLike,
    xp: ArrayLike,
    fp: ArrayLike,
    left: ArrayLike | str | None = None,
    right: ArrayLike | str | None = None,
    period: ArrayLike | None = None,
) -> Array:
    """At `x`, the straight lines through the points (xp, fp), where `xp` ascends.

    Beyond them the result is `left` or `right`: a value, "extrapolate", or by default the nearest of `fp`. With a
    `period`, the points repeat and may come in any order.
    """
    (x, xp), (fp,) = promote(x, xp, inexact=True), promote(fp, inexact=True)
    if xp.ndim != 1 or xp.shape != fp.shape or not xp.size or x.kind == "c":
        raise ValueError(f"interp needs real x, and vectors xp and fp of one length, but got {xp.type} and {fp.type}.")
    if any(isinstance(side, str) and side != "extrapolate" for side in (left, right)):
        raise ValueError(f'left and right are numbers, None or "extrapolate", but got {left!r} and {right!r}.')
    if period is not None:
        span = abs(cast(period, x.dtype))
        if span.ndim or (isinstance(period, int | float) and not period):
            raise ValueError(f"The period must be a scalar other than zero, but is {period}.")
        x, (xp, fp) = x % span, _periodic(xp, fp, span)
    after = keel.numpy.searchsorted(xp, x, side="right").clip(min(1, xp.size - 1), xp.size - 1)
    start, base = xp[after - 1], fp[after - 1]
    run = xp[after] - start
    result = base + where(run == 0, 0, (x - start) / where(run == 0, 1, run)) * (fp[after] - base)
    for side, beyond, end in [] if period is not None else [(left, x < xp[0], 0), (right, x > xp[-1], -1)]:
        if not isinstance(side, str):
            result = where(beyond, fp[end] if side is None else side, result)
    return where(x != x, math.nan, result)


def _centred(M: int) -> Array:
    """M points from -1 to 1, or one at 0."""
    steps = operator.index(M) - 1
    return (2 * views.iota(dtypes.default_float(), as_shape(M), 0) - steps) / max(steps, 1)


def hanning(M: int) -> Array:
    """0.5 + 0.5 cos πt, at M points t from -1 to 1."""
    return 0.5 + 0.5 * lax.cos(math.pi * _centred(M))


def hamming(M: int) -> Array:
    """0.54 + 0.46 cos πt, at M points t from -1 to 1."""
    return 0.54 + 0.46 * lax.cos(math.pi * _centred(M))


def blackman(M: int) -> Array:
    """0.42 + 0.5 cos πt + 0.08 cos 2πt, at M points t from -1 to 1."""
    angle = math.pi * _centred(M)
    return 0.42 + 0.5 * lax.cos(angle) + 0.08 * lax.cos(2 * angle)


def bartlett(M: int) -> Array:
    """1 - |t|, at M points t from -1 to 1."""
    return 1 - abs(_centred(M))


def kaiser(M: int, beta: ArrayLike) -> Array:
    """I₀(β √(1 - t²)) / I₀(β), at M points t from -1 to 1."""
    t = _centred(M)
    shape = cast(as_array(beta), t.dtype)
    return keel.numpy.i0(shape * lax.sqrt(1 - t * t)) / keel.numpy.i0(shape)
