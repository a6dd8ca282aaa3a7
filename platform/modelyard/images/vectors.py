"""Labels and row numbers as they lie in the database. A million fit in a row, so labelling them all is one write."""

import zlib

import numpy as np
from numpy.typing import ArrayLike, NDArray

Vector = NDArray[np.int32]

UNLABELLED = -1


def pack(values: ArrayLike) -> bytes:
    return zlib.compress(np.asarray(values, "<i4").tobytes(), 1)


def unpack(packed: bytes | memoryview) -> Vector:
    return np.frombuffer(zlib.decompress(packed), "<i4").astype(np.int32)
