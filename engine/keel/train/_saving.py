"""A pytree in one file. It holds arrays and plain values by their paths, and never code, so loading needs a model."""

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from keel._core import dtypes
from keel._core.array import Array, HostArray
from keel._core.files import PathLike, write_atomically
from keel._core.paths import leaf_paths
from keel._core.places import place_like
from keel._core.pytree import tree_flatten
from keel._core.tensors import Tensors, pieces
from keel._core.types import ArrayType, ShapeDtypeStruct

T = TypeVar("T")

FORMAT, VERSION = "keel.checkpoint", 1
_PLAIN = (bool, int, float, str)
_ARRAYS = (Array, np.ndarray, np.generic)
# The checksum covers the whole file as it is with these characters in the checksum's own place.
_UNSIGNED = "0" * 64
_HEADER_STARTS_AT = 8


class CheckpointError(ValueError):
    """A saved file is damaged, is from a newer keel, or does not fit what it is loaded into."""


class DamagedError(CheckpointError):
    pass


class AnyArrays:
    """In what a file is read like, it stands for a dict of real arrays by name: whichever the file has, or none."""


class Saved(NamedTuple):
    tree: Any
    extra: Any


def _names(tree: Any) -> list[str]:
    names = [path or "value" for path in leaf_paths(tree)]
    if len(set(names)) != len(names):
        raise ValueError("Two leaves of this pytree have one path, so they cannot be told apart in a file.")
    return names


def _described(leaf: Any) -> str:
    if isinstance(leaf, (*_ARRAYS, ShapeDtypeStruct)):
        return str(ArrayType(leaf.shape, leaf.dtype))
    return type(leaf).__name__


def _field(digest: str) -> bytes:
    return f'"sha256":"{digest}"'.encode()


def save(path: PathLike, tree: Any, extra: Any = None) -> None:
    """Write a pytree of arrays, numbers and strings, atomically. `extra` is anything that JSON can hold."""
    leaves = dict(zip(_names(tree), tree_flatten(tree)[0], strict=True))
    for name, leaf in leaves.items():
        if not isinstance(leaf, _ARRAYS + _PLAIN) or (
            isinstance(leaf, _ARRAYS) and leaf.dtype.name not in dtypes.NAMES
        ):
            raise TypeError(
                f"Cannot save {name}, which is a {type(leaf).__name__} and not a numeric array or a number."
            )
    contents = {
        "types": {name: _described(leaf) for name, leaf in leaves.items()},
        "values": {name: leaf for name, leaf in leaves.items() if not isinstance(leaf, _ARRAYS)},
        "extra": extra,
    }
    metadata = {"format": FORMAT, "version": str(VERSION), "sha256": _UNSIGNED, "contents": json.dumps(contents)}
    arrays = {name: np.asarray(leaf) for name, leaf in leaves.items() if isinstance(leaf, _ARRAYS)}
    header, views = pieces(arrays, metadata)
    digest = hashlib.sha256(header)
    for view in views:
        digest.update(view)
    write_atomically(path, header.replace(_field(_UNSIGNED), _field(digest.hexdigest()), 1), *views)


def _open(path: PathLike) -> tuple[dict[str, Any], Tensors]:
    stored = Path(path).read_bytes()
    try:
        length = int.from_bytes(stored[:_HEADER_STARTS_AT], "little")
        metadata = json.loads(stored[_HEADER_STARTS_AT : _HEADER_STARTS_AT + length])["__metadata__"]
        kind, version, digest = metadata["format"], int(metadata["version"]), metadata["sha256"]
    except (ValueError, TypeError, KeyError, RecursionError):
        raise DamagedError(f"{path} is truncated, altered or not a keel checkpoint.") from None
    intact = hashlib.sha256(stored.replace(_field(digest), _field(_UNSIGNED), 1)).hexdigest() == digest
    if not intact or kind != FORMAT:
        raise DamagedError(f"{path} does not match its checksum: it is truncated or altered.")
    if version > VERSION:
        raise CheckpointError(
            f"{path} has format version {version}, newer than this keel's {VERSION}. Upgrade to load it."
        )
    try:
        contents = json.loads(metadata["contents"])
        contents = {"types": dict(contents["types"]), "values": dict(contents["values"]), "extra": contents["extra"]}
        return contents, Tensors(stored)
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise DamagedError(f"{path} is not a valid keel checkpoint: {error}.") from error


def _differences(stored: dict[str, str], wanted: dict[str, str]) -> str:
    found = [
        f"{name} is {stored.get(name, 'absent')} there and {wanted.get(name, 'absent')} here"
        for name in wanted | stored
        if stored.get(name) != wanted.get(name)
    ]
    return "; ".join(found[:3]) + (f"; and {len(found) - 3} more" if len(found) > 3 else "")


def read(path: PathLike, like: Any) -> Saved:
    contents, tensors = _open(path)
    (leaves, tree), names = tree_flatten(like), _names(like)
    loose = tuple(f"{name}['" for name, leaf in zip(names, leaves, strict=True) if isinstance(leaf, AnyArrays))
    stored = {name: type for name, type in contents["types"].items() if not name.startswith(loose)}
    wanted = {n: _described(leaf) for n, leaf in zip(names, leaves, strict=True) if not isinstance(leaf, AnyArrays)}
    if differences := _differences(stored, wanted):
        raise CheckpointError(
            f"{path} was saved from something else: {differences}. Build the same model and optimiser to load it."
        )

    def restored(name: str, leaf: Any) -> Any:
        found: Any
        if isinstance(leaf, AnyArrays):
            keys = [each[len(name) + 2 : -2] for each in contents["types"] if each.startswith(f"{name}['")]
            found = {key: tensors.as_stored(f"{name}['{key}']") for key in keys}
            found = None if any(array is None for array in found.values()) else found
        elif not isinstance(leaf, (*_ARRAYS, ShapeDtypeStruct)):
            found = contents["values"].get(name)
            # JSON has no subclasses, so a member of an enumeration comes back as its plain value.
            found = found if isinstance(found, _PLAIN) and isinstance(leaf, found.__class__) else None
        else:
            type = ArrayType(leaf.shape, leaf.dtype, getattr(leaf, "weak_type", False))
            found = tensors.get(name, type)
            if found is not None and not isinstance(leaf, np.ndarray):
                found = found[()] if isinstance(leaf, np.generic) else place_like(HostArray(found, type), leaf)
        if found is None:
            raise DamagedError(f"{path} is not a valid keel checkpoint: it lacks {name}.")
        return found

    return Saved(tree.unflatten(map(restored, names, leaves)), contents["extra"])


def load(path: PathLike, like: T) -> T:
    """`like` with the leaves that `save` wrote. Its own must have their shapes and dtypes; `eval_shape` can make it."""
    loaded: T = read(path, like).tree
    return loaded
