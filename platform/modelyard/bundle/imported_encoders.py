"""Encoders that give an imported model its features just as it met them in training."""

from typing import Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field, FiniteFloat, PositiveInt, model_validator

from modelyard.bundle.recipe import BadRow
from modelyard.bundle.stored import Stored
from modelyard.tables.wording import quote


class ExactEncoder(Stored):
    """A number with all its 64 bits. A missing value is NaN or, if the column is `required`, refused."""

    kind: Literal["exact"] = "exact"
    column: str
    required: bool = False

    @property
    def width(self) -> int:
        return 1

    def encode(self, series: pl.Series, out: NDArray[np.floating]) -> None:
        out[:, 0] = series.cast(pl.Float64).to_numpy()
        self.check(out[:, 0])

    def check(self, values: NDArray[np.floating]) -> None:
        if self.required and len(missing := np.flatnonzero(np.isnan(values))):
            raise BadRow(int(missing[0]), f"column {quote(self.column)} is empty, and this model needs a number.")


class IndexEncoder(Stored):
    """A category's place among `categories`, counted from 0. Any other value gives NaN."""

    kind: Literal["index"] = "index"
    column: str
    categories: list[str]

    @property
    def width(self) -> int:
        return 1

    def encode(self, series: pl.Series, out: NDArray[np.floating]) -> None:
        index = {category: place for place, category in enumerate(self.categories)}
        out[:, 0] = [index.get(value, np.nan) for value in series.to_list()]


class PixelEncoder(Stored):
    """The centre of an image block as (byte / divisor - mean) / std, with the channels in the model's order."""

    kind: Literal["pixels"] = "pixels"
    column: str
    source: tuple[PositiveInt, PositiveInt, Literal[1, 3]]
    crop: tuple[PositiveInt, PositiveInt]
    bgr: bool
    divisor: FiniteFloat = Field(gt=0)
    mean: list[FiniteFloat]
    std: list[FiniteFloat]
    channels_first: bool

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.crop[0] > self.source[0] or self.crop[1] > self.source[1]:
            raise ValueError("the crop is larger than the image")
        if not {len(self.mean), len(self.std)} <= {1, self.source[2]} or min(self.std) <= 0:
            raise ValueError("the mean and the positive std are each one number, or one for each channel")
        return self

    @property
    def width(self) -> int:
        return self.crop[0] * self.crop[1] * self.source[2]

    def encode(self, series: pl.Series, out: NDArray[np.floating]) -> None:
        top, left = (round((whole - part) / 2) for whole, part in zip(self.source, self.crop, strict=False))
        pixels = series.to_numpy().reshape(-1, *self.source)[:, top : top + self.crop[0], left : left + self.crop[1]]
        values = (pixels[..., ::-1] if self.bgr else pixels) / np.float32(self.divisor)
        values -= np.array(self.mean, np.float32)
        values /= np.array(self.std, np.float32)
        out[:] = (values.transpose(0, 3, 1, 2) if self.channels_first else values).reshape(len(values), self.width)
