"""How a learner applies what Augment images has noted on its rows."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from modelyard.bundle.preprocessing import Preprocessing
from modelyard_training.graph.rows import Rows

Vectors = NDArray[np.float32]
Augmenter = Callable[[Vectors, np.random.Generator], Vectors]

# Interpolation needs many times the memory of the pixels that it works on.
_NUMBERS_AT_ONCE = 2**19


def augmenter(rows: Rows, preprocessing: Preprocessing) -> Augmenter | None:
    """A function that gives a varied copy of encoded training rows, or None if no column is to be varied."""
    spans, start = [], 0
    for encoder in preprocessing.encoders:
        if augmentation := rows.augmented.get(rows.slots[encoder.column]):
            block = rows.blocks[encoder.column]
            spans.append((slice(start, start + encoder.width), block, augmentation.transform(*block.shape[:2])))
        start += encoder.width

    def augment(x: Vectors, random: np.random.Generator) -> Vectors:
        varied = np.array(x, np.float32)
        for span, block, transform in spans:
            step = _rows_at_once(block.width)
            for first in range(0, len(varied), step):
                part = varied[first : first + step, span]
                part[:] = transform(part.reshape(-1, *block.shape), random).reshape(part.shape).clip(0, 1)
        return varied

    return augment if spans else None


def varies_at_once(rows: Rows, batch_size: int) -> bool:
    """Whether `augmenter` draws a whole batch's random numbers in one go, so that each worker can take its own rows."""
    varied = [block for name, block in rows.blocks.items() if rows.slots[name] in rows.augmented]
    return all(batch_size <= _rows_at_once(block.width) for block in varied)


def _rows_at_once(width: int) -> int:
    return max(1, _NUMBERS_AT_ONCE // width)
