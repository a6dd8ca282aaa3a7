"""What a version of images or arrays consists of. This is stored, so fields are only ever added."""

import hashlib
import json
from dataclasses import dataclass
from typing import Literal

import polars as pl
from pydantic import BaseModel

FORMAT = 1

# One row for each readable image. An image in an array has `array` and `row`, and its digest is of its pixels.
INDEX = pl.Schema(
    {
        "path": pl.String,
        "label": pl.String,
        "split": pl.String,
        "width": pl.Int64,
        "height": pl.Int64,
        "mode": pl.String,
        "format": pl.String,
        "size": pl.Int64,
        "sha256": pl.String,
        "array": pl.String,
        "row": pl.Int64,
    }
)
# The upload's other files. `role` is "unreadable", with a `reason`, "labels" or "other".
OTHERS = pl.Schema({"path": pl.String, "role": pl.String, "reason": pl.String, "size": pl.Int64, "sha256": pl.String})


class Stack(BaseModel):
    """How an array's rows are images."""

    width: int
    height: int
    mode: str
    channels_first: bool
    black: float
    white: float
    labels: str | None = None


class Array(BaseModel):
    """`sha256` and `size` are of its NPY file."""

    name: str
    shape: list[int]
    dtype: str
    size: int
    sha256: str
    stack: Stack | None = None


class Mismatch(BaseModel):
    """`examples` holds the first of them."""

    count: int = 0
    examples: list[str] = []

    @classmethod
    def of(cls, names: list[str]) -> "Mismatch":
        return cls(count=len(names), examples=names[:100])


class Manifest(BaseModel):
    """A label's number is its place in `classes`."""

    format: int = FORMAT
    kind: Literal["images", "arrays"]
    classes: list[str] = []
    arrays: list[Array] = []
    rows_without_file: Mismatch = Mismatch()
    files_without_row: Mismatch = Mismatch()


@dataclass(frozen=True)
class Contents:
    manifest: Manifest
    index: pl.DataFrame
    others: pl.DataFrame

    @property
    def rows(self) -> int:
        """The images or, where there are none, the length of the longest array."""
        return self.index.height or max((array.shape[0] for array in self.manifest.arrays if array.shape), default=0)

    def digest(self) -> str:
        """Equal for the same images, labels and arrays, however they were packed."""
        arrays = [(array.name, array.sha256) for array in self.manifest.arrays]
        digest = hashlib.sha256(json.dumps([self.manifest.classes, arrays]).encode())
        for part in self.index.select("path", "label", "split", "sha256").iter_slices():
            digest.update(json.dumps(part.rows()).encode())
        return digest.hexdigest()

    def needed(self) -> list[str]:
        """The digests of the files that hold the images and the arrays."""
        files = self.index.filter(pl.col("array").is_null())["sha256"].unique(maintain_order=True).to_list()
        return list(dict.fromkeys([*files, *(array.sha256 for array in self.manifest.arrays)]))
