"""Between the objects that a user's code takes and gives, and the named items of a message.

An item is a list (`values`), an array of objects (`dtype` and `values`), or an array of numbers (`dtype`, `shape` and
`data`). Arrays and frames are known by what they can do, so no library is imported that the user's code has not.
"""

import importlib
import sys
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any

Item = dict[str, Any]


class Unfit(Exception):
    """The message says what the value is, as in "a tuple"."""


def build(form: str, items: list[Item]) -> object:
    """What `predict` is given."""
    columns = {item["name"]: _built(item) for item in items}
    if form == "single":
        return next(iter(columns.values()))
    if form == "rows":
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    if form == "pandas":
        return importlib.import_module(form).DataFrame(columns)
    if form == "polars":
        return importlib.import_module(form).DataFrame(columns, strict=False)
    return columns


def _built(item: Item) -> Any:
    if "dtype" not in item:
        return item["values"]
    import numpy as np

    if "values" in item:
        return np.array(item["values"], item["dtype"])
    # A copy, since some libraries write to their input, and others warn of one that they cannot write to.
    return np.frombuffer(item["data"], item["dtype"]).reshape(item["shape"]).copy()


def take_apart(value: Any, lone_name: str) -> tuple[str, list[Item]]:
    """The form of an example or of a result, and its items."""
    for library in ("pandas", "polars"):
        if issubclass(type(value), getattr(sys.modules.get(library), "DataFrame", ())):
            lists = library == "polars"
            return library, [_item(name, value[name].to_list() if lists else value[name]) for name in value.columns]
    if isinstance(value, Mapping):
        return "dict", [_item(name, part) for name, part in value.items()]
    if isinstance(value, list) and value and all(isinstance(row, Mapping) for row in value):
        names = dict.fromkeys(name for row in value for name in row)
        return "rows", [_item(name, [row.get(name) for row in value]) for name in names]
    if isinstance(value, tuple):
        raise Unfit("a tuple, whose parts have no names")
    return "single", [_item(lone_name, value, named=False)]


def _item(name: object, value: Any, *, named: bool = True) -> Item:
    try:
        return {"name": str(name), **_content(value)}
    except Unfit as error:
        raise Unfit(f'{error} as "{name}"' if named else str(error)) from None


def _content(value: Any) -> Item:
    if isinstance(value, list | tuple):
        if value and all(getattr(row, "ndim", 0) for row in value) and len({tuple(row.shape) for row in value}) == 1:
            return _content(importlib.import_module("numpy").stack([_array(row) for row in value]))
        return {"values": plain(value)}
    if (array := _array(value)) is None or not array.ndim:
        raise Unfit("None" if value is None else f"a single {type(value).__name__}")
    if array.dtype.kind == "V" and not array.dtype.names:  # Such as bfloat16.
        array = array.astype("float32")
    if array.dtype.kind in "biuf":
        array = array.astype(array.dtype.newbyteorder("="), copy=False)
        return {"dtype": array.dtype.name, "shape": list(array.shape), "data": array.tobytes()}
    return {"dtype": "object", "values": plain(array)}


def _array(value: Any) -> Any:
    if hasattr(value, "detach"):  # PyTorch's or Paddle's, which may be on a GPU and have a gradient.
        value = value.detach().cpu()
        value = (value.float() if "bfloat16" in str(value.dtype) else value).numpy()
    elif hasattr(value, "toarray"):
        value = value.toarray()
    elif hasattr(value, "__cuda_array_interface__") and hasattr(value, "get"):
        value = value.get()
    return importlib.import_module("numpy").asarray(value) if hasattr(value, "__array__") else None


def plain(value: Any) -> Any:
    """As lists of Python's own values."""
    if value is None or type(value) in (float, int, str, bool, bytes):
        return value
    if isinstance(value, list | tuple):
        return [plain(part) for part in value]
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, date | str):
        return value
    if isinstance(value, Decimal):
        return float(value)
    if (array := _array(value)) is None or array.dtype.kind in "cmV" or (array.shape == () and array.dtype == object):
        raise Unfit(f"a value of the type {type(value).__name__}")
    if array.dtype.kind == "M" and array.dtype.name != "datetime64[D]":
        array = array.astype("datetime64[us]")
    return plain(array.tolist())
