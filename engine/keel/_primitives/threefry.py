"""The Threefry-2x32 block cipher with 20 rounds (Salmon, Moraes, Dror and Shaw, 2011): the source of random bits."""

from typing import Any

from keel._core.dtypes import UINT32
from keel._core.primitive import Primitive
from keel._core.types import ArrayType
from keel._primitives.elementwise import batch_elementwise, common_shape
from keel._primitives.rules import no_derivative

_PARITY = 0x1BD11BDA
_ROTATIONS = ((13, 15, 26, 6), (17, 29, 16, 24))


def _encrypt(key0: Any, key1: Any, x0: Any, x1: Any) -> list[Any]:
    """Uses operators alone, so that it runs on NumPy's arrays and on keel's."""
    keys = (key0, key1, key0 ^ key1 ^ _PARITY)
    x0, x1 = x0 + key0, x1 + key1
    for group in range(1, 6):
        for rotation in _ROTATIONS[(group - 1) % 2]:
            x0 = x0 + x1
            x1 = ((x1 << rotation) | (x1 >> (32 - rotation))) ^ x0
        x0, x1 = x0 + keys[group % 3], x1 + keys[(group + 1) % 3] + group
    return [x0, x1]


def _threefry_type(*words: ArrayType) -> list[ArrayType]:
    if [word.dtype for word in words] != [UINT32] * 4:
        raise TypeError(f"threefry2x32 takes four uint32 arrays, but got {', '.join(map(str, words))}.")
    return [ArrayType(common_shape("threefry2x32", words), UINT32)] * 2


threefry_p = Primitive(
    "threefry2x32",
    infer=_threefry_type,
    evaluate=_encrypt,
    jvp=no_derivative,
    batch=batch_elementwise,
    expand=_encrypt,
    multiple_results=True,
)
