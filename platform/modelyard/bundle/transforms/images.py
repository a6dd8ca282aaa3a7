"""From an image file to the pixels that a model takes."""

from collections.abc import Sequence
from typing import Literal

import polars as pl
from pydantic import Field

from modelyard import tables
from modelyard.bundle.blocks import Block
from modelyard.bundle.recipe import BadRow, Transform

MAX_SIDE = 1024


class ResizeImage(Transform):
    """Decodes a `media.cells` cell as datasets' images are decoded. A missing image is black."""

    kind: Literal["resize_image"] = "resize_image"
    height: int = Field(ge=1, le=MAX_SIDE)
    width: int = Field(ge=1, le=MAX_SIDE)
    channels: Literal[1, 3]
    fit: Literal["crop", "pad", "stretch"]

    @property
    def block(self) -> Block:
        return Block(kind="image", shape=(self.height, self.width, self.channels))

    def apply(self, *columns: pl.Series) -> list[pl.Series]:
        from modelyard.media import cells

        try:
            pixels = cells.pixels(columns[0], (self.height, self.width, self.channels), self.fit)
        except cells.BadImage as error:
            raise BadRow(error.index, f"the image cannot be read. {error}") from error
        width = self.block.width
        return [pl.Series(pixels.reshape(len(pixels), width), dtype=pl.Array(pl.UInt8, width))]


def self_contained(columns: dict[str, pl.Series], fields: Sequence[tables.Field]) -> dict[str, pl.Series]:
    """With each image as a small file of its own, so that reference rows need no dataset."""
    for name in (field.name for field in fields if field.type == "image"):
        from modelyard.media import cells

        columns = columns | {name: pl.Series([cells.thumbnail(cell) for cell in columns[name]], dtype=pl.String)}
    return columns
