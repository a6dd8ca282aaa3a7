"""Lending and borrowing memory through DLPack. NumPy does the work, except that it has no code for bfloat16."""

import ctypes
from typing import Any

import numpy as np

from keel._core.dtypes import UINT16, NDArray, bfloat16, is_bfloat16

ON_THE_CPU = (1, 0)
CUDA, _CUDA_MANAGED = 2, 13
_UNSIGNED, _BRAIN_FLOAT = 1, 4
# Where the code of the dtype lies in the structure that a capsule of each name points to.
_CODE_AT = {b"dltensor": 20, b"dltensor_versioned": 52}

_name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_open = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _code(capsule: Any) -> ctypes.c_uint8:
    name = _name_of(capsule)
    if name not in _CODE_AT:
        raise BufferError("__dlpack__ gave a capsule that has been used already, or that is not DLPack's.")
    return ctypes.c_uint8.from_address(_open(capsule, name) + _CODE_AT[name])


def lend(data: NDArray, *, copy: bool | None = None, max_version: tuple[int, int] | None = None, **options: Any) -> Any:
    """A capsule of the data. A strided or repeating view is packed first, since few consumers take one."""
    compact = data.flags.c_contiguous or data.flags.f_contiguous
    if not copy and not (compact and (data.flags.writeable or (max_version or (0, 0))[0])):
        if copy is not None:
            raise BufferError("This array is a view that DLPack cannot describe without a copy. Leave out copy=False.")
        data = data.copy()
    plain = data.view(UINT16) if is_bfloat16(data.dtype) else data
    capsule = plain.__dlpack__(copy=copy, max_version=max_version, **options)
    if plain is not data:
        _code(capsule).value = _BRAIN_FLOAT
    return capsule


class _Lender:
    """Passes bfloat16 off to NumPy as uint16."""

    def __init__(self, owner: Any) -> None:
        self._owner = owner
        self.disguised = False

    def __dlpack__(self, **options: Any) -> Any:
        capsule = self._owner.__dlpack__(**options)
        if _code(capsule).value == _BRAIN_FLOAT:
            _code(capsule).value, self.disguised = _UNSIGNED, True
        return capsule


def is_on_a_gpu(owner: Any) -> bool:
    if hasattr(owner, "__dlpack_device__"):
        return owner.__dlpack_device__()[0] in (CUDA, _CUDA_MANAGED)
    return hasattr(owner, "__cuda_array_interface__")


def borrow(owner: Any) -> NDArray:
    if not hasattr(owner, "__dlpack__"):
        raise TypeError(f"from_dlpack takes an array that has __dlpack__, but got a {type(owner).__name__}.")
    lender = _Lender(owner)
    data = np.from_dlpack(lender)
    return data.view(bfloat16()) if lender.disguised else data
