"""The immutable array that users hold, whether it has values or is being traced."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Iterable, Iterator
from types import ModuleType
from typing import Any, NoReturn, TypeAlias

import numpy as np

import keel
from keel._core import devices, dlpack, dtypes
from keel._core.array_methods import ArrayMethods
from keel._core.blocks import ALIGNED_FROM, aligned_copy
from keel._core.devices import CPU, Device
from keel._core.dtypes import DType, DTypeLike, NDArray
from keel._core.source import user_line
from keel._core.types import ArrayType, Shape, ShapeDtypeStruct


class Array(ArrayMethods):
    """An immutable n-dimensional array. Make one with `keel.numpy.array`."""

    __slots__ = ("__weakref__", "type")
    __array_priority__ = 100  # Makes `ndarray + Array` call `Array.__radd__`.
    __hash__ = None  # type: ignore[assignment]

    type: ArrayType

    def concrete(self, use: str) -> NDArray:
        """The values, for Python to `use` as a "bool", an "int", an "index", a "number" or an "array"."""
        raise NotImplementedError

    @property
    def shape(self) -> Shape:
        return self.type.shape

    @property
    def dtype(self) -> DType:
        return self.type.dtype

    @property
    def kind(self) -> str:
        return dtypes.kind(self.type.dtype)

    @property
    def itemsize(self) -> int:
        return self.type.dtype.itemsize

    @property
    def weak_type(self) -> bool:
        return self.type.weak

    @property
    def ndim(self) -> int:
        return len(self.type.shape)

    @property
    def size(self) -> int:
        return math.prod(self.type.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def T(self) -> Array:
        return keel.numpy.transpose(self)

    @property
    def at(self) -> Any:
        """`x.at[index].set(values)` and its kin return a changed copy. Compiled, they work in place where they can."""
        return keel.numpy._updates.Indexer(self)

    def reshape(self, *shape: Any, **options: Any) -> Array:
        return keel.numpy.reshape(self, shape[0] if len(shape) == 1 else shape, **options)

    def view(self, dtype: DTypeLike = None) -> Array:
        """The same bytes, read as another dtype. The last axis grows or shrinks to fit."""
        return keel.numpy._dtypes.view(self, dtype)

    def transpose(self, *axes: Any) -> Array:
        return keel.numpy.transpose(self, axes[0] if len(axes) == 1 and not np.isscalar(axes[0]) else axes or None)

    def item(self, *position: int) -> Any:
        return self.concrete("number").item(*position)

    def tobytes(self) -> bytes:
        return self.concrete("array").tobytes()

    def tolist(self) -> Any:
        return self.concrete("number").tolist()

    def block_until_ready(self) -> Array:
        """Wait for the values. Work on the CPU is done by the time that a call returns."""
        return self

    def is_ready(self) -> bool:
        """Whether the values can be read without waiting."""
        return True

    @property
    def device(self) -> Device:
        return devices.default()

    @property
    def committed(self) -> bool:
        """Whether work on this array must run on its device. With one device there is no choice, and none is."""
        return False

    def devices(self) -> set[Device]:
        return {self.device}

    def to_device(self, device: Device, /, *, stream: None = None) -> Array:
        moved: Array = keel.device_put(self, device)
        return moved

    def is_deleted(self) -> bool:
        return False

    def __array_namespace__(self, *, api_version: str | None = None) -> ModuleType:
        if api_version not in (None, version := keel.numpy.__array_api_version__):
            raise ValueError(f"keel follows version {version} of the array API standard, not {api_version!r}.")
        return keel.numpy

    def __dlpack__(self, **options: Any) -> Any:
        """The array's own memory, which the borrower must not change."""
        return dlpack.lend(self.concrete("array"), **options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack.ON_THE_CPU

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> NDArray:
        view = self.concrete("array").view()
        view.flags.writeable = False
        return np.array(view, dtype=dtype, copy=copy)

    def __copy__(self) -> Array:
        """The values cannot change, so a copy shares them. It survives when the original is donated."""
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Array:
        return self.__copy__()

    def __bool__(self) -> bool:
        return bool(self.concrete("bool"))

    def __int__(self) -> int:
        return int(self.concrete("int"))

    def __float__(self) -> float:
        return float(self.concrete("number"))

    def __complex__(self) -> complex:
        return complex(self.concrete("number"))

    def __round__(self, ndigits: int | None = None) -> Array:
        return keel.numpy.round(self).astype(int) if ndigits is None else keel.numpy.round(self, ndigits)

    def __index__(self) -> int:
        return operator.index(self.concrete("index"))

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("A 0-dimensional array has no length.")
        return self.shape[0]

    def __iter__(self) -> Iterator[Array]:
        return (self[position] for position in range(len(self)))

    def __getitem__(self, index: Any) -> Array:
        return keel.numpy._indexing.getitem(self, index)

    def __setitem__(self, index: Any, value: Any) -> NoReturn:
        raise TypeError(
            f"{user_line()}: keel arrays are immutable, so `x[index] = value` cannot change one. Write "
            "`x = x.at[index].set(value)`, or for a mask `x = keel.numpy.where(mask, value, x)`."
        )

    def __delitem__(self, index: Any) -> NoReturn:
        raise TypeError(f"{user_line()}: keel arrays are immutable. Write `x = keel.numpy.delete(x, index, axis)`.")

    def __pos__(self) -> Array:
        return self


class ConcreteArray(Array):
    """An array that has values."""

    __slots__ = ("copies",)

    copies: dict[Device, Any] | None
    """The values on other devices. It is set on first use, so that making an array costs nothing for it."""

    def copy_on(self, device: Device, transfer: Callable[[], Any]) -> Any:
        copies = self.copies = getattr(self, "copies", None) or {}
        if device not in copies:
            copies[device] = transfer()
        return copies[device]

    def joined_on(self, device: Device) -> Any:
        """The values as memory on a GPU, if they are in parts that can get there without passing through the host."""
        return None

    def delete(self) -> None:
        """Give up the values. Any later use of this array is an error."""
        raise NotImplementedError

    def __repr__(self) -> str:
        if self.is_deleted():
            return f"Array(deleted, {self.type})"
        values = np.array2string(self.concrete("array"), separator=", ", prefix="Array(")
        shape = f", shape={self.shape}" if not self.size else ""
        return f"Array({values}{shape}, dtype={self.dtype}{', weak_type=True' if self.weak_type else ''})"

    def __str__(self) -> str:
        return str(self.concrete("array"))

    def __format__(self, spec: str) -> str:
        return format(self.concrete("array"), spec)


class HostArray(ConcreteArray):
    """An array whose values are in this process's memory. Nothing writes to `data` once it is wrapped."""

    __slots__ = ("data",)

    def __init__(self, data: NDArray, type: ArrayType) -> None:
        self.data = data
        self.type = type

    def concrete(self, use: str) -> NDArray:
        return self.data

    @property
    def device(self) -> Device:
        """The default one if that is a part of the CPU. So for a scalar, which stays here until a kernel needs it."""
        default = devices.default()
        return default if default.is_cpu or not self.type.shape else CPU

    def unsafe_buffer_pointer(self) -> int:
        return self.data.ctypes.data

    def delete(self) -> None:
        if not self.is_deleted():
            del self.data
            self.copies = None
            self.__class__ = _DeletedArray

    def __copy__(self) -> Array:
        return type(self)(self.data, self.type)

    def __reduce__(self) -> tuple[Any, ...]:
        return HostArray, (self.data, self.type)


class CommittedHostArray(HostArray):
    """Being of another class, it is turned away from the quick paths, which take no notice of devices."""

    __slots__ = ()

    committed = True
    device = CPU


@functools.cache
def committed_to(device: Device) -> type[HostArray]:
    """The class of the arrays of one of the CPU's devices. They share its memory, so nothing else tells them apart."""
    if device is CPU:
        return CommittedHostArray
    return type(CommittedHostArray.__name__, (CommittedHostArray,), {"__slots__": (), "device": device})


def deleted_error(array: Array) -> RuntimeError:
    return RuntimeError(
        f"{user_line()}: this {array.type} has been deleted, as an array is when it is donated to a jitted "
        "function. Use that function's result, or leave the argument out of donate_argnums."
    )


class _DeletedArray(HostArray):
    __slots__ = ()

    @property
    def data(self) -> NoReturn:  # type: ignore[override]
        raise deleted_error(self)

    def copy_on(self, device: Device, transfer: Callable[[], Any]) -> NoReturn:
        raise deleted_error(self)

    def is_deleted(self) -> bool:
        return True


def delete_each(leaves: Iterable[Any]) -> None:
    """Delete those leaves that are plain host arrays."""
    for leaf in leaves:
        if type(leaf) is HostArray:
            del leaf.data
            leaf.__class__ = _DeletedArray


ArrayLike: TypeAlias = Array | NDArray | np.generic | bool | int | float | complex
_NUMPY = (np.ndarray, np.generic)
ARRAY_LIKE = (Array, float, int, complex, *_NUMPY)


def from_numpy(data: NDArray, *, weak: bool = False) -> HostArray:
    """Wrap data that the caller gives up, in exactly its dtype."""
    return HostArray(data, ArrayType(data.shape, data.dtype, weak))


def scalar(value: Any, dtype: DType, *, weak: bool = False) -> HostArray:
    return HostArray(np.array(value, dtype), ArrayType((), dtype, weak))


def type_of(value: Any) -> ArrayType:
    """The type of an array, a scalar or a `ShapeDtypeStruct`."""
    if isinstance(value, Array):
        return value.type
    if isinstance(value, _NUMPY):
        return ArrayType(value.shape, dtypes.canonical(value.dtype))
    if isinstance(value, bool):
        return ArrayType((), dtypes.BOOL)
    if isinstance(value, int):
        return ArrayType((), dtypes.default_int(), True)
    if isinstance(value, float):
        return ArrayType((), dtypes.default_float(), True)
    if isinstance(value, complex):
        return ArrayType((), dtypes.default_complex(), True)
    if isinstance(value, ShapeDtypeStruct):
        return ArrayType(value.shape, dtypes.canonical(value.dtype), value.weak_type)
    remedy = " Pass it through keel.numpy.array first." if isinstance(value, list | tuple) else ""
    raise TypeError(f"Expected an array or a scalar, but got a {type(value).__name__}.{remedy}")


def as_array(value: Any, *, copy: bool = True) -> Array:
    """An Array for an array or a scalar. NumPy data is copied, since its owner may go on to change it."""
    if isinstance(value, Array):
        return value
    if isinstance(value, ShapeDtypeStruct):
        raise TypeError(f"{value} has no values to compute with. Pass it to keel.eval_shape, or pass an array.")
    found = type_of(value)
    if copy and found.shape and value.nbytes >= ALIGNED_FROM:
        return HostArray(aligned_copy(value, found.dtype), found)
    return HostArray(np.array(value, found.dtype, copy=copy or None, order="C"), found)
