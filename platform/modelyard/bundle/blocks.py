"""Columns that hold many numbers in each row: a one-hot or TF-IDF vector, a text's tokens, an image."""

import math
from typing import TYPE_CHECKING, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import PositiveInt

from modelyard.bundle.stored import Stored

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Block(Stored):
    """What each row of such a column holds. No row is null.

    `sparse` is a list of (index, value) structs. `tokens` is a flat array of numbers below `vocabulary`, where 0 pads.
    `image` is a flat array of bytes, by height, width and channel.
    """

    kind: Literal["sparse", "tokens", "image"]
    shape: tuple[PositiveInt, ...]
    vocabulary: PositiveInt | None = None

    @property
    def width(self) -> int:
        return math.prod(self.shape)


def sparse_column(starts: NDArray[np.integer], indices: NDArray[np.integer], values: NDArray[np.floating]) -> pl.Series:
    """From compressed sparse rows: row `i` has the entries from `starts[i]` up to `starts[i + 1]`."""
    counts = np.diff(starts)
    entries = pl.DataFrame({"index": indices.astype(np.uint32), "value": values.astype(np.float32)}).to_struct("entry")
    if len(counts) == 1:
        return entries.implode().alias("")
    owners = pl.DataFrame({"row": np.repeat(np.arange(len(counts)), counts), "entry": entries})
    lists = owners.group_by("row", maintain_order=True).agg("entry").get_column("entry")
    with_empty = pl.concat([pl.Series("entry", [[]], dtype=lists.dtype), lists])
    return with_empty.gather(np.cumsum(counts > 0) * (counts > 0)).alias("")


def full_column(values: NDArray[np.floating]) -> pl.Series:
    """A sparse column that holds every entry of a matrix."""
    rows, width = values.shape
    return sparse_column(np.arange(rows + 1) * width, np.tile(np.arange(width, dtype=np.uint32), rows), values.ravel())


def sparse_parts(column: pl.Series) -> tuple[NDArray[np.int64], NDArray[np.uint32], NDArray[np.float32]]:
    """The inverse of `sparse_column`."""
    counts = column.list.len().to_numpy()
    entries = column.filter(pl.Series(counts > 0)).explode().drop_nulls()
    starts = np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])
    return starts, entries.struct.field("index").to_numpy(), entries.struct.field("value").to_numpy()


def as_sparse(column: pl.Series, width: int) -> "csr_array":
    from scipy.sparse import csr_array

    starts, indices, values = sparse_parts(column)
    return csr_array((values, indices, starts), shape=(len(column), width))
