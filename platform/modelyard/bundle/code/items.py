"""Between a model's inputs and outputs, and the items that its process takes and gives (`model_host.values`)."""

import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from modelyard.bundle.code.child import CodeError
from modelyard.bundle.recipe import BadRow
from modelyard.bundle.tensors import Arrays, DType, TensorSpec
from modelyard.model_host.values import Item
from modelyard.tables import Field
from modelyard.tables.wording import count, quote, quote_all

_NUMERIC = frozenset(get_args(DType)) - {"bytes"}
_TIMES = {"date": "datetime64[D]", "datetime": "datetime64[us]"}
_EXACT = 2**53


def of_array(name: str, array: NDArray[Any], *, as_list: bool) -> Item:
    if as_list:
        return {"name": name, "values": array.tolist()}
    if array.dtype == object:
        return {"name": name, "dtype": "object", "values": array.tolist()}
    return {"name": name, "dtype": array.dtype.name, "shape": list(array.shape), "data": array.tobytes()}


def of_column(field: Field, values: list[Any], *, as_list: bool) -> Item:
    """A missing value is None, except among an array's numbers and times, where it is NaN or NaT."""
    if field.type == "image":
        values = [_file(cell, row) for row, cell in enumerate(values)]
    elif field.type == "integer":
        values = [int(one) if one is not None and abs(one) <= _EXACT and one == int(one) else one for one in values]
    if as_list:
        return {"name": field.name, "values": values}
    types = set(map(type, values))
    if field.type in ("integer", "number"):
        dtype = np.int64 if field.type == "integer" and types == {int} else np.float64
        return of_array(field.name, np.array(values, dtype), as_list=False)
    return {
        "name": field.name,
        "dtype": "bool" if types == {bool} else _TIMES.get(field.type, "object"),
        "values": values,
    }


def _file(cell: str | None, row: int) -> bytes | None:
    from modelyard.media import cells, pictures

    try:
        return None if cell is None else cells.file_of(cell)
    except pictures.Unreadable as error:
        raise BadRow(row, f"the image cannot be read. {error}") from error


def arrays_of(items: object, subject: str) -> Arrays:
    """Text, and values that only a table's column can hold, are arrays of objects."""
    arrays = {}
    try:
        for item in items if isinstance(items, list) else ():
            name = item["name"]
            if not isinstance(name, str) or not name.isprintable() or not name or name in arrays:
                raise CodeError(f"{subject} has a name that is empty, unprintable or repeated: {quote(str(name))}.")
            arrays[name] = _array(item, f"{quote(name)} in {subject}")
    except CodeError:
        raise
    except (KeyError, TypeError, ValueError, OverflowError, RecursionError) as error:
        raise CodeError(f"{subject} cannot be read as arrays: {error}.") from error
    if not arrays:
        raise CodeError(f"{subject} is empty.")
    return arrays


def _array(item: Item, subject: str) -> NDArray[Any]:
    if "data" in item:
        if item["dtype"] not in _NUMERIC:
            raise CodeError(f"{subject} has the type {quote(str(item['dtype']))}. Convert it to float64.")
        return np.frombuffer(item["data"], item["dtype"]).reshape(item["shape"] or [-1])
    array = np.array(list(item["values"]), object)
    types = set(map(type, array.flat))
    if list in types:
        raise CodeError(
            f"The lists of {subject} differ in length, so they make no array. Pad them, or give each row as JSON text."
        )
    if types in ({bool}, {int}):
        return array.astype(np.bool_ if bool in types else np.int64)
    if types & {int, float} and types <= {int, float, bool, type(None)}:
        return array.astype(np.float64)
    return array


def as_outputs(arrays: Arrays, rows: int) -> Arrays:
    """With a row of each for each row, and all that is no number as text."""
    for name, array in arrays.items():
        if len(array) != rows:
            raise CodeError(
                f"`predict` was given {count(rows, 'row')}, and returned {quote(name)} with the shape "
                f"{list(array.shape)}. The first axis of each output must be the rows."
            )
    return {name: _texts(name, array) if array.dtype == object else array for name, array in arrays.items()}


def _texts(name: str, array: NDArray[Any]) -> NDArray[np.object_]:
    def texts() -> Iterator[str]:
        for value in array.flat:
            if value is None or (isinstance(value, float) and math.isnan(value)):
                yield ""
            elif isinstance(value, bytes):
                try:
                    yield value.decode()
                except UnicodeDecodeError:
                    raise CodeError(
                        f"`predict` returned {quote(name)} as bytes that are no text. Use base64."
                    ) from None
            else:
                yield value.isoformat() if isinstance(value, date) else str(value).encode(errors="replace").decode()

    return np.fromiter(texts(), object, array.size).reshape(array.shape)


def conformed(outputs: Mapping[str, NDArray[Any]], specs: Sequence[TensorSpec]) -> Arrays:
    """In the order and with the types that callers were promised."""
    names = [spec.name for spec in specs]
    if set(outputs) != set(names):
        raise CodeError(f"`predict` returned {quote_all(list(outputs))}, but for its example {quote_all(names)}.")
    return {spec.name: _conformed(outputs[spec.name], spec) for spec in specs}


def _conformed(array: NDArray[Any], spec: TensorSpec) -> NDArray[Any]:
    if not spec.fits(array.shape):
        raise CodeError(
            f"`predict` returned the shape {list(array.shape)} for the output {spec}. "
            "If an axis varies, say so in SHAPES."
        )
    if array.dtype == spec.numpy_dtype:
        return array
    # Nothing but None, or nothing but NaN, does not show whether it stands for numbers or for text.
    if array.dtype == object and spec.numpy_dtype.kind == "f" and not any(array.flat):
        return np.full(array.shape, np.nan, spec.numpy_dtype)
    if spec.dtype == "bytes" and array.dtype.kind == "f" and np.isnan(array).all():
        return np.full(array.shape, "", object)
    if array.dtype == object or spec.dtype == "bytes":
        raise CodeError(f"`predict` returned {'text' if array.dtype == object else 'numbers'} for the output {spec}.")
    with np.errstate(all="ignore"):
        converted = array.astype(spec.numpy_dtype)
    if converted.dtype.kind != "f" and len(wrong := array[converted != array]):
        raise CodeError(
            f"`predict` returned {wrong[0]} for the output {spec}, which cannot hold it. "
            "Return floats for the example too."
        )
    return converted
