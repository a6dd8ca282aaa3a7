"""Rows kept in a compact form, and made into a program's vectors one batch at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modelyard.bundle.blocks import as_sparse
from modelyard.bundle.preprocessing import BlockEncoder, CategoryEncoder, CodeEncoder, Encoder, Preprocessing
from modelyard.bundle.recipe import canonical
from modelyard_training.graph.rows import Rows

Positions = NDArray[np.intp]
Vectors = NDArray[np.float32]

_CHUNK = 65_536


class Encoded:
    """`encoded[positions]` is what `preprocessing` makes of those rows.

    Only numbers are held as they will be given. A category is held as one code, and a block as it is in the table.
    """

    def __init__(self, rows: Rows, preprocessing: Preprocessing) -> None:
        self._width = preprocessing.width
        plain: list[Encoder] = []
        places: list[int] = []
        codes: list[Encoder] = []
        starts: list[int] = []
        self._blocks: list[tuple[slice, Callable[[Positions], Vectors]]] = []
        start = 0
        for encoder in preprocessing.encoders:
            if isinstance(encoder, BlockEncoder):
                self._blocks.append((slice(start, start + encoder.width), _block(encoder, rows.values(encoder.column))))
            elif isinstance(encoder, CategoryEncoder):
                codes.append(CodeEncoder(column=encoder.column, categories=encoder.categories))
                starts.append(start)
            else:
                plain.append(encoder)
                places += range(start, start + encoder.width)
            start += encoder.width
        self._plain, self._places = _table(rows, plain, np.float32), np.array(places, np.intp)
        self._codes, self._starts = _table(rows, codes, np.int32), np.array(starts, np.intp)

    def __getitem__(self, positions: Positions) -> Vectors:
        plain: Vectors = self._plain[positions]
        if len(self._places) == self._width:
            return plain
        vectors = np.zeros((len(positions), self._width), np.float32)
        vectors[:, self._places] = plain
        codes = self._codes[positions]
        row, column = np.nonzero(codes)
        vectors[row, self._starts[column] + codes[row, column] - 1] = 1
        for place, read in self._blocks:
            vectors[:, place] = read(positions)
        return vectors


def _table(rows: Rows, encoders: list[Encoder], dtype: type[np.generic]) -> NDArray[Any]:
    table = np.empty((rows.rows, sum(encoder.width for encoder in encoders)), dtype)
    for start in range(0, rows.rows if encoders else 0, _CHUNK):
        chunk = {one.column: canonical(rows.values(one.column).slice(start, _CHUNK)) for one in encoders}
        table[start : start + _CHUNK] = Preprocessing(encoders=encoders).encode(chunk)
    return table


def _block(encoder: BlockEncoder, column: pl.Series) -> Callable[[Positions], Vectors]:
    if encoder.block.kind == "sparse":
        matrix = as_sparse(column, encoder.width)
        return lambda positions: matrix[positions].toarray()

    def read(positions: Positions) -> Vectors:
        vectors = np.zeros((len(positions), encoder.width), np.float32)
        encoder.encode(column.gather(positions), vectors)
        return vectors

    return read
