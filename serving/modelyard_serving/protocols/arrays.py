"""From the values that a caller sent to an array of the type and shape that a tensor model takes."""

import math
import re
import struct
import sys
from collections.abc import Sequence
from itertools import chain
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from modelyard.bundle.signature import TensorSpec
from modelyard.tables.wording import quote
from modelyard_serving.protocols import jsons
from modelyard_serving.protocols.errors import BadInput, shown, shown_shape
from modelyard_serving.protocols.wire import Tensor

_NUMERAL = re.compile(r"[+-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?|nan|inf|infinity)", re.IGNORECASE)
_LONGEST_NUMERAL = 400
_LARGEST = sys.float_info.max
_TRUTHS: dict[object, bool] = {"true": True, "false": False, 1: True, 0: False}
_OWN_TYPES: dict[str, type] = {"bool": bool, "bytes": str}
_CODES = {"float16": "e", "float32": "f", "float64": "d", "int8": "b", "int16": "h", "int32": "i", "int64": "q"}
_CODES |= {f"u{name}": code.upper() for name, code in _CODES.items() if name.startswith("int")}


def flattened(name: str, value: object) -> Tensor:
    """A tensor out of nested lists, which must all be as long as their neighbours."""
    shape: list[int] = []
    values: list[Any] = [value]
    while values and type(values[0]) is list:
        length = len(values[0])
        for index, item in enumerate(values):
            if type(item) is not list or len(item) != length:
                found = f"a list of {len(item):,}" if type(item) is list else shown(item)
                raise BadInput(
                    f"{place(name, shape, index)} has {found} where row 1 has a list of {length:,}. "
                    "A tensor's lists must be equally long."
                )
        shape.append(length)
        values = values[0] if len(values) == 1 else list(chain.from_iterable(values))
    return Tensor(name, shape, values)


def place(name: str, shape: Sequence[int], index: int) -> str:
    if not shape:
        return f"Input {quote(name)}"
    width = math.prod(shape[1:])
    row, within = divmod(index, width)
    return f"Row {row + 1:,}{f', value {within + 1:,}' if width > 1 else ''}: input {quote(name)}"


class ArrayReader:
    """Reads one input. A value is converted if that keeps its meaning, so 3, 3.0 and "3" are the same."""

    def __init__(self, spec: TensorSpec) -> None:
        self.name, self.shape = spec.name, list(spec.shape)
        self._type = spec.dtype
        self._dtype = spec.numpy_dtype
        self._code = _CODES.get(spec.dtype)
        self._is_whole = self._dtype.kind in "iu"
        self._fixed = [(axis, extent) for axis, extent in enumerate(spec.shape) if extent >= 0]

    def read(self, shape: Sequence[int], values: list[Any] | NDArray[Any]) -> NDArray[Any]:
        if len(shape) != len(self.shape):
            self._refuse(shape)
        for axis, extent in self._fixed:
            if shape[axis] != extent:
                self._refuse(shape)
        if not isinstance(values, list):
            if values.dtype == self._dtype:
                return values.reshape(shape)
            if (cast := self._cast(values)) is not None:
                return cast.reshape(shape)
            values = values.tolist()
        types = set(map(type, values))
        if self._is_whole and types == {float} and (cast := self._cast(np.array(values))) is not None:
            return cast.reshape(shape)
        if self._code and bool not in types:
            try:
                # Unlike NumPy, `struct` refuses whatever it would have to round to a whole number, wrap or parse.
                return np.ndarray(shape, self._dtype, struct.pack(f"<{len(values)}{self._code}", *values))
            except (struct.error, OverflowError):
                pass
        if types == {_OWN_TYPES.get(self._type)}:
            return np.array(values, self._dtype).reshape(shape)
        array = np.empty(len(values), self._dtype)
        for index, value in enumerate(values):
            try:
                array[index] = self._value(value)
            except ValueError as error:
                raise BadInput(f"{place(self.name, shape, index)} {error}.") from error
        return array.reshape(shape)

    def _refuse(self, shape: Sequence[int]) -> NoReturn:
        free = " A size of -1 is free." if -1 in self.shape else ""
        lacks_rows = self.shape[:1] in ([-1], [1]) and list(shape) == self.shape[1:]
        raise BadInput(
            f"Input {quote(self.name)} has the shape {shown_shape(shape)}, but the model takes "
            f"{shown_shape(self.shape)}.{f' For one row, send {shown_shape([1, *shape])}.' if lacks_rows else free}"
        )

    def _cast(self, values: NDArray[Any]) -> NDArray[Any] | None:
        """None if some value may not survive."""
        if self._type == "bytes" or values.dtype.kind not in "fiu":
            return None
        with np.errstate(all="ignore"):
            cast = values.astype(self._dtype)
            if self._is_whole or self._type == "bool":
                kept = (cast.astype(values.dtype) == values) & ((cast < 0) == (values < 0))
            else:
                kept = np.isinf(cast) == np.isinf(values)
        return cast if kept.all() else None

    def _value(self, value: object) -> object:
        value = jsons.unwrapped(value)
        if isinstance(value, bytes):
            try:
                value = value.decode()
            except UnicodeDecodeError as error:
                raise ValueError("has bytes that are not UTF-8 text") from error
        if self._type == "bytes":
            if not isinstance(value, str):
                raise ValueError(f"needs text but has {shown(value)}")
            return value
        number = _number(value)
        if self._type == "bool":
            truth = value if isinstance(value, bool) else _TRUTHS.get(value.lower() if type(value) is str else None)
            if truth is None and (truth := _TRUTHS.get(number)) is None:
                raise ValueError(f"needs true or false but has {shown(value)}")
            return truth
        if number is None:
            hint = '. If the model takes missing values, write "NaN"' if value is None and not self._is_whole else ""
            raise ValueError(f"needs a number but has {shown(value)}{hint}")
        if self._is_whole:
            limits = np.iinfo(self._dtype)
            if not limits.min <= number <= limits.max or number != int(number):
                raise ValueError(f"needs a whole number from {limits.min:,} to {limits.max:,} but has {shown(value)}")
            return int(number)
        with np.errstate(over="ignore"):
            if math.inf > abs(number) > _LARGEST or math.isinf(self._dtype.type(float(number))) > math.isinf(number):
                raise ValueError(f"has {shown(value)}, which is too large for {self._type}")
        return float(number)


def _number(value: object) -> int | float | None:
    if isinstance(value, str):
        text = value.strip()
        if len(text) > _LONGEST_NUMERAL or not text.isascii() or not _NUMERAL.fullmatch(text):
            return None
        return int(text) if text.lstrip("+-").isdigit() else float(text)
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None
