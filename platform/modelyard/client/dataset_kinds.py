"""Loading a version into arrays, for each kind of dataset."""

import pkgutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from modelyard.client.api import Api
from modelyard.client.errors import ModelyardError

if TYPE_CHECKING:
    import numpy as np
    import polars as pl

    from keel import data
    from modelyard.client.datasets import DatasetVersion

# Each is built as `Loader(api, version)`.
LOADERS = {
    "table": "modelyard.client.dataset_kinds.TableLoader",
    "images": "modelyard.client.images.ImageLoader",
    "arrays": "modelyard.client.images.ImageLoader",
}


class Loader(Protocol):
    def to_numpy(self, *arguments: Any, **options: Any) -> Any: ...

    def to_keel(self, *arguments: Any, **options: Any) -> "data.Dataset": ...

    def download(self, path: Path) -> Path:
        """What `download` gives when it is told no format."""


def loader_of(api: Api, version: "DatasetVersion") -> Loader:
    if version.kind not in LOADERS:
        raise ModelyardError(f'"{version.name}" holds {version.kind}, which this client cannot load. Upgrade it.')
    loader: Loader = pkgutil.resolve_name(LOADERS[version.kind])(api, version)
    return loader


class TableLoader:
    def __init__(self, api: Api, version: "DatasetVersion") -> None:
        self._version = version

    def to_numpy(self, columns: Sequence[str] | None = None, target: str | None = None, dtype: Any = "float64") -> Any:
        """A matrix of `columns`, by default all but the target and the ids; with a target, that matrix and a vector."""
        import polars as pl

        if columns is None:
            columns = [each.name for each in self._version.columns if each.name != target and each.type != "id"]
        wanted = list(dict.fromkeys([*columns, *([] if target is None else [target])]))
        frame = self._version.to_polars(wanted)
        if words := [name for name in columns if not _is_numeric(frame[name])]:
            raise ModelyardError(
                f"These columns are not numbers: {', '.join(words)}. Choose others with `columns`, or encode them "
                "yourself from `to_polars()`."
            )
        x = frame[list(columns)].cast(pl.Float64).to_numpy(order="c", writable=True).astype(dtype, copy=False)
        return x if target is None else (x, self._target(frame[target], dtype))

    def to_keel(
        self, columns: Sequence[str] | None = None, target: str | None = None, dtype: Any = "float32"
    ) -> "data.Dataset":
        from keel import data

        return data.from_arrays(self.to_numpy(columns, target, dtype))

    def download(self, path: Path) -> Path:
        return self._version.download(path, "original" if self._version.has_original else "parquet")

    def _target(self, values: "pl.Series", dtype: Any) -> "np.ndarray[Any, Any]":
        """Numbers stay numbers. Anything else becomes its index among the column's sorted values."""
        if missing := values.null_count():
            raise ModelyardError(
                f'The target "{values.name}" is missing in {missing:,} of its rows. Drop them, from `to_polars()`.'
            )
        if values.dtype.is_float():
            return values.to_numpy(writable=True).astype(dtype, copy=False)
        if _is_numeric(values):
            return values.to_numpy().astype("int64")
        return (values.cast(str).rank("dense") - 1).to_numpy().astype("int64")


def _is_numeric(values: "pl.Series") -> bool:
    return values.dtype.is_numeric() or values.dtype.to_python() is bool
