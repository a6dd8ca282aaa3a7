"""Any value on a wire as a tree of JSON, whose columns, arrays and files are blobs of their own. Nothing is pickled.

A JSON list in the tree is `[tag, …]`, and a scalar is itself. Equal values give equal trees, so a tree's digest stands
for the content of its value.
"""

import dataclasses
import io
import json
import pkgutil
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import polars as pl
from pydantic import BaseModel

from modelyard_training.graph.cache.store import Lost

_SCALARS = frozenset([type(None), bool, int, float, str])
_COLLECTIONS: dict[str, type] = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}
_MOMENTS: dict[str, Any] = {"date": date, "datetime": datetime}
_OUR_PACKAGES = ("modelyard", "modelyard_training")


class Unstorable(Exception):
    """The value holds something that has no stored form."""


class Sink(Protocol):
    """Where a value's blobs go, such as a `Store`. Each is known by its digest."""

    def put(self, content: bytes | memoryview, /) -> str: ...

    def put_file(self, path: Path, /) -> str: ...

    def touch(self, digest: str, /) -> bool: ...


class Source(Protocol):
    """Where they come from. It raises `Lost` for one that it lacks."""

    def get(self, digest: str, /) -> bytes: ...

    def get_file(self, digest: str, destination: Path, /) -> None: ...


@dataclass
class Packed:
    """A value's digest, all the blobs that it needs, and its columns in memory with their digests, by name."""

    digest: str = ""
    blobs: set[str] = field(default_factory=set)
    columns: dict[str, list[tuple[pl.Series, str]]] = field(default_factory=dict)


def pack(value: object, store: Sink, outputs: Path, relatives: Iterable[Packed] = ()) -> Packed:
    """A column that one of `relatives` has too is not even serialised again."""
    packer = _Packer(store, outputs, list(relatives))
    packer.packed.digest = packer.blob(json.dumps(packer.tree(value, ""), separators=(",", ":")).encode())
    return packer.packed


def unpack(digest: str, store: Source, outputs: Path, relatives: Iterable[Packed] = ()) -> tuple[Any, Packed]:
    """A column that one of `relatives` has too is shared with it. Files that `outputs` lacks are put there."""
    unpacker = _Unpacker(store, outputs, relatives, Packed(digest))
    try:
        return unpacker.value(json.loads(store.get(digest)), ""), unpacker.packed
    except (ValueError, TypeError, LookupError, ImportError, AttributeError, pl.exceptions.PolarsError) as error:
        raise Lost(str(error)) from error


def inside(outputs: Path, name: str) -> Path:
    if not (path := outputs / name).resolve().is_relative_to(outputs.resolve()):
        raise Lost(f"{name!r} lies outside the run's folder")
    return path


class _Packer:
    def __init__(self, store: Sink, outputs: Path, relatives: list[Packed]) -> None:
        self.packed = Packed()
        self._store, self._outputs, self._relatives = store, outputs, [*relatives, self.packed]

    def blob(self, content: bytes | memoryview) -> str:
        self.packed.blobs.add(digest := self._store.put(content))
        return digest

    def tree(self, value: Any, name: str) -> Any:
        """`name` is the nearest key above the value, by which a column is known."""
        kind = type(value)
        if kind in _SCALARS:
            return value
        if kind in _COLLECTIONS.values():
            items = [item if type(item) in _SCALARS else self.tree(item, name) for item in value]
            return [kind.__name__, items if kind in (list, tuple) else sorted(items, key=json.dumps)]
        if kind is dict:
            return ["dict", [[self.tree(key, ""), self.tree(item, str(key))] for key, item in value.items()]]
        if kind is pl.DataFrame:
            return ["frame", [[column.name, self._column(column, column.name)] for column in value.get_columns()]]
        if kind is pl.Series:
            return ["series", value.name, self._column(value, name)]
        if isinstance(value, np.ndarray | np.generic) and value.dtype.kind not in "OV":
            np.save(content := io.BytesIO(), value, allow_pickle=False)
            return ["array" if isinstance(value, np.ndarray) else "scalar", self.blob(content.getbuffer())]
        if isinstance(value, Path) and value.is_file():
            self.packed.blobs.add(digest := self._store.put_file(value))
            ours = value.is_relative_to(self._outputs)
            return ["file", str(value.relative_to(self._outputs)) if ours else f".{digest}{value.suffix}", digest]
        if kind in _MOMENTS.values():
            return [kind.__name__, value.isoformat()]
        if kind is bytes:
            return ["bytes", self.blob(value)]
        if (fields := _fields_of(kind)) is None:
            raise Unstorable(f"a {kind.__qualname__} has no stored form")
        return ["object", _name_of(kind), {key: self.tree(getattr(value, key), key) for key in fields}]

    def _column(self, values: pl.Series, name: str) -> str:
        values = values.alias("")
        known = (pair for relative in self._relatives for pair in relative.columns.get(name, []))
        digest = next((digest for other, digest in known if _identical(values, other)), None)
        if digest is None or not self._store.touch(digest):
            if values.dtype == pl.Object:
                raise Unstorable("a column of Python objects has no stored form")
            # The oldest layout holds each text in place. The newest would bring along rows that were filtered out.
            frame, content = values.rechunk().to_frame(), io.BytesIO()
            frame.write_ipc(content, compression="lz4", compat_level=pl.CompatLevel.oldest())
            digest = self._store.put(content.getbuffer())
        self.packed.blobs.add(digest)
        self.packed.columns.setdefault(name, []).append((values, digest))
        return digest


class _Unpacker:
    def __init__(self, store: Source, outputs: Path, relatives: Iterable[Packed], packed: Packed) -> None:
        self.packed, self._store, self._outputs = packed, store, outputs
        pairs = (pair for relative in relatives for named in relative.columns.values() for pair in named)
        self._loaded = {digest: values for values, digest in pairs}

    def value(self, tree: Any, name: str) -> Any:
        match tree:
            case [tag, items] if tag in _COLLECTIONS:
                return _COLLECTIONS[tag](self.value(item, name) if type(item) is list else item for item in items)
            case ["dict", pairs]:
                return {self.value(key, ""): self.value(item, str(key)) for key, item in pairs}
            case ["frame", columns]:
                return pl.DataFrame({key: self._column(digest, key) for key, digest in columns})
            case ["series", own_name, digest]:
                return self._column(digest, name).alias(own_name)
            case ["array" | "scalar" as tag, digest]:
                array = np.load(io.BytesIO(self._store.get(digest)), allow_pickle=False)
                return array if tag == "array" else array[()]
            case ["file", file_name, digest]:
                if not (path := inside(self._outputs, file_name)).exists():
                    self._store.get_file(digest, path)
                return path
            case [tag, text] if tag in _MOMENTS:
                return _MOMENTS[tag].fromisoformat(text)
            case ["bytes", digest]:
                return self._store.get(digest)
            case ["object", class_name, fields]:
                return _class_called(class_name)(**{key: self.value(item, key) for key, item in fields.items()})
            case list() | dict():
                raise ValueError("the tree has an unknown tag")
        return tree

    def _column(self, digest: str, name: str) -> pl.Series:
        if digest not in self._loaded:
            self._loaded[digest] = pl.read_ipc(self._store.get(digest)).to_series().rechunk()
        self.packed.columns.setdefault(name, []).append((self._loaded[digest], digest))
        return self._loaded[digest]


def _identical(one: pl.Series, other: pl.Series) -> bool:
    if one.dtype != other.dtype or len(one) != len(other) or one.dtype == pl.Object or not one.equals(other):
        return False
    # To Polars, zero equals minus zero.
    return not one.dtype.is_float() or np.array_equal(np.signbit(one.to_numpy()), np.signbit(other.to_numpy()))


def _fields_of(kind: Any) -> list[str] | None:
    """None unless it is one of Modelyard's plain records, which are all that a stored tree may ask to have built."""
    if not isinstance(kind, type) or kind.__module__.partition(".")[0] not in _OUR_PACKAGES or "<" in kind.__qualname__:
        return None
    if issubclass(kind, BaseModel):
        return list(kind.model_fields)
    if dataclasses.is_dataclass(kind) and kind.__dataclass_params__.frozen:  # type: ignore[attr-defined]
        return [one.name for one in dataclasses.fields(kind) if one.init]
    return list(kind._fields) if issubclass(kind, tuple) and hasattr(kind, "_fields") else None


def _name_of(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def _class_called(name: str) -> Any:
    if name.partition(".")[0] not in _OUR_PACKAGES or _fields_of(kind := pkgutil.resolve_name(name)) is None:
        raise ValueError(f"{name} is not a record of Modelyard's")
    return kind
