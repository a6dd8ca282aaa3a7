"""Fitted preprocessing: from a model's typed inputs to the numbers that its program takes.

Training encodes its rows with these same classes. A new kind of encoder gets a new `kind`; an existing one never
changes its meaning.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field, FiniteFloat

from modelyard.bundle.blocks import Block, as_sparse, sparse_parts
from modelyard.bundle.imported_encoders import ExactEncoder, IndexEncoder, PixelEncoder
from modelyard.bundle.stored import Stored

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# No feature leaves this range, so an absurd input cannot overflow float32 in the program.
FEATURE_LIMIT = 1e4
LARGEST_FLOAT32 = 3e38

Scale = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Squash(Stored):
    """asinh((x - centre) / scale): nearly linear around the centre, and logarithmic in the tails."""

    centre: FiniteFloat
    scale: Scale

    def __call__(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        with np.errstate(over="ignore"):
            return np.arcsinh(np.clip((values - self.centre) / self.scale, -1e300, 1e300))


class Scaling(Stored):
    """(x - centre) / scale."""

    centre: FiniteFloat
    scale: Scale

    def __call__(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        with np.errstate(over="ignore"):
            return np.clip((values - self.centre) / self.scale, -FEATURE_LIMIT, FEATURE_LIMIT)

    def undo(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        with np.errstate(over="ignore"):
            undone = values * self.scale + self.centre
        return undone if np.count_nonzero(np.isfinite(undone)) == undone.size else np.nan_to_num(undone)


class NumberEncoder(Stored):
    """Fills, squashes and scales a number, a boolean or a time. `flag_missing` adds a feature that marks the fills."""

    kind: Literal["number"] = "number"
    column: str
    fill: FiniteFloat
    squash: Squash | None = None
    scaling: Scaling
    flag_missing: bool = False

    @property
    def width(self) -> int:
        return 1 + self.flag_missing

    def encode(self, series: pl.Series, out: NDArray[np.float32]) -> None:
        values = as_floats(series)
        missing = ~np.isfinite(values)
        values = np.where(missing, self.fill, values)
        out[:, 0] = self.scaling(self.squash(values) if self.squash else values)
        if self.flag_missing:
            out[:, 1] = missing


class PlainEncoder(Stored):
    """A number, a boolean or a time less `centre`, for a tree, which takes a missing value as NaN."""

    kind: Literal["plain"] = "plain"
    column: str
    centre: FiniteFloat = 0

    @property
    def width(self) -> int:
        return 1

    def encode(self, series: pl.Series, out: NDArray[np.float32]) -> None:
        with np.errstate(over="ignore"):
            out[:, 0] = np.clip(as_floats(series) - self.centre, -LARGEST_FLOAT32, LARGEST_FLOAT32)


class CategoryEncoder(Stored):
    """One feature for each category; null stands for a missing value. Any other value leaves them all zero."""

    kind: Literal["category"] = "category"
    column: str
    categories: list[str | None]

    @property
    def width(self) -> int:
        return len(self.categories)

    def encode(self, series: pl.Series, out: NDArray[np.float32]) -> None:
        positions = positions_among(self.categories, series)
        (rows,) = np.nonzero(positions >= 0)
        out[rows, positions[rows]] = 1


class CodeEncoder(Stored):
    """A category's place among `categories`, counted from 1, for an embedding or a tree. Any other value gives 0."""

    kind: Literal["code"] = "code"
    column: str
    categories: list[str | None]

    @property
    def width(self) -> int:
        return 1

    def encode(self, series: pl.Series, out: NDArray[np.float32]) -> None:
        out[:, 0] = positions_among(self.categories, series) + 1


class BlockEncoder(Stored):
    """A block's numbers, flat. An image's bytes are divided by 255."""

    kind: Literal["block"] = "block"
    column: str
    block: Block

    @property
    def width(self) -> int:
        return self.block.width

    def encode(self, series: pl.Series, out: NDArray[np.float32]) -> None:
        if self.block.kind == "sparse":
            starts, indices, values = sparse_parts(series)
            out[np.repeat(np.arange(len(series)), np.diff(starts)), indices] = values
        else:
            out[:] = series.to_numpy()
            if self.block.kind == "image":
                out /= 255


Encoder = Annotated[
    NumberEncoder
    | PlainEncoder
    | CategoryEncoder
    | CodeEncoder
    | BlockEncoder
    | ExactEncoder
    | IndexEncoder
    | PixelEncoder,
    Field(discriminator="kind"),
]


class Preprocessing(Stored):
    """The encoders, whose features stand side by side, and the scaling of a regression's target."""

    encoders: list[Encoder] = Field(min_length=1)
    target: Scaling | None = None

    @property
    def width(self) -> int:
        return sum(encoder.width for encoder in self.encoders)

    @property
    def dtype(self) -> type[np.floating[Any]]:
        """An imported tree's thresholds lie between 64-bit values, which rounding could put on the other side."""
        return np.float64 if any(isinstance(encoder, ExactEncoder) for encoder in self.encoders) else np.float32

    def encode(self, columns: Mapping[str, pl.Series]) -> NDArray[Any]:
        """A row of features for each row of `columns`, which are canonical."""
        features: NDArray[Any] = np.zeros((len(columns[self.encoders[0].column]), self.width), self.dtype)
        start = 0
        for encoder in self.encoders:
            encoder.encode(columns[encoder.column], features[:, start : start + encoder.width])
            start += encoder.width
        return features

    @property
    def is_sparse(self) -> bool:
        return any(map(_is_sparse, self.encoders))

    def encode_sparse(self, columns: Mapping[str, pl.Series]) -> "csr_array":
        """The same features as `encode` gives, without ever holding the zeros of a block or a category."""
        from scipy.sparse import csr_array, hstack

        parts = []
        for encoder in self.encoders:
            series = columns[encoder.column]
            if _is_sparse(encoder):
                parts.append(as_sparse(series, encoder.width))
            elif isinstance(encoder, CategoryEncoder):
                positions = positions_among(encoder.categories, series)
                known = positions >= 0
                entries = np.ones(known.sum(), np.float32), positions[known], np.append(0, np.cumsum(known))
                parts.append(csr_array(entries, shape=(len(series), encoder.width)))
            else:
                parts.append(csr_array(Preprocessing(encoders=[encoder]).encode(columns)))
        return hstack(parts, format="csr", dtype=np.float32)


def _is_sparse(encoder: Encoder) -> bool:
    return isinstance(encoder, BlockEncoder) and encoder.block.kind == "sparse"


def positions_among(categories: list[str | None], series: pl.Series) -> NDArray[np.intp]:
    """-1 for any other value."""
    index = {category: position for position, category in enumerate(categories)}
    return np.array([index.get(value, -1) for value in series.to_list()], dtype=np.intp)


def as_floats(series: pl.Series) -> NDArray[np.float64]:
    """Numbers as they are, booleans as 0 and 1, times as seconds since 1970, and NaN where a value is missing."""
    if series.dtype.is_temporal():
        series = series.cast(pl.Datetime("us")).cast(pl.Int64) / 1e6
    return series.cast(pl.Float64).to_numpy()
