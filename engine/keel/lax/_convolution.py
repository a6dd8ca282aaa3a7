"""Convolutions. As in every neural network library, the filter is not mirrored."""

import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array
from keel._core.dtypes import DTypeLike
from keel._core.types import Shape, as_ints
from keel._primitives import dot, views
from keel._primitives.convolution import Geometry, convolution_p
from keel._primitives.elementwise import convert
from keel._primitives.windows import dilated
from keel.lax._operands import arrays
from keel.lax._windows import Padding, margins, or_ones

__all__ = [
    "ConvDimensionNumbers", "conv", "conv_dimension_numbers", "conv_general_dilated", "conv_general_dilated_local",
    "conv_general_dilated_patches", "conv_transpose", "conv_with_general_padding",
]  # fmt: skip


class ConvDimensionNumbers(NamedTuple):
    """Where the axes of a convolution's arrays stand."""

    lhs_spec: Sequence[int]
    """(batch, feature, *spatial) of the input."""
    rhs_spec: Sequence[int]
    """(output feature, input feature, *spatial) of the filter."""
    out_spec: Sequence[int]
    """(batch, feature, *spatial) of the result."""


Layouts: TypeAlias = ConvDimensionNumbers | Sequence[str] | None
Dilation: TypeAlias = Sequence[int] | None


def conv_dimension_numbers(
    lhs_shape: Sequence[int], rhs_shape: Sequence[int], dimension_numbers: Layouts
) -> ConvDimensionNumbers:
    """The axes that layouts such as ("NHWC", "HWIO", "NHWC") name. None stands for ("NCHW", "OIHW", "NCHW")."""
    ndim = len(lhs_shape)
    if ndim != len(rhs_shape) or ndim < 2:
        raise TypeError(
            "A convolution needs an input and a filter with equally many axes, two of them not spatial, "
            f"but got shapes {tuple(lhs_shape)} and {tuple(rhs_shape)}."
        )
    specs: Sequence[Any] = [range(ndim)] * 3 if dimension_numbers is None else dimension_numbers
    if len(specs) == 3 and all(isinstance(layout, str) for layout in specs):
        space = "".join(letter for letter in specs[1] if letter not in "OI")
        specs = [
            [layout.find(letter) for letter in roles + space] if len(layout) == ndim else []
            for layout, roles in zip(specs, ["NC", "OI", "NC"], strict=True)
        ]
    if len(specs) != 3 or any(sorted(spec) != list(range(ndim)) for spec in specs):
        raise TypeError(
            f"dimension_numbers={dimension_numbers!r} must name each of {ndim} axes once, for the input, the filter "
            'and the result. Use N and C, or O and I, and the same spatial letters, as in ("NHWC", "HWIO", "NHWC").'
        )
    return ConvDimensionNumbers(*map(as_ints, specs))


def _geometry(
    space: Shape,
    window: Shape,
    strides: Sequence[int],
    padding: Padding,
    lhs_dilation: Dilation,
    rhs_dilation: Dilation,
) -> Geometry:
    steps, apart, spread = (or_ones(given, len(space)) for given in (strides, lhs_dilation, rhs_dilation))
    if isinstance(padding, str) and set(apart) - {1}:
        raise ValueError(
            f"padding={padding!r} cannot go with lhs_dilation. Give pairs of sizes, or use conv_transpose."
        )
    return Geometry(steps, *margins(padding, space, tuple(map(dilated, window, spread)), steps), apart, spread)


def _features_last(x: Array, spec: Sequence[int]) -> Array:
    return views.transpose(x, [spec[0], *spec[2:], spec[1]])


def _laid_out(y: Array, spec: Sequence[int]) -> Array:
    """The inverse of `_features_last`."""
    return views.transpose(y, views.inverse([spec[0], *spec[2:], spec[1]]))


def _check_groups(x: Array, w: Array, feature_groups: int, batch_groups: int) -> None:
    if min(feature_groups, batch_groups) != 1:
        raise ValueError(
            f"Of feature_group_count={feature_groups} and batch_group_count={batch_groups}, one must be 1 and the "
            "other positive."
        )
    if x.shape[-1] != w.shape[-2] * feature_groups:
        raise ValueError(
            f"The input has {x.shape[-1]} features, but the filter takes {w.shape[-2]} in each of {feature_groups} "
            'groups. Check dimension_numbers, whose default is ("NCHW", "OIHW", "NCHW").'
        )
    for what, size, groups in [
        ("output features", w.shape[-1], feature_groups * batch_groups),
        ("examples", x.shape[0], batch_groups),
    ]:
        if size % groups:
            raise ValueError(f"A convolution cannot divide {size} {what} into {groups} equal groups.")


def conv_general_dilated(
    lhs: ArrayLike,
    rhs: ArrayLike,
    window_strides: Sequence[int],
    padding: Padding,
    lhs_dilation: Dilation = None,
    rhs_dilation: Dilation = None,
    dimension_numbers: Layouts = None,
    feature_group_count: int = 1,
    batch_group_count: int = 1,
    precision: Any = None,
    preferred_element_type: DTypeLike = None,
) -> Array:
    """result[b, o, n] = Σ lhs[b, i, n · stride + k · rhs_dilation] × rhs[o, i, k], over features i and offsets k.

    First `lhs` gets `lhs_dilation` - 1 zeros between its elements, and `padding` round them: "VALID", "SAME",
    "SAME_LOWER", or (before, after) for each spatial axis. With groups, the g-th part of the output features sees only
    the g-th part of the input features, or of the examples.
    """
    x, w = arrays(lhs, rhs)
    lhs_spec, rhs_spec, out_spec = conv_dimension_numbers(x.shape, w.shape, dimension_numbers)
    x, w = _features_last(x, lhs_spec), views.transpose(w, [*rhs_spec[2:], rhs_spec[1], rhs_spec[0]])
    feature_groups, batch_groups = operator.index(feature_group_count), operator.index(batch_group_count)
    _check_groups(x, w, feature_groups, batch_groups)
    geometry = _geometry(x.shape[1:-1], w.shape[:-2], window_strides, padding, lhs_dilation, rhs_dilation)
    groups, outputs = feature_groups * batch_groups, w.shape[-1]
    if batch_groups == 1:
        x = views.reshape(x, (*x.shape[:-1], groups, w.shape[-2]))
    else:
        x = views.move_axis(views.reshape(x, (groups, x.shape[0] // groups, *x.shape[1:])), 0, x.ndim - 1)
    w = views.reshape(w, (*w.shape[:-1], groups, outputs // groups))
    wanted = None if preferred_element_type is None else dtypes.canonical(preferred_element_type)
    if wanted is not None and x.dtype == w.dtype:
        wide, _ = dtypes.promote((x.dtype, False), (wanted, False))
        x, w = convert(x, wide), convert(w, wide)
    if x.kind == w.kind == "b":
        y = convolution_p(convert(x, dtypes.INT32), convert(w, dtypes.INT32), **geometry._asdict()) > 0
    else:
        y = convolution_p(x, w, **geometry._asdict())
    y = _laid_out(views.reshape(y, (*y.shape[:-2], outputs)), out_spec)
    return y if wanted is None else convert(y, wanted)


def conv(
    lhs: ArrayLike,
    rhs: ArrayLike,
    window_strides: Sequence[int],
    padding: Padding,
    precision: Any = None,
    preferred_element_type: DTypeLike = None,
) -> Array:
    """`conv_general_dilated` of [batch, in, *space] with [out, in, *window]."""
    return conv_general_dilated(lhs, rhs, window_strides, padding, preferred_element_type=preferred_element_type)


def conv_with_general_padding(
    lhs: ArrayLike,
    rhs: ArrayLike,
    window_strides: Sequence[int],
    padding: Padding,
    lhs_dilation: Dilation,
    rhs_dilation: Dilation,
    precision: Any = None,
    preferred_element_type: DTypeLike = None,
) -> Array:
    """`conv`, with dilations."""
    return conv_general_dilated(
        lhs, rhs, window_strides, padding, lhs_dilation, rhs_dilation, preferred_element_type=preferred_element_type
    )


def _transposed_margin(span: int, stride: int, padding: str | Sequence[int]) -> tuple[int, int]:
    """The padding that undoes a forward convolution's change of size, given the padding of that one."""
    if not isinstance(padding, str):
        return span - 1 - padding[0], span - 1 - padding[1]
    if padding == "VALID":
        return span - 1, max(span, stride) - 1
    if padding != "SAME":
        raise ValueError(f'conv_transpose takes "SAME", "VALID" or pairs of sizes as its padding, not {padding!r}.')
    cut = max(span - stride, 0) // 2
    return span - 1 - cut, stride - 1 + cut


def conv_transpose(
    lhs: ArrayLike,
    rhs: ArrayLike,
    strides: Sequence[int],
    padding: Padding,
    rhs_dilation: Dilation = None,
    dimension_numbers: Layouts = None,
    transpose_kernel: bool = False,
    precision: Any = None,
    preferred_element_type: DTypeLike = None,
    use_consistent_padding: bool = False,
) -> Array:
    """A convolution that enlarges its input by `strides`. Its default layouts are ("NHWC", "HWIO", "NHWC").

    With `transpose_kernel`, the filter is mirrored and its feature axes change places, which gives the gradient of the
    forward convolution. Pairs in `padding` pad the dilated input or, with `use_consistent_padding`, are the forward
    convolution's.
    """
    x, w = arrays(lhs, rhs)
    rank = x.ndim - 2
    if dimension_numbers is None:
        image = (0, rank + 1, *range(1, rank + 1))
        dimension_numbers = ConvDimensionNumbers(image, (rank + 1, rank, *range(rank)), image)
    layouts = conv_dimension_numbers(x.shape, w.shape, dimension_numbers)
    outputs, inputs, *window = layouts.rhs_spec
    if isinstance(padding, str) or use_consistent_padding:
        spans = map(dilated, [w.shape[axis] for axis in window], or_ones(rhs_dilation, rank))
        each = [padding] * rank if isinstance(padding, str) else padding
        padding = list(map(_transposed_margin, spans, or_ones(strides, rank), each))
    if transpose_kernel:
        w, layouts = views.reverse_p(w, axes=tuple(window)), layouts._replace(rhs_spec=(inputs, outputs, *window))
    return conv_general_dilated(
        x, w, (1,) * rank, padding, strides, rhs_dilation, layouts, preferred_element_type=preferred_element_type
    )


def conv_general_dilated_patches(
    lhs: ArrayLike,
    filter_shape: Sequence[int],
    window_strides: Sequence[int],
    padding: Padding,
    lhs_dilation: Dilation = None,
    rhs_dilation: Dilation = None,
    dimension_numbers: Layouts = None,
    precision: Any = None,
    preferred_element_type: DTypeLike = None,
) -> Array:
    """What a filter would see at each place. The result's features are [input features, *filter_shape], flattened."""
    x, window = as_array(lhs), as_ints(filter_shape)
    lhs_spec, _, out_spec = conv_dimension_numbers(x.shape, (1, 1, *window), dimension_numbers)
    x, rank = _features_last(x, lhs_spec), len(window)
    patches = _geometry(x.shape[1:-1], window, window_strides, padding, lhs_dilation, rhs_dilation).patches(x, window)
    y = views.transpose(patches, [*range(rank, patches.ndim), *range(rank)])
    y = _laid_out(views.reshape(y, (*y.shape[: rank + 1], x.shape[-1] * math.prod(window))), out_spec)
    return y if preferred_element_type is None else convert(y, dtypes.canonical(preferred_element_type))


def conv_general_dilated_local(
    lhs: ArrayLike,
    rhs: ArrayLike,
    window_strides: Sequence[int],
    padding: Padding,
    filter_shape: Sequence[int],
    lhs_dilation: Dilation = None,
    rhs_dilation: Dilation = None,
    dimension_numbers: Layouts = None,
    precision: Any = None,
) -> Array:
    """A convolution with another filter at each place: `rhs` has the result's spatial axes, and a patch's features."""
    x, w = arrays(lhs, rhs)
    _, rhs_spec, out_spec = layouts = conv_dimension_numbers(x.shape, w.shape, dimension_numbers)
    patches = conv_general_dilated_patches(
        x, filter_shape, window_strides, padding, lhs_dilation, rhs_dilation, layouts
    )
    y = dot.dot(patches, w, ([out_spec[1]], [rhs_spec[1]]), (out_spec[2:], rhs_spec[2:]))
    return views.transpose(y, views.inverse([*out_spec[2:], *out_spec[:2]]))
