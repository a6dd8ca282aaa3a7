"""Vectors for tokens, and for their positions."""

import math

import numpy as np

from keel import numpy as knp
from keel._core.array import Array, ArrayLike, as_array
from keel._core.primitive import Tracer
from keel.nn import initializers
from keel.nn._arguments import checked_input, checked_mask, drawn, positive
from keel.nn._module import Module, field
from keel.nn.initializers import Initializer
from keel.random import Key


def _as_ids(x: ArrayLike) -> Array:
    """Integers of at least 32 bits, so that every id of the vocabulary can be compared with them."""
    ids = as_array(x)
    if ids.kind not in "iu":
        raise TypeError(f'Embedding needs integer ids, but got {ids.type}. Convert them with .astype("int32").')
    return ids if ids.dtype.itemsize >= 4 else knp.astype(ids, "int32")


class Embedding(Module):
    """weight[id]. Shapes: integers (...) → (..., features). The weight starts normal with variance 1 / features.

    An id out of range is an IndexError or, where the ids are traced, a vector of NaN. `padding_id` gives zeros, and in
    a Sequential it masks its steps for the later layers.
    """

    weight: Array
    vocabulary_size: int = field(static=True)
    features: int = field(static=True)
    padding_id: int | None = field(static=True)

    def __init__(
        self,
        vocabulary_size: int,
        features: int,
        *,
        key: Key,
        padding_id: int | None = None,
        weight_init: Initializer | None = None,
    ) -> None:
        self.vocabulary_size = positive(self, "vocabulary_size", vocabulary_size)
        self.features = positive(self, "features", features)
        if padding_id is not None and padding_id not in range(vocabulary_size):
            raise ValueError(f"Embedding needs a padding_id from 0 to {vocabulary_size - 1}, but got {padding_id}.")
        self.padding_id = None if padding_id is None else int(padding_id)
        self.weight = drawn(self, weight_init or initializers.normal(features**-0.5), key, (vocabulary_size, features))

    def __call__(self, x: ArrayLike, *, key: Key | None = None, training: bool = False) -> Array:
        ids = _as_ids(x)
        if not isinstance(ids, Tracer) and ids.size:
            low, high = int(np.min(np.asarray(x))), int(np.max(np.asarray(x)))
            if low < 0 or high >= self.vocabulary_size:
                raise IndexError(
                    f"Embedding has ids from 0 to {self.vocabulary_size - 1}, but got {low if low < 0 else high}. "
                    "Enlarge vocabulary_size, or give unknown tokens an id in that range."
                )
        vectors = knp.take(self.weight, ids, axis=0, mode="fill", fill_value=math.nan)
        vectors = knp.where(ids[..., None] < 0, math.nan, vectors)
        return vectors if self.padding_id is None else knp.where(ids[..., None] == self.padding_id, 0, vectors)

    def output_mask(self, x: Array, mask: Array | None) -> Array | None:
        if self.padding_id is None:
            return mask
        real = knp.not_equal(_as_ids(x), self.padding_id)
        return real if mask is None else real & checked_mask(self, mask, real.shape)


class PositionalEncoding(Module):
    """Adds a vector for each step's position. Shapes: (..., steps, features) → the same.

    The vectors are sin(p · ω) at feature 2i and cos(p · ω) at 2i + 1, with ω = 10000^(−2i / features); or they are
    `learned`, which needs `max_length` and `key`. With a mask, only real steps are counted, wherever the padding is.
    """

    weight: Array | None
    features: int = field(static=True)
    max_length: int | None = field(static=True)

    def __init__(
        self,
        features: int,
        max_length: int | None = None,
        *,
        learned: bool = False,
        key: Key | None = None,
        weight_init: Initializer | None = None,
    ) -> None:
        self.features = positive(self, "features", features)
        self.max_length = None if max_length is None else positive(self, "max_length", max_length)
        if not learned:
            self.weight = None
        elif key is None or max_length is None:
            raise ValueError("A learned PositionalEncoding needs max_length and key, to draw a vector for each step.")
        else:
            self.weight = drawn(self, weight_init or initializers.normal(0.02), key, (max_length, features))

    def __call__(
        self, x: ArrayLike, *, key: Key | None = None, training: bool = False, mask: ArrayLike | None = None
    ) -> Array:
        x = checked_input(self, x, ["steps"], self.features)
        steps = x.shape[-2]
        if self.max_length is not None and steps > self.max_length:
            raise ValueError(
                f"PositionalEncoding has {self.max_length} positions, but got {steps} steps in shape {x.shape}. "
                "Cut the sequences, or raise max_length."
            )
        table = knp.asarray(self._waves(steps), x.dtype) if self.weight is None else self.weight[:steps]
        if mask is None:
            return x + table
        positions = knp.cumsum(checked_mask(self, mask, x.shape[:-1]), -1) - 1
        return x + knp.take(table, positions, axis=0, mode="clip")

    def _waves(self, steps: int) -> np.ndarray:
        feature = np.arange(self.features)
        angles = np.arange(steps)[:, None] * 10000.0 ** (-(feature - feature % 2) / self.features)
        return np.where(feature % 2, np.cos(angles), np.sin(angles))
