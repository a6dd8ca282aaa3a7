"""Fourier transforms.

`n` or `s` is the length of the signal along each transformed axis, to which the input is cut or padded with zeros.
`norm` says which direction divides by the number of points: "backward" (the default), "forward", or "ortho" for both by
its square root.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import keel
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array
from keel._core.dtypes import DTypeLike
from keel._core.types import ShapeLike, as_axes, as_ints, as_shape
from keel._primitives import views
from keel._primitives.complexes import conjugate
from keel._primitives.elementwise import convert
from keel._primitives.fourier import OPPOSITE_NORM, fft_p, spectrum_length

__all__ = [
    "fft", "fft2", "fftfreq", "fftn", "fftshift", "hfft", "ifft", "ifft2", "ifftn", "ifftshift", "ihfft", "irfft",
    "irfft2", "irfftn", "rfft", "rfft2", "rfftfreq", "rfftn",
]  # fmt: skip

_Sizes: TypeAlias = Sequence[int] | None


def _norm(norm: str | None) -> str:
    if norm is not None and norm not in OPPOSITE_NORM:
        raise ValueError(f'norm must be "backward", "ortho", "forward" or None, but is {norm!r}.')
    return norm or "backward"


def _transform(kind: str, a: ArrayLike, s: ShapeLike | None, axes: ShapeLike | None, norm: str | None) -> Array:
    x, lengths = as_array(a), None if s is None else as_ints(s)
    if kind == "rfft" and x.kind == "c":
        raise ValueError("A real transform cannot take complex numbers. Use fft, or pass the real part.")
    axes = as_axes(range(-len(lengths), 0) if axes is None and lengths is not None else axes, x.ndim)
    if lengths is None:
        lengths = tuple(x.shape[axis] for axis in axes)
        if kind == "irfft" and axes:
            lengths = (*lengths[:-1], max(2 * (lengths[-1] - 1), 0))
    elif len(lengths) != len(axes) or min(lengths, default=1) < 1:
        raise ValueError(f"A Fourier transform over the axes {axes} needs a positive length for each, but got {s}.")
    dtype = dtypes.complex_of(x.dtype)
    x = convert(x, dtypes.real_of(dtype) if kind == "rfft" else dtype)
    if not axes:
        return x
    wanted = dict(zip(axes, lengths, strict=True))
    if kind == "irfft":
        wanted[axes[-1]] = spectrum_length(lengths[-1])
    growth = [wanted.get(axis, size) - size for axis, size in enumerate(x.shape)]
    if any(growth):
        x = keel.lax.pad(x, 0, [(0, amount, 0) for amount in growth])
    return fft_p(x, kind=kind, axes=axes, length=lengths[-1], norm=_norm(norm))


def _pair(axes: Sequence[int]) -> Sequence[int]:
    if len(axes) != 2:
        raise ValueError(f"A two-dimensional transform needs two axes, but got {axes}. Use fftn for any number.")
    return axes


def fft(a: ArrayLike, n: int | None = None, axis: int = -1, norm: str | None = None) -> Array:
    """A[k] = Σ a[m] exp(-2πi km / n)."""
    return _transform("fft", a, n, axis, norm)


def ifft(a: ArrayLike, n: int | None = None, axis: int = -1, norm: str | None = None) -> Array:
    """a[m] = Σ A[k] exp(2πi km / n) / n."""
    return _transform("ifft", a, n, axis, norm)


def rfft(a: ArrayLike, n: int | None = None, axis: int = -1, norm: str | None = None) -> Array:
    """The first n // 2 + 1 elements of a real signal's `fft`. The rest mirror them."""
    return _transform("rfft", a, n, axis, norm)


def irfft(a: ArrayLike, n: int | None = None, axis: int = -1, norm: str | None = None) -> Array:
    """The real signal with this `rfft`. Its length is even unless `n` says otherwise."""
    return _transform("irfft", a, n, axis, norm)


def hfft(a: ArrayLike, n: int | None = None, axis: int = -1, norm: str | None = None) -> Array:
    """The `fft`, which is real, of the Hermitian signal whose first half is `a`."""
    return irfft(conjugate(as_array(a)), n, axis, OPPOSITE_NORM[_norm(norm)])


def ihfft(a: ArrayLike, n: int | None = None, axis: int = -1, norm: str | None = None) -> Array:
    return conjugate(rfft(a, n, axis, OPPOSITE_NORM[_norm(norm)]))


def fft2(a: ArrayLike, s: _Sizes = None, axes: Sequence[int] = (-2, -1), norm: str | None = None) -> Array:
    return _transform("fft", a, s, _pair(axes), norm)


def ifft2(a: ArrayLike, s: _Sizes = None, axes: Sequence[int] = (-2, -1), norm: str | None = None) -> Array:
    return _transform("ifft", a, s, _pair(axes), norm)


def rfft2(a: ArrayLike, s: _Sizes = None, axes: Sequence[int] = (-2, -1), norm: str | None = None) -> Array:
    return _transform("rfft", a, s, _pair(axes), norm)


def irfft2(a: ArrayLike, s: _Sizes = None, axes: Sequence[int] = (-2, -1), norm: str | None = None) -> Array:
    return _transform("irfft", a, s, _pair(axes), norm)


def fftn(a: ArrayLike, s: _Sizes = None, axes: _Sizes = None, norm: str | None = None) -> Array:
    """`fft` along each of `axes`: by default all, or the last len(s)."""
    return _transform("fft", a, s, axes, norm)


def ifftn(a: ArrayLike, s: _Sizes = None, axes: _Sizes = None, norm: str | None = None) -> Array:
    return _transform("ifft", a, s, axes, norm)


def rfftn(a: ArrayLike, s: _Sizes = None, axes: _Sizes = None, norm: str | None = None) -> Array:
    """`rfft` along the last of `axes`, and `fft` along the others."""
    return _transform("rfft", a, s, axes, norm)


def irfftn(a: ArrayLike, s: _Sizes = None, axes: _Sizes = None, norm: str | None = None) -> Array:
    return _transform("irfft", a, s, axes, norm)


def _frequencies(cycles: Array, n: int, d: ArrayLike, dtype: DTypeLike) -> Array:
    wanted = dtypes.default_float() if dtype is None else dtypes.canonical(dtype)
    if as_array(d).ndim:
        raise ValueError(f"The spacing d must be a scalar, but has shape {as_array(d).shape}.")
    return convert(
        convert(cycles, dtypes.promote((wanted, False), (dtypes.FLOAT32, False))[0]) / (as_array(d) * n), wanted
    )


def fftfreq(n: int, d: ArrayLike = 1.0, *, dtype: DTypeLike = None, device: Any = None) -> Array:
    """The frequency of each element of `fft`, for `n` samples that lie `d` apart: 0, 1, …, -2, -1 over n · d."""
    cycles = views.iota(dtypes.default_int(), as_shape(n), 0)
    return _frequencies(keel.numpy.where(cycles < (n + 1) // 2, cycles, cycles - n), n, d, dtype)


def rfftfreq(n: int, d: ArrayLike = 1.0, *, dtype: DTypeLike = None, device: Any = None) -> Array:
    return _frequencies(views.iota(dtypes.default_int(), as_shape(n // 2 + 1), 0), n, d, dtype)


def _shift(x: Array, axes: ShapeLike | None, direction: int) -> Array:
    for axis in as_axes(axes, x.ndim):
        x = keel.numpy.roll(x, direction * (x.shape[axis] // 2), axis)
    return x


def fftshift(x: ArrayLike, axes: ShapeLike | None = None) -> Array:
    """A spectrum with the zero frequency moved to the middle."""
    return _shift(as_array(x), axes, 1)


def ifftshift(x: ArrayLike, axes: ShapeLike | None = None) -> Array:
    return _shift(as_array(x), axes, -1)
