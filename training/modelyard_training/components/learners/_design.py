"""A design matrix on keel: dense columns beside sparse entries, in batches of one shape, so one program serves all."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

import keel
import keel.numpy as knp
from modelyard.bundle.preprocessing import BlockEncoder, CategoryEncoder, Encoder, Preprocessing
from modelyard_training.components.learners._encoding import STRETCH, stretches
from modelyard_training.graph.rows import Rows

# Up to this many categories, a product with their zeros is quicker than looking up each row's weight.
_DENSE_CATEGORIES = 12


class Batch(NamedTuple):
    """`present` is 0 for the rows that only pad. An entry that only pads has the value 0."""

    dense: keel.Array
    rows: keel.Array
    columns: keel.Array
    values: keel.Array
    present: keel.Array


def product(batch: Batch, weights: keel.Array) -> keel.Array:
    """The batch times a matrix that has `Design.width` rows."""
    count, dense = batch.dense.shape
    result = batch.dense @ weights[:dense] if dense else knp.zeros((count, weights.shape[1]), weights.dtype)
    if batch.values.shape[0]:
        result += keel.ops.segment_sum(weights[batch.columns] * batch.values[:, None], batch.rows, count)
    return result


@dataclass(frozen=True)
class Design:
    """Its columns are the dense features, the sparse ones, then padding. `places` has the column of each feature."""

    batches: list[Batch]
    rows: int
    width: int
    places: NDArray[np.intp]
    mean_squares: NDArray[np.float64]

    @classmethod
    def of(cls, rows: Rows, preprocessing: Preprocessing) -> Self:
        from scipy.sparse import csr_array

        encoders = preprocessing.encoders
        dense = [encoder for encoder in encoders if not _is_sparse(encoder)]
        sparse = [encoder for encoder in encoders if _is_sparse(encoder)]
        is_sparse = np.repeat(list(map(_is_sparse, encoders)), [encoder.width for encoder in encoders])
        split = int((~is_sparse).sum())
        width, height = split + _rounded(int(is_sparse.sum())), _rounded(min(rows.rows, STRETCH))

        arrays, entries, squares = [], [], np.zeros(width)
        for columns in stretches(rows, preprocessing):
            count = len(next(iter(columns.values())))
            array = np.zeros((height, split), np.float32)
            if dense:
                array[:count] = Preprocessing(encoders=dense).encode(columns)
            part = (Preprocessing(encoders=sparse).encode_sparse(columns) if sparse else csr_array((count, 1))).tocoo()
            squares[:split] += np.einsum("ij,ij->j", array, array)
            squares += np.bincount(part.col + split, part.data**2, width)
            arrays.append(keel.device_put(array))
            entries.append(part)

        length = _rounded(max(part.nnz for part in entries))
        batches = [
            Batch(
                array,
                _padded(part.row.astype(np.int32), length),
                _padded(part.col.astype(np.int32) + split, length),
                _padded(part.data.astype(np.float32), length),
                _padded(np.ones(part.shape[0], np.float32), height),
            )
            for array, part in zip(arrays, entries, strict=True)
        ]
        return cls(batches, rows.rows, width, np.argsort(np.argsort(is_sparse, kind="stable")), squares / rows.rows)

    def batched(self, values: NDArray[Any]) -> list[keel.Array]:
        """A value for each row, cut and padded as the batches are."""
        height = self.batches[0].dense.shape[0]
        return [_padded(values[start : start + STRETCH], height) for start in range(0, self.rows, STRETCH)]

    def joined(self, parts: list[keel.Array]) -> NDArray[Any]:
        """The inverse of `batched`."""
        return np.concatenate([np.asarray(part) for part in parts])[: self.rows]

    def row(self, number: int) -> NDArray[np.float32]:
        batch, place = self.batches[number // STRETCH], number % STRETCH
        own = np.asarray(batch.rows) == place
        values = np.bincount(np.asarray(batch.columns)[own], np.asarray(batch.values)[own], self.width)
        row = values.astype(np.float32)
        row[: batch.dense.shape[1]] = np.asarray(batch.dense)[place]
        return row


def _is_sparse(encoder: Encoder) -> bool:
    if isinstance(encoder, BlockEncoder):
        return encoder.block.kind == "sparse"
    return isinstance(encoder, CategoryEncoder) and encoder.width > _DENSE_CATEGORIES


def _rounded(size: int) -> int:
    """Up by at most a quarter, so that the folds of one table tend to share their shapes, and their programs."""
    unit = 1 << max(size.bit_length() - 3, 0)
    return -(-size // unit) * unit


def _padded(values: NDArray[Any], length: int) -> keel.Array:
    padded: keel.Array = keel.device_put(np.pad(values, (0, length - len(values))))
    return padded
