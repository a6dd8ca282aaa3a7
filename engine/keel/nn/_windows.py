"""The geometry that convolutions and pools share: a window that slides over channels-last inputs."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar, TypeAlias

import numpy as np

from keel import lax
from keel import numpy as knp
from keel._core.array import Array, ArrayLike
from keel._core.types import Shape
from keel._primitives.windows import dilated
from keel.nn._arguments import checked_input, checked_mask, name_of, per_axis
from keel.nn._module import Module, field

Sizes: TypeAlias = int | Sequence[int]
Padding: TypeAlias = str | int | Sequence[int | Sequence[int]]
"""A word, one amount for every side, or for each axis an amount or (before, after)."""
Pairs: TypeAlias = tuple[tuple[int, int], ...]

SPACE = {1: ("steps",), 2: ("height", "width")}


class Windowed(Module):
    rank: ClassVar[int]
    _words: ClassVar[tuple[str, ...]] = ("valid", "same")

    kernel_size: Shape = field(static=True)
    stride: Shape = field(static=True)
    dilation: Shape = field(static=True)
    padding: str | Pairs = field(static=True)
    """Pairs, or "same", whose amounts depend on the input."""

    def __init__(self, kernel_size: Sizes, stride: Sizes, padding: Padding, dilation: Sizes = 1) -> None:
        self.kernel_size = per_axis(self, "kernel_size", kernel_size, self.rank)
        self.stride = per_axis(self, "stride", stride, self.rank)
        self.dilation = per_axis(self, "dilation", dilation, self.rank)
        self.padding = self._parsed(padding)

    @property
    def _spans(self) -> Shape:
        return tuple(map(dilated, self.kernel_size, self.dilation))

    def _parsed(self, padding: Padding) -> str | Pairs:
        if isinstance(padding, str) and (word := padding.lower()) in self._words:
            return word if word == "same" else tuple((span - 1 if word == "causal" else 0, 0) for span in self._spans)
        each = padding if isinstance(padding, Sequence) else [padding] * self.rank
        pairs: list[tuple[Any, ...]] = [
            tuple(entry) if isinstance(entry, Sequence) else (entry, entry) for entry in each
        ]
        amounts = all(isinstance(amount, int | np.integer) and amount >= 0 for pair in pairs for amount in pair)
        if not amounts or [len(pair) for pair in pairs] != [2] * self.rank:
            example = ", ".join(["(0, 1)"] * self.rank)
            raise ValueError(
                f"{name_of(self)} takes as padding {', '.join(map(repr, self._words))}, an amount of at least 0, or "
                f"(before, after) for each axis as in [{example}], but got {padding!r}."
            )
        return tuple((int(before), int(after)) for before, after in pairs)

    def _margins(self, space: Shape) -> Pairs:
        if isinstance(self.padding, str):
            return tuple(lax.padtype_to_pads(space, self._spans, self.stride, "SAME"))
        return self.padding

    def _counts(self, space: Shape) -> Shape:
        """How many windows fit along each axis."""
        geometry = zip(space, self._margins(space), self._spans, self.stride, strict=True)
        return tuple((length + sum(pair) - span) // stride + 1 for length, pair, span, stride in geometry)

    def _batch(self, x: ArrayLike, features: int | None, mask: ArrayLike | None, fill: float) -> tuple[Array, Shape]:
        """The input with exactly one batch axis and `fill` at padded steps, and the batch axes that it had."""
        values = checked_input(self, x, SPACE[self.rank], features)
        leading, example = values.shape[: -self.rank - 1], values.shape[-self.rank - 1 :]
        if min(self._counts(example[:-1])) < 1:
            raise ValueError(
                f"{name_of(self)} has a window of {self._spans} and padding {self.padding}, which leave no output for "
                f'{example[:-1]} of an input of shape {values.shape}. Use padding="same", or shrink the input less.'
            )
        if mask is not None:
            values = knp.where(checked_mask(self, mask, values.shape[:-1])[..., None], values, fill)
        return knp.reshape(values, (math.prod(leading), *example)), leading

    def _deciding_steps(self, length: int) -> np.ndarray:
        """For each output step, the input step without which a sequence is too short to have it."""
        offset = 0 if isinstance(self.padding, str) else self._spans[0] - 1 - sum(self.padding[0])
        return np.arange(self._counts((length,))[0]) * self.stride[0] + offset

    def output_mask(self, x: Array, mask: Array | None) -> Array | None:
        if mask is None or self.rank != 1:
            return mask
        return knp.take(mask, self._deciding_steps(mask.shape[-1]), axis=-1, mode="clip")
