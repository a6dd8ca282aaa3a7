"""The basic block of ResNet (He et al., 2016)."""

from keel import random
from keel._core.array import Array, ArrayLike
from keel.nn import initializers
from keel.nn._arguments import checked_input, per_axis, positive
from keel.nn._basic import Activation
from keel.nn._containers import Layer, Sequential
from keel.nn._convolution import Conv2D
from keel.nn._functions import relu
from keel.nn._module import Module, field
from keel.nn._normalization import BatchNorm
from keel.nn._windows import SPACE, Sizes
from keel.nn.initializers import Initializer
from keel.random import Key


class ResidualBlock(Module):
    """relu(body(x) + shortcut(x)). (..., height, width, in) → (..., ⌈height / stride⌉, ⌈width / stride⌉, out).

    The body is a 3×3 convolution with the stride, BatchNorm, relu, a 3×3 convolution and BatchNorm. The shortcut is x
    itself or, where the shape changes, a 1×1 convolution and BatchNorm. The weights start as He's normal.
    """

    body: Sequential
    shortcut: Sequential | None
    in_features: int = field(static=True)

    def __init__(
        self,
        in_features: int,
        out_features: int,
        *,
        key: Key,
        stride: Sizes = 1,
        momentum: float = 0.9,
        weight_init: Initializer | None = None,
    ) -> None:
        self.in_features = positive(self, "in_features", in_features)
        same = per_axis(self, "stride", stride, 2) == (1, 1)
        same &= positive(self, "out_features", out_features) == in_features
        keys, start = iter(random.split(key, 3)), weight_init or initializers.he_normal()

        def normalized(inputs: int, size: int, stride: Sizes) -> list[Layer]:
            convolution = Conv2D(
                inputs, out_features, size, key=next(keys), stride=stride, padding=size // 2, use_bias=False,
                weight_init=start,
            )  # fmt: skip
            return [convolution, BatchNorm(out_features, momentum=momentum)]

        self.body = Sequential(
            [*normalized(in_features, 3, stride), Activation("relu"), *normalized(out_features, 3, 1)]
        )
        self.shortcut = None if same else Sequential(normalized(in_features, 1, stride))

    def __call__(
        self, x: ArrayLike, *, key: Key | None = None, training: bool = False, mask: ArrayLike | None = None
    ) -> Array:
        """`mask`, of the shape of the batch axes, says which examples count in BatchNorm's statistics."""
        x = checked_input(self, x, SPACE[2], self.in_features)
        skipped = x if self.shortcut is None else self.shortcut(x, training=training, mask=mask)
        return relu(self.body(x, training=training, mask=mask) + skipped)
