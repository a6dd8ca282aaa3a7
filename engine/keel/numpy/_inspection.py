"""Questions about values and about this library, and printing."""

from typing import Any

import numpy as np
from numpy import get_printoptions, iterable, printoptions

import keel
from keel._core import dtypes
from keel._core.array import Array, ArrayLike
from keel._core.dtypes import DType
from keel.numpy._dtypes import isdtype

__all__ = [
    "__array_api_version__", "__array_namespace_info__", "array_repr", "array_str", "get_printoptions", "isscalar",
    "iterable", "ndarray", "printoptions", "set_printoptions",
]  # fmt: skip

__array_api_version__ = "2024.12"
ndarray = Array


class NamespaceInfo:
    """What the array API standard lets a caller ask of a library."""

    def capabilities(self) -> dict[str, bool | int]:
        """Masks and data-dependent shapes work eagerly but not when traced, so portable code must not count on them."""
        return {"boolean indexing": False, "data-dependent shapes": False, "max dimensions": 64}

    def default_device(self) -> None:
        """None, which stands for the default device wherever a `device` is taken."""

    def devices(self) -> list[Any]:
        return [None, *keel.local_devices()]

    def default_dtypes(self, *, device: Any = None) -> dict[str, DType]:
        return {
            "real floating": dtypes.default_float(),
            "complex floating": dtypes.default_complex(),
            "integral": dtypes.default_int(),
            "indexing": dtypes.default_int(),
        }

    def dtypes(self, *, device: Any = None, kind: str | tuple[str, ...] | None = None) -> dict[str, DType]:
        """The standard's dtypes that arrays can have now. It has no 16-bit floats."""
        return {
            name: dtype
            for name, dtype in zip(dtypes.NAMES, map(dtypes.as_dtype, dtypes.NAMES), strict=True)
            if dtypes.canonical(dtype) == dtype
            and dtype not in dtypes.HALVES
            and (kind is None or isdtype(dtype, kind))
        }


def __array_namespace_info__() -> NamespaceInfo:
    return NamespaceInfo()


def isscalar(element: Any) -> bool:
    """Whether it is a scalar of Python or NumPy, or an array with no axes."""
    return element.ndim == 0 if isinstance(element, Array | np.ndarray) else np.isscalar(element)


def set_printoptions(*args: Any, **kwargs: Any) -> None:
    """Arrays are printed by NumPy, so this sets NumPy's options."""
    np.set_printoptions(*args, **kwargs)


def array_str(
    a: ArrayLike, max_line_width: int | None = None, precision: int | None = None, suppress_small: bool | None = None
) -> str:
    return np.array_str(np.asarray(a), max_line_width, precision, suppress_small)


def array_repr(
    arr: ArrayLike, max_line_width: int | None = None, precision: int | None = None, suppress_small: bool | None = None
) -> str:
    return np.array_repr(np.asarray(arr), max_line_width, precision, suppress_small)
