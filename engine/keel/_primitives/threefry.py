"""The Threefry-2x32 block cipher with 20 rounds (Salmon, Moraes, Dror and Shaw, 2011): the source of random bits."""

import functools
import math

import numpy as np

from keel._core.array import Array
from keel._core.dtypes import UINT32, NDArray
from keel._core.primitive import Primitive
from keel._core.program import Program
from keel._core.staging import stage_closed
from keel._core.types import ArrayType
from keel._primitives.elementwise import batch_elementwise, common_shape
from keel._primitives.nested import executable
from keel._primitives.rules import no_derivative

_PARITY = 0x1BD11BDA
_ROTATIONS = ((13, 15, 26, 6), (17, 29, 16, 24))


def _encrypt(key0: Array, key1: Array, x0: Array, x1: Array) -> list[Array]:
    keys = (key0, key1, key0 ^ key1 ^ _PARITY)
    x0, x1 = x0 + key0, x1 + key1
    for group in range(1, 6):
        for rotation in _ROTATIONS[(group - 1) % 2]:
            x0 = x0 + x1
            x1 = ((x1 << rotation) | (x1 >> (32 - rotation))) ^ x0
        x0, x1 = x0 + keys[group % 3], x1 + keys[(group + 1) % 3] + group
    return [x0, x1]


_BLOCKS = (1 << 8, 1 << 14)


@functools.cache
def _kernel(size: int) -> Program:
    return stage_closed(lambda words: _encrypt(*words), [ArrayType((4, size), UINT32)], "threefry2x32")


def _threefry_value(*words: NDArray) -> list[NDArray]:
    """The rounds would be a hundred NumPy calls. Machine code gives the same bits, in blocks of one of two sizes."""
    shape = max((word.shape for word in words), key=len)
    count = math.prod(shape)
    size = _BLOCKS[count > 8 * _BLOCKS[0]]
    kernel, block, results = executable(_kernel(size)), np.zeros((4, size), UINT32), np.empty((2, count), UINT32)
    flat = [word.ravel() if word.ndim else word for word in words]
    for start in range(0, count, size):
        length = min(size, count - start)
        for row, word in enumerate(flat):
            block[row, :length] = word[start : start + length] if word.ndim else word
        for row, encrypted in enumerate(kernel.run([block])):
            results[row, start : start + length] = encrypted[:length]
    return [result.reshape(shape) for result in results]


def _threefry_type(*words: ArrayType) -> list[ArrayType]:
    if [word.dtype for word in words] != [UINT32] * 4:
        raise TypeError(f"threefry2x32 takes four uint32 arrays, but got {', '.join(map(str, words))}.")
    return [ArrayType(common_shape("threefry2x32", words), UINT32)] * 2


threefry_p = Primitive(
    "threefry2x32",
    infer=_threefry_type,
    evaluate=_threefry_value,
    jvp=no_derivative,
    batch=batch_elementwise,
    expand=_encrypt,
    multiple_results=True,
)
