"""The codes in which a strategy can send fewer bytes than it has. `_feedback.py` makes up for what they lose.

A code turns *pieces*, float32 arrays of the shape (rows, any size), into one array of words with a message in each
row. A piece that holds NaN or ∞ is decoded as one that does, so that every rank skips the same steps.
"""

import abc
import hashlib
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import ClassVar, TypeAlias

import numpy as np

from keel import lax
from keel import numpy as knp
from keel._core.array import Array

_BLOCK = 256
"""How many numbers share a scale. A block lies within one piece, since layers differ widely in magnitude."""
_WORD = 16
_HADAMARD = np.array([[(-1) ** (i & j).bit_count() for j in range(_WORD)] for i in range(_WORD)], np.float32)
_FLIPS = 1 - 2 * np.unpackbits(np.frombuffer(hashlib.sha256().digest(), np.uint8)).astype(np.float32).reshape(_WORD, -1)
"""Signs with no pattern, or the transform would make an even block one spike."""
_FLOAT16_PEAK = 2.0**14
"""What the largest number of a block becomes: far above underflow, and safely below overflow."""


class Compression(abc.ABC):
    """The base of `Float16`, `OneBit` and `TopK`."""

    _repaid: ClassVar[float] = 1.0
    """The share of the residual that is added to each message."""

    @abc.abstractmethod
    def _encode(self, pieces: Sequence[Array]) -> Array: ...

    @abc.abstractmethod
    def _decode(self, words: Array, sizes: Sequence[int]) -> list[Array]: ...


CompressionLike: TypeAlias = Compression | str | None


def cut(x: Array, sizes: Sequence[int]) -> list[Array]:
    """Consecutive runs of the last axis."""
    return [x[..., start:stop] for start, stop in itertools.pairwise([0, *itertools.accumulate(sizes)])]


def _block_count(size: int) -> int:
    return -(-size // _BLOCK)


class _Blockwise(Compression):
    """A message has a bfloat16 scale for each block, and then the words of each block."""

    @abc.abstractmethod
    def _scales(self, blocks: Array) -> Array: ...

    @abc.abstractmethod
    def _packed(self, blocks: Array, scales: Array) -> Array: ...

    @abc.abstractmethod
    def _unpacked(self, words: Array, scales: Array) -> Array: ...

    def _encode(self, pieces: Sequence[Array]) -> Array:
        rows = len(pieces[0])
        padded = [knp.pad(piece, ((0, 0), (0, -piece.shape[1] % _BLOCK))) for piece in pieces]
        blocks = knp.concatenate(padded, axis=1).reshape(rows, -1, _BLOCK)
        scales = self._scales(blocks).astype("bfloat16")
        words = self._packed(blocks, scales.astype("float32")[..., None]).reshape(rows, -1)
        return knp.concatenate([lax.bitcast_convert_type(scales, "uint16"), words], axis=1)

    def _decode(self, words: Array, sizes: Sequence[int]) -> list[Array]:
        counts = list(map(_block_count, sizes))
        rows, count = len(words), sum(counts)
        scales = lax.bitcast_convert_type(words[:, :count], "bfloat16").astype("float32")
        blocks = self._unpacked(words[:, count:].reshape(rows, count, -1), scales[..., None])
        padded = cut(blocks.reshape(rows, -1), [count * _BLOCK for count in counts])
        return [piece[:, :size] for piece, size in zip(padded, sizes, strict=True)]


@dataclass(frozen=True)
class Float16(_Blockwise):
    """Send 16 bits for each number. Each block of 256 is scaled first, so that none overflows or vanishes."""

    def _scales(self, blocks: Array) -> Array:
        return knp.abs(blocks).max(-1)

    def _packed(self, blocks: Array, scales: Array) -> Array:
        scaled = blocks / knp.where(scales == 0, 1, scales) * _FLOAT16_PEAK
        return lax.bitcast_convert_type(scaled.astype("float16"), "uint16")

    def _unpacked(self, words: Array, scales: Array) -> Array:
        return lax.bitcast_convert_type(words, "float16").astype("float32") / _FLOAT16_PEAK * scales


@dataclass(frozen=True)
class OneBit(_Blockwise):
    """Send 256 signs and a root mean square for each block of 256 numbers: 34 bytes in place of 1,024.

    Signs describe a block badly where a few numbers dominate it, so it is first turned by a fixed orthogonal matrix,
    which makes them all alike (as in DRIVE, Vargaftik et al., 2021).
    """

    # All at once, a residual would be noise as loud as the gradient, and Adam would shorten its steps for it. Any share
    # below 2 / √256 makes a residual shrink, however its block's numbers are distributed.
    _repaid = 0.1

    def _scales(self, blocks: Array) -> Array:
        peaks = knp.abs(blocks).max(-1)  # The squares themselves might overflow or vanish.
        return peaks * knp.sqrt(knp.square(blocks / knp.where(peaks == 0, 1, peaks)[..., None]).mean(-1))

    def _packed(self, blocks: Array, scales: Array) -> Array:
        negative = _turned(blocks.reshape(*blocks.shape[:2], _WORD, _WORD) * _FLIPS) < 0
        return (negative.astype("uint32") << _places()).sum(-2).astype("uint16")

    def _unpacked(self, words: Array, scales: Array) -> Array:
        negative = (words.astype("uint32")[:, :, None] >> _places()) & 1
        # These products are of small whole numbers, so they are exact, and the same on any hardware.
        return _turned(1 - 2 * negative.astype("float32")) * (_FLIPS / _WORD) * scales[..., None]


def _turned(squares: Array) -> Array:
    """A Hadamard transform of each block, which is laid out as a square. Twice over, it multiplies by 256."""
    return knp.matmul(knp.matmul(squares, _HADAMARD).swapaxes(-1, -2), _HADAMARD)


def _places() -> Array:
    return knp.arange(_WORD, dtype="uint32")[:, None]


@dataclass(frozen=True)
class TopK(Compression):
    """Send that `fraction` of each array's numbers which are largest in magnitude, at 8 bytes each with its position.

    At least one number goes to each rank from each array, so that no layer waits for the others.
    """

    fraction: float = 0.01

    def __post_init__(self) -> None:
        if isinstance(self.fraction, bool) or not isinstance(self.fraction, Real) or not 0 < self.fraction <= 1:
            raise ValueError(
                f"TopK needs the fraction of the numbers to send, above 0 and at most 1, but got {self.fraction!r}. "
                "For one in a hundred, write TopK(0.01)."
            )

    def _count(self, size: int) -> int:
        return math.ceil(self.fraction * size)

    def _encode(self, pieces: Sequence[Array]) -> Array:
        words = []
        for piece in pieces:
            positions = lax.top_k(knp.abs(piece), self._count(piece.shape[1]))[1]  # NaN counts as the largest.
            values = knp.take_along_axis(piece, positions, 1, mode="clip")
            words += [positions.astype("uint32"), lax.bitcast_convert_type(values, "uint32")]
        return knp.concatenate(words, axis=1)

    def _decode(self, words: Array, sizes: Sequence[int]) -> list[Array]:
        runs = cut(words, [self._count(size) for size in sizes for _ in range(2)])
        rows = knp.arange(len(words))[:, None]
        return [
            knp.zeros((len(words), size), "float32").at[rows, positions].set(lax.bitcast_convert_type(bits, "float32"))
            for size, positions, bits in zip(sizes, runs[::2], runs[1::2], strict=True)
        ]


_NAMED: dict[str, Compression] = {"float16": Float16(), "1bit": OneBit(), "topk": TopK()}


def as_compression(given: CompressionLike) -> Compression | None:
    if given is None or isinstance(given, Compression):
        return given
    if isinstance(given, str) and given in _NAMED:
        return _NAMED[given]
    raise (ValueError if isinstance(given, str) else TypeError)(
        f"compression must be None, 'float16', '1bit', 'topk' or keel.train.TopK(fraction), not {given!r}."
    )
