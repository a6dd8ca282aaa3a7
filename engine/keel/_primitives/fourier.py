"""The discrete Fourier transform over some axes, computed by NumPy on the host.

`kind` is fft, ifft, rfft or irfft, and `norm` is as in NumPy. `length` is that of the signal along the last of `axes`,
where a real signal's spectrum holds only its first length // 2 + 1 elements.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import keel
from keel._core import dtypes
from keel._core.array import Array
from keel._core.dtypes import NDArray
from keel._core.primitive import Primitive
from keel._core.types import ArrayType
from keel._primitives import views
from keel._primitives.complexes import conjugate
from keel._primitives.rules import check_axes, check_dtypes, linear, skip
from keel._primitives.views import Axes

_TRANSFORMS: dict[str, Callable[..., NDArray]] = {
    "fft": np.fft.fftn,
    "ifft": np.fft.ifftn,
    "rfft": np.fft.rfftn,
    "irfft": np.fft.irfftn,
}

OPPOSITE_NORM = {"backward": "forward", "ortho": "ortho", "forward": "backward"}
"""The norm under which the transform in the other direction is scaled alike."""


def spectrum_length(length: int) -> int:
    return length // 2 + 1 if length else 0


def _fft_type(x: ArrayType, *, kind: str, axes: Axes, length: int, norm: str) -> ArrayType:
    if kind not in _TRANSFORMS or norm not in OPPOSITE_NORM or not axes:
        raise ValueError(f"There is no Fourier transform {kind!r} with the norm {norm!r} over the axes {axes}.")
    check_axes(kind, axes, x.ndim)
    check_dtypes(kind, [x], "f" if kind == "rfft" else "c")
    given, made = (spectrum_length(length) if kind == halved else length for halved in ("irfft", "rfft"))
    if x.dtype in dtypes.HALVES or length < 0 or x.shape[axes[-1]] != given:
        raise TypeError(f"{kind} for a signal of length {length} along axis {axes[-1]} cannot take {x}.")
    shape = tuple(made if axis == axes[-1] else size for axis, size in enumerate(x.shape))
    return ArrayType(shape, dtypes.real_of(x.dtype) if kind == "irfft" else dtypes.complex_of(x.dtype))


def _fft_value(x: NDArray, *, kind: str, axes: Axes, length: int, norm: Any) -> NDArray:
    result = _fft_type(ArrayType(x.shape, x.dtype), kind=kind, axes=axes, length=length, norm=norm)
    if not result.size:
        return np.empty(result.shape, result.dtype)
    lengths = [*(x.shape[axis] for axis in axes[:-1]), length]
    return _TRANSFORMS[kind](x, lengths, axes, norm).astype(result.dtype, copy=False)


def _fft_transpose(ct: Array, x: ArrayType, *, kind: str, axes: Axes, length: int, norm: str) -> list[Array]:
    """The matrix of a complex transform is symmetric. The real ones transpose into each other."""
    if kind in ("fft", "ifft"):
        return [fft_p(ct, kind=kind, axes=axes, length=length, norm=norm)]
    # Each element of a half spectrum stands for two of the whole one, except those that are their own mirror image.
    spectrum = ct if kind == "rfft" else x
    frequency = views.iota(dtypes.INT32, spectrum.shape, axes[-1])
    copies = keel.numpy.where((frequency == 0) | (2 * frequency == length), 1, 2)
    params = {"axes": axes, "length": length, "norm": OPPOSITE_NORM[norm]}
    if kind == "rfft":
        return [fft_p(conjugate(ct) / copies, kind="irfft", **params)]
    return [conjugate(fft_p(ct, kind="rfft", **params)) * copies]


def _fft_batch(p: Primitive, xs: Sequence[Array], at: Sequence[int], *, axes: Axes, **params: Any) -> Any:
    return p(xs[0], axes=skip(axes, at[0]), **params), at[0]


fft_p: Primitive = Primitive(
    "fft", infer=_fft_type, evaluate=_fft_value, jvp=linear, transpose=_fft_transpose, batch=_fft_batch
)
