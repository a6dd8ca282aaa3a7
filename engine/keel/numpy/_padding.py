"""`pad`. The axes are padded in order, so a corner is made from the padding of the earlier axis."""

from collections.abc import Callable
from typing import Any

import numpy as np

import keel
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array
from keel._primitives import views
from keel._primitives.assembly import concatenate_p, pad_p
from keel._primitives.promotion import cast, stretch
from keel.numpy._arguments import known, must_be_known
from keel.numpy._creation import asarray, linspace
from keel.numpy._manipulation import flip, shape, squeeze

__all__ = ["pad"]

_STATISTICS = {"maximum": "max", "minimum": "min", "mean": "mean", "median": "median"}
_OPTIONS: dict[str, tuple[str, ...]] = {
    "constant": ("constant_values",), "empty": (), "edge": (), "wrap": (), "linear_ramp": ("end_values",),
    "reflect": ("reflect_type",), "symmetric": ("reflect_type",), **dict.fromkeys(_STATISTICS, ("stat_length",)),
}  # fmt: skip


def pad(array: ArrayLike, pad_width: Any, mode: str | Callable[..., Array] = "constant", **kwargs: Any) -> Array:
    """Add `pad_width` elements before and after each axis: one number, one (before, after), or a pair for each axis.

    | mode | the new elements | option |
    |---|---|---|
    | constant, empty | a value | `constant_values=0` |
    | edge | the nearest element | |
    | wrap | the array repeated | |
    | reflect, symmetric | its mirror image, without or with the edge | `reflect_type="even"`, or "odd" |
    | linear_ramp | a line from the edge to a value | `end_values=0` |
    | maximum, minimum, mean, median | that statistic of the nearest elements | `stat_length=None`, for all |

    Numeric options take the same forms as `pad_width`. A function as `mode` gets (a vector padded with zeros, its
    pair of widths, its axis, `kwargs`), and returns the vector with its ends filled in.
    """
    x = as_array(array)
    widths = _counts("pad_width", pad_width, x.ndim)
    if callable(mode):
        x = _with_zeros(x, widths)
        for axis, pair in enumerate(widths):
            x = keel.numpy.apply_along_axis(mode, axis, x, pair, axis, kwargs)
        return x
    _check_options(mode, kwargs)
    option: Any = next(iter(kwargs.values()), 0 if mode in ("constant", "empty", "linear_ramp") else None)
    if mode in ("constant", "empty") and type(option) is int and option == 0:
        return _with_zeros(x, widths)
    settings = _settings(mode, option, x)
    for axis, (before, after) in enumerate(widths):
        if not before and not after:
            continue
        if not x.shape[axis] and mode != "constant":
            raise ValueError(f"Axis {axis} of shape {x.shape} is empty, so mode {mode!r} has nothing to pad it with.")
        # What goes before an array is the mirror image of what goes after its mirror image.
        head = [flip(_following(flip(x, axis), axis, before, mode, settings[axis][0]), axis)] if before else []
        tail = [_following(x, axis, after, mode, settings[axis][1])] if after else []
        x = concatenate_p(*head, x, *tail, axis=axis)
    return x


def _check_options(mode: str, options: dict[str, Any]) -> None:
    if mode not in _OPTIONS:
        raise ValueError(f"pad has no mode {mode!r}. Its modes are {', '.join(_OPTIONS)}, and any function.")
    if unknown := [name for name in options if name not in _OPTIONS[mode]]:
        raise ValueError(
            f"The mode {mode!r} of pad takes {', '.join(_OPTIONS[mode]) or 'no option'}, not {unknown[0]}."
        )
    if options.get("reflect_type", "even") not in ("even", "odd"):
        raise ValueError(f"reflect_type must be 'even' or 'odd', not {options['reflect_type']!r}.")


def _check_pairs(name: str, given: tuple[int, ...], ndim: int) -> None:
    if given not in [(), (1,), (2,), (1, 1), (1, 2), (ndim, 1), (ndim, 2)]:
        raise ValueError(
            f"{name} must be one number, a pair (before, after), or a pair for each of the {ndim} axes, "
            f"but has shape {given}."
        )


def _counts(name: str, value: Any, ndim: int) -> list[tuple[int, int]]:
    counts = known(value, must_be_known(f"the {name} of pad", "Use Python integers."))
    if not ndim and not counts.size:
        return []
    if dtypes.kind(counts.dtype) not in "iu":
        raise TypeError(f"{name} must hold integers, but got {counts.dtype}.")
    _check_pairs(name, counts.shape, ndim)
    if (counts < 0).any():
        raise ValueError(f"{name} cannot be negative, but got {counts.tolist()}. To cut an array, slice it.")
    return [(before, after) for before, after in np.broadcast_to(counts, (ndim, 2)).tolist()]


def _settings(mode: str, option: Any, x: Array) -> list[Any]:
    """The mode's option for the two ends of each axis."""
    if mode in _STATISTICS and option is not None:
        return _counts("stat_length", option, x.ndim)
    if mode not in ("constant", "linear_ramp"):
        return [(option, option)] * x.ndim
    _check_pairs(_OPTIONS[mode][0], shape(option), x.ndim)
    if not shape(option):
        return [(option, option)] * x.ndim
    return [tuple(pair) for pair in stretch(asarray(option), (x.ndim, 2))]


def _with_zeros(x: Array, widths: list[tuple[int, int]]) -> Array:
    if not any(map(any, widths)):
        return x
    low, high = zip(*widths, strict=True)
    return pad_p(x, low=low, high=high, interior=(0,) * x.ndim)


def _last(x: Array, axis: int, count: int) -> Array:
    return views.slice_along(x, axis, max(x.shape[axis] - count, 0), x.shape[axis])


def _following(x: Array, axis: int, count: int, mode: str, setting: Any) -> Array:
    """The `count` elements that go after `x`."""
    if mode in ("wrap", "symmetric") or (mode == "reflect" and x.shape[axis] > 1):
        return _repeating(x, axis, count, mode, odd=setting == "odd")
    if mode == "constant":
        values = setting
    elif mode == "linear_ramp":
        edge = squeeze(_last(x, axis, 1), axis)
        values = flip(linspace(setting, edge, count, endpoint=False, dtype=x.dtype, axis=axis), axis)
    elif mode in _STATISTICS:
        if setting == 0:
            raise ValueError(f"A stat_length of 0 leaves no elements to take the {mode} of.")
        values = getattr(keel.numpy, _STATISTICS[mode])(_last(x, axis, setting or x.shape[axis]), axis, keepdims=True)
        values = keel.numpy.round(values) if x.kind in "iu" else values
    else:
        values = _last(x, axis, 1)
    return stretch(cast(values, x.dtype, weak=x.weak_type), (*x.shape[:axis], count, *x.shape[axis + 1 :]))


def _repeating(x: Array, axis: int, count: int, mode: str, *, odd: bool) -> Array:
    """A copy or a mirror image of `x`. Where that is too short, the same again of the two together."""
    skipped = int(mode == "reflect")
    size = min(count, x.shape[axis] - skipped)
    if mode == "wrap":
        piece = views.slice_along(x, axis, 0, size)
    else:
        piece = flip(views.slice_along(_last(x, axis, size + skipped), axis, 0, size), axis)
        piece = 2 * _last(x, axis, 1) - piece if odd else piece
    if size == count:
        return piece
    rest = _repeating(concatenate_p(x, piece, axis=axis), axis, count - size, mode, odd=odd)
    return concatenate_p(piece, rest, axis=axis)
