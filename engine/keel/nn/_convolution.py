"""Convolutions over sequences and images, with channels last. The kernel is not mirrored."""

from collections.abc import Sequence

import numpy as np

from keel import lax
from keel import numpy as knp
from keel._core.array import Array, ArrayLike
from keel._core.types import Shape
from keel._primitives.promotion import promote
from keel.nn import initializers
from keel.nn._arguments import drawn, drawn_bias, name_of, positive
from keel.nn._module import field
from keel.nn._windows import Padding, Pairs, Sizes, Windowed
from keel.nn.initializers import Initializer
from keel.random import Key

_LAYOUTS = {1: ("NWC", "WIO", "NWC"), 2: ("NHWC", "HWIO", "NHWC")}


class _Conv(Windowed):
    """The weight has shape (*kernel_size, in_features / groups, out_features), and starts as that of Dense does."""

    weight: Array
    bias: Array | None
    in_features: int = field(static=True)
    out_features: int = field(static=True)
    groups: int = field(static=True)

    def __init__(
        self,
        in_features: int,
        out_features: int,
        kernel_size: Sizes,
        *,
        key: Key,
        stride: Sizes = 1,
        padding: Padding = "valid",
        dilation: Sizes = 1,
        groups: int = 1,
        use_bias: bool = True,
        weight_init: Initializer | None = None,
        bias_init: Initializer | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, padding, dilation)
        self.in_features = positive(self, "in_features", in_features)
        self.out_features = positive(self, "out_features", out_features)
        self.groups = positive(self, "groups", groups)
        if in_features % groups or out_features % groups:
            raise ValueError(
                f"{name_of(self)} cannot divide {in_features} input and {out_features} output features into {groups} "
                "groups. Choose a divisor of both."
            )
        shape = (*self.kernel_size, in_features // groups, out_features)
        self.weight = drawn(self, weight_init or initializers.lecun_uniform(), key, shape)
        self.bias = drawn_bias(self, bias_init, key, out_features) if use_bias else None

    def _steps(self) -> tuple[Shape, Shape]:
        """The window's strides, and how far apart the input's elements are set."""
        return self.stride, (1,) * self.rank

    def _convolve(self, x: ArrayLike, mask: ArrayLike | None) -> Array:
        batch, leading = self._batch(x, self.in_features, mask, 0)
        (batch, weight), (strides, apart) = promote(batch, self.weight), self._steps()
        margins = self._margins(batch.shape[1:-1])
        y = lax.conv_general_dilated(
            batch, weight, strides, margins, apart, self.dilation, _LAYOUTS[self.rank], self.groups
        )
        y = knp.reshape(y, (*leading, *y.shape[1:]))
        return y if self.bias is None else y + self.bias


class Conv1D(_Conv, init=False):
    """y[n] = Σ x[n · stride + k · dilation] @ weight[k] + bias. (..., steps, in) → (..., steps', out).

    `padding` is "valid" (none), "same" (⌈steps / stride⌉ outputs), "causal" (no output sees a later step), or amounts.
    Steps where `mask` is false count as zeros.
    """

    rank = 1
    _words = ("valid", "same", "causal")

    def __call__(
        self, x: ArrayLike, *, key: Key | None = None, training: bool = False, mask: ArrayLike | None = None
    ) -> Array:
        return self._convolve(x, mask)


class Conv2D(_Conv, init=False):
    """Conv1D's formula along two axes. (..., height, width, in_features) → (..., height', width', out_features).

    `padding` is "valid" (none), "same" (⌈size / stride⌉ outputs), or amounts.
    """

    rank = 2

    def __call__(self, x: ArrayLike, *, key: Key | None = None, training: bool = False) -> Array:
        return self._convolve(x, None)


class _ConvTranspose(_Conv):
    output_padding: Shape = field(static=True)

    def __init__(
        self,
        in_features: int,
        out_features: int,
        kernel_size: Sizes,
        *,
        key: Key,
        stride: Sizes = 1,
        padding: Padding = "valid",
        output_padding: Sizes = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        use_bias: bool = True,
        weight_init: Initializer | None = None,
        bias_init: Initializer | None = None,
    ) -> None:
        super().__init__(
            in_features, out_features, kernel_size, key=key, stride=stride, padding=padding, dilation=dilation,
            groups=groups, use_bias=use_bias, weight_init=weight_init, bias_init=bias_init,
        )  # fmt: skip
        extra = tuple(output_padding) if isinstance(output_padding, Sequence) else (output_padding,) * self.rank
        if len(extra) != self.rank or any(n not in range(step) for n, step in zip(extra, self.stride, strict=True)):
            raise ValueError(
                f"{name_of(self)} needs an output_padding of at least 0 and below the stride {self.stride} on each "
                f"axis, but got {output_padding}."
            )
        self.output_padding = tuple(map(int, extra))

    def _steps(self) -> tuple[Shape, Shape]:
        return (1,) * self.rank, self.stride

    def _margins(self, space: Shape) -> Pairs:
        """`padding` is that of the convolution whose change of size this one undoes, so it cuts the output."""
        cuts = self.padding
        if isinstance(cuts, str):
            totals = [span - stride for span, stride in zip(self._spans, self.stride, strict=True)]
            cuts = tuple((max(total, 0) // 2, total - max(total, 0) // 2) for total in totals)
        geometry = zip(self._spans, cuts, self.output_padding, strict=True)
        return tuple((span - 1 - before, span - 1 - after + extra) for span, (before, after), extra in geometry)

    def _counts(self, space: Shape) -> Shape:
        geometry = zip(space, self._margins(space), self._spans, self.stride, strict=True)
        return tuple((length - 1) * stride + sum(pair) - span + 2 for length, pair, span, stride in geometry)

    def _deciding_steps(self, length: int) -> np.ndarray:
        (count,), (stride,) = self._counts((length,)), self.stride
        return (np.arange(count) - count) // stride + length


class ConvTranspose1D(_ConvTranspose, init=False):
    """A convolution of the input with its steps set `stride` apart. (..., steps, in) → (..., steps', out).

    steps' = (steps − 1) · stride + dilation · (kernel_size − 1) + 1 − padding before − padding after + output_padding.
    With "same", it is steps · stride + output_padding.
    """

    rank = 1

    def __call__(
        self, x: ArrayLike, *, key: Key | None = None, training: bool = False, mask: ArrayLike | None = None
    ) -> Array:
        return self._convolve(x, mask)


class ConvTranspose2D(_ConvTranspose, init=False):
    """ConvTranspose1D along two axes. (..., height, width, in_features) → (..., height', width', out_features)."""

    rank = 2

    def __call__(self, x: ArrayLike, *, key: Key | None = None, training: bool = False) -> Array:
        return self._convolve(x, None)
