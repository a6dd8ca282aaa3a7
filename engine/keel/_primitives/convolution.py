"""The convolution, in one layout to which views bring every other.

    x: [batch, *space, group, in]    filter: [*window, in, group, out]    result: [batch, *space, group, out]

    result[b, n, g, o] = Σ padded[b, n · stride + k · filter_dilation, g, i] × filter[k, i, g, o]  over k and i

`padded` is `x` with its elements set `input_dilation` apart, and with `low` zeros before and `high` zeros after them.
A negative amount cuts. Groups of features and groups of examples are both the group axis.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

import keel
from keel._core.array import Array
from keel._core.dtypes import FLOAT32, HALVES, NDArray
from keel._core.primitive import Primitive
from keel._core.types import ArrayType, Shape
from keel._primitives import views
from keel._primitives.assembly import concatenate_p, pad_p
from keel._primitives.dot import dot
from keel._primitives.elementwise import convert
from keel._primitives.rules import BatchAxes, batch_size, check_dtypes, in_float32, one_factor, partials
from keel._primitives.views import Axes
from keel._primitives.windows import dilated, window_counts, window_view, windows_p

_MOST_PHASES = 4


class Geometry(NamedTuple):
    """The primitive's parameters. Each has an entry for each spatial axis."""

    strides: Axes
    low: Axes
    high: Axes
    input_dilation: Axes
    filter_dilation: Axes

    def padded(self, space: Shape) -> Shape:
        """The lengths of the spatial axes once they are dilated and padded."""
        if any(len(entries) != len(space) for entries in self):
            found = ", ".join(f"{name}={entries}" for name, entries in self._asdict().items())
            raise ValueError(f"A convolution over {len(space)} spatial axes needs settings for each, but got {found}.")
        if min(self.input_dilation, default=1) < 1:
            raise ValueError(f"The dilation of a convolution's input must be positive, but is {self.input_dilation}.")
        lengths = tuple(map(sum, zip(map(dilated, space, self.input_dilation), self.low, self.high, strict=True)))
        if min(lengths, default=0) < 0:
            raise ValueError(f"Padding by {self.low} before and {self.high} after cuts more than all of {space}.")
        return lengths

    def patches(self, x: Any, window: Shape) -> Any:
        """[*window, batch, *space, ...] for a keel or a NumPy array of [batch, *space, ...]."""
        pad, slide = (pad_p, windows_p) if isinstance(x, Array) else (pad_p.evaluate, window_view)
        lengths, rest = self.padded(x.shape[1 : len(window) + 1]), (0,) * (x.ndim - len(window) - 1)
        low, high = ((0, *(max(amount, 0) for amount in side), *rest) for side in (self.low, self.high))
        interior = (0, *(dilation - 1 for dilation in self.input_dilation), *rest)
        # Padding by nothing still copies into this layout, so that overlapping windows are read in long runs.
        if any(low + high + interior) or math.prod(window) > 1:
            x = pad(x, low=low, high=high, interior=interior)
        if min(self.low + self.high, default=0) < 0:
            x = x[:, *(slice(max(-cut, 0), max(-cut, 0) + n) for cut, n in zip(self.low, lengths, strict=True))]
        axes = tuple(range(1, len(window) + 1))
        return slide(x, axes=axes, sizes=window, strides=self.strides, dilations=self.filter_dilation)


def _convolution_type(x: ArrayType, w: ArrayType, **params: Axes) -> ArrayType:
    check_dtypes("A convolution", [x, w], "iufc")
    if x.ndim != w.ndim or x.ndim < 3 or x.shape[-2:] != (w.shape[-2], w.shape[-3]):
        raise TypeError(
            f"A convolution takes [batch, *space, group, in] and [*window, in, group, out], but got {x} and {w}."
        )
    geometry = Geometry(**params)
    space = window_counts(geometry.padded(x.shape[1:-2]), w.shape[:-3], geometry.strides, geometry.filter_dilation)
    return ArrayType((x.shape[0], *space, *w.shape[-2:]), x.dtype, x.weak and w.weak)


def _convolution_value(x: NDArray, w: NDArray, **params: Axes) -> Any:
    rank, (groups, outputs) = w.ndim - 3, w.shape[-2:]
    patches = Geometry(**params).patches(x, w.shape[:-3])
    window, places, group, feature = range(rank), range(rank, 2 * rank + 1), 2 * rank + 1, 2 * rank + 2
    if outputs == 1:
        return np.einsum(patches, range(patches.ndim), w[..., 0], [*window, feature, group], [*places, group])[
            ..., None
        ]
    shape, inner = patches.shape[rank:-2], math.prod(w.shape[:-2])
    rows = patches.transpose(group, *places, *window, feature).reshape(groups, math.prod(shape), inner)
    product = rows @ np.ascontiguousarray(w.reshape(inner, groups, outputs).swapaxes(0, 1))
    return product.swapaxes(0, 1).reshape(*shape, groups, outputs)


def _convolution_expand(x: Array, w: Array, **params: Axes) -> Array:
    rank, result = w.ndim - 3, _convolution_type(x.type, w.type, **params)
    if not (x.size and w.size and result.size):
        return views.full(result, 0)
    if x.dtype in HALVES and w.shape[-1] == 1:
        return convert(_convolution_expand(convert(x, FLOAT32), convert(w, FLOAT32), **params), x.dtype)
    geometry = Geometry(**params)
    for axis in range(rank):
        if (
            geometry.strides[axis]
            == geometry.filter_dilation[axis]
            == 1
            < geometry.input_dilation[axis]
            <= _MOST_PHASES
        ):
            return _by_phases(x, w, result, geometry, axis)
    patches = geometry.patches(x, w.shape[:-3])
    window, group, feature = range(rank), patches.ndim - 2, patches.ndim - 1
    if w.shape[-1] == 1:
        # Each element of a patch is used once, so packing the patches for a matrix product would gain nothing.
        weights = views.move_axis(views.reshape(w, w.shape[:-1]), rank, rank + 1)
        products = patches * views.broadcast(weights, patches.shape, [*window, group, feature])
        return views.reshape(keel.lax.reduce_sum(products, [*window, feature]), result.shape)
    product = dot(patches, w, ([*window, feature], [*window, rank]), ([group], [rank + 1]))
    return views.move_axis(product, 0, rank + 1)


def _by_phases(x: Array, w: Array, result: ArrayType, g: Geometry, axis: int) -> Array:
    """Skip the zeros between the elements of a dilated input: every n-th result meets every n-th weight alone."""
    apart, length = g.input_dilation[axis], result.shape[axis + 1]
    count, phases = -(-length // apart), []
    before, after = result.shape[: axis + 1], result.shape[axis + 2 :]

    def with_entry(entries: Axes, value: int) -> Axes:
        return (*entries[:axis], value, *entries[axis + 1 :])

    for phase in range(apart):
        first = (g.low[axis] - phase) % apart
        part = views.slice_along(w, axis, min(first, w.shape[axis]), w.shape[axis], apart)
        low = (g.low[axis] - phase - first) // apart
        high = count + part.shape[axis] - 1 - low - x.shape[axis + 1]
        plain = g._replace(
            low=with_entry(g.low, low), high=with_entry(g.high, high), input_dilation=with_entry(g.input_dilation, 1)
        )
        type = result.with_shape((*before, count, 1, *after))
        phases.append(
            views.reshape(convolution_p(x, part, **plain._asdict()), type.shape) if part.size else views.full(type, 0)
        )
    woven = views.reshape(concatenate_p(*phases, axis=axis + 2), (*before, count * apart, *after))
    return views.slice_along(woven, axis + 1, 0, length)


def _convolution_transpose(ct: Array, x: Any, w: Any, **params: Axes) -> list[Array | None]:
    if not (x.size and w.size and ct.size):
        return [views.full(operand, 0) if isinstance(operand, ArrayType) else None for operand in (x, w)]
    g, rank = Geometry(**params), w.ndim - 3
    space = range(1, rank + 1)
    spans = list(map(dilated, w.shape[:-3], g.filter_dilation))
    # What is left of the padded input after the last window. Neither transpose looks at it.
    covered = (span - 1 + dilated(ct.shape[n], stride) for span, n, stride in zip(spans, space, g.strides, strict=True))
    unused = [length - part for length, part in zip(g.padded(x.shape[1:-2]), covered, strict=True)]
    high = tuple(after - rest for after, rest in zip(g.high, unused, strict=True))
    if isinstance(x, ArrayType):
        low, high = (tuple(span - 1 - n for span, n in zip(spans, side, strict=True)) for side in (g.low, high))
        mirrored = views.transpose(
            views.reverse_p(w, axes=tuple(range(rank))), [*range(rank), rank + 2, rank + 1, rank]
        )
        backwards = Geometry(g.input_dilation, low, high, g.strides, g.filter_dilation)
        return [convolution_p(ct, mirrored, **backwards._asdict()), None]
    # The cotangent is the filter, the examples are its input features, and the input features are the examples.
    across = Geometry(g.filter_dilation, g.low, high, g.input_dilation, g.strides)
    swapped = views.transpose(x, [rank + 2, *space, rank + 1, 0])
    return [None, views.move_axis(convolution_p(swapped, views.move_axis(ct, 0, rank), **across._asdict()), 0, rank)]


def _merged(x: Array, batch_axis: int, axis: int) -> Array:
    """`x` with its batch axis as the major part of another."""
    x = views.move_axis(x, batch_axis, axis)
    return views.reshape(x, (*x.shape[:axis], x.shape[axis] * x.shape[axis + 1], *x.shape[axis + 2 :]))


def _convolution_batch(p: Primitive, operands: Sequence[Array], at: BatchAxes, **params: Axes) -> tuple[Array, int]:
    """A batch of inputs is more examples, one of filters is more output features, and one of both is more groups."""
    (x, w), (x_axis, w_axis), rank = operands, at, len(params["strides"])
    axis = 0 if w_axis is None else rank + 2 if x_axis is None else rank + 1
    whole, mapped = (w, w_axis) if x_axis is None else (x, x_axis)
    each = [size for n, size in enumerate(whole.shape) if n != mapped][axis]
    y = p(
        x if x_axis is None else _merged(x, x_axis, axis), w if w_axis is None else _merged(w, w_axis, axis), **params
    )
    return views.reshape(y, (*y.shape[:axis], batch_size(operands, at), each, *y.shape[axis + 1 :])), axis


convolution_p: Primitive = Primitive(
    "convolution",
    infer=_convolution_type,
    evaluate=in_float32(_convolution_value),
    jvp=partials(
        lambda t, _, x, w, **params: convolution_p(t, w, **params),
        lambda t, _, x, w, **params: convolution_p(x, t, **params),
    ),
    transpose=_convolution_transpose,
    is_linear=one_factor,
    batch=_convolution_batch,
    expand=_convolution_expand,
)
