"""Datasets: uploading files, folders and frames, and loading versions."""

import builtins
import os
import tempfile
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import PrivateAttr

from modelyard.client import uploads, waiting
from modelyard.client.api import Api, Json, segment
from modelyard.client.dataset_kinds import loader_of
from modelyard.client.errors import ModelyardError
from modelyard.client.payloads import Payload, may_hold_images, payload_of
from modelyard.client.resource import Listing, Resource, Result
from modelyard.client.status_line import StatusLine

if TYPE_CHECKING:
    import polars as pl

    from keel import data
    from modelyard.media import ImageSet

Format = Literal["original", "csv", "parquet", "xlsx"]
# Takes a few words on the current step, and the share of it that is done, if that is known.
Progress = Callable[[str, float | None], None]

_ENDED = ("succeeded", "failed", "cancelled")


class Column(Result):
    name: str
    type: str
    missing: int
    distinct: int


class DatasetVersion(Result):
    dataset_id: str
    name: str
    kind: str
    number: int
    digest: str
    filename: str
    size: int
    source: str
    has_original: bool
    rows: int
    columns: list[Column]
    warnings: list[str]
    ambiguities: list[Json]
    summary: Json
    author: str
    created_at: datetime

    _api: Api = PrivateAttr()

    @property
    def path(self) -> str:
        """Its path in the API."""
        return f"/datasets/{self.dataset_id}/versions/{self.number}"

    def to_polars(self, columns: Sequence[str] | None = None) -> "pl.DataFrame":
        """The table, with the types that the site gave it. For images, their index."""
        import polars as pl

        names = [column.name for column in self.columns]
        if unknown := [name for name in columns or () if name not in names]:
            raise ModelyardError(f'"{self.name}" has no column "{unknown[0]}". It has: {", ".join(names[:20])}.')
        with tempfile.TemporaryDirectory(prefix="modelyard-") as folder:
            path = self.download(Path(folder) / "table.parquet", "parquet")
            positions = None if columns is None else [names.index(name) for name in columns]
            return pl.read_parquet(path, columns=positions, glob=False, memory_map=False)

    def to_numpy(self, *arguments: Any, **options: Any) -> Any:
        """For a table: `to_numpy(columns=None, target=None, dtype="float64")` gives `x`, or `(x, y)`."""
        return loader_of(self._api, self).to_numpy(*arguments, **options)

    def to_keel(self, *arguments: Any, **options: Any) -> "data.Dataset":
        """What `to_numpy` gives, in float32, as a `keel.data` pipeline of single rows."""
        return loader_of(self._api, self).to_keel(*arguments, **options)

    def images(self, split: str | None = None, labelled: bool | None = None) -> "ImageSet":
        """A version of images or arrays, with its classes and its index, fetched into this machine's cache."""
        from modelyard.client.images import ImageLoader

        return ImageLoader(self._api, self).images(split, labelled)

    def head(self, rows: int = 20) -> list[Json]:
        return list(self._api.get(f"/datasets/{self.dataset_id}/rows", version=self.number, limit=rows)["items"])

    def profile(self) -> Json:
        return self._api.get(f"{self.path}/{'profile' if self.kind == 'table' else 'image-profile'}")

    def uses(self) -> list[Json]:
        """The models and the runs that were made from it."""
        return list(self._api.items(f"{self.path}/uses"))

    def download(self, path: str | os.PathLike[str], format: Format | None = None) -> Path:
        """By default the original, or for a table that has none, Parquet."""
        if format is None:
            return loader_of(self._api, self).download(Path(path))
        return self._api.download(f"{self.path}/download", Path(path), format=format)


class Datasets(Resource):
    def get(self, name_or_id: str, version: int | str | None = None) -> DatasetVersion:
        """`version` is a number, or the start of a digest. By default it is the latest."""
        dataset = self._find(name_or_id)
        if version is None:
            return self._version(dataset, dataset["latest"])
        inner = f"versions/{version}" if isinstance(version, int) else f"digests/{segment(version)}"
        return self._version(dataset, self._api.get(f"/datasets/{dataset['id']}/{inner}"))

    def versions(self, name_or_id: str) -> builtins.list[Json]:
        """Each one's `number`, `digest`, `rows`, `filename` and `created_at`, the newest first."""
        return list(self._api.get(f"/datasets/{self._find(name_or_id)['id']}")["versions"])

    def list(self, *, kind: str | None = None) -> Listing[DatasetVersion]:
        """The latest version of each dataset."""
        return Listing(
            self._version(each, each["latest"]) for each in self._api.items(f"{self._home}/datasets", kind=kind)
        )

    def sample(self, name: str) -> DatasetVersion:
        """Adds one of the site's samples, such as "iris", "wine" or "digits", unless the project has it already."""
        dataset = self._api.post(f"{self._home}/datasets/sample", sample=name)
        return self._version(dataset, dataset["latest"])

    def upload(
        self,
        source: "str | os.PathLike[str] | pl.DataFrame",
        name: str | None = None,
        *,
        kind: str = "",
        if_changed: bool = False,
        progress: Progress | None = None,
        **options: Any,
    ) -> DatasetVersion:
        """Adds a file, a folder or a Polars frame as a dataset, or as the next version of the one with that name.

        `options` override what is detected; a table's are those of `modelyard.tables.ReadOptions`. Images take
        `labels`, a file of labels that lies elsewhere, and `label_column`.
        """
        task = self.begin_import(source, name, kind=kind, if_changed=if_changed, progress=progress, **options)
        return self.wait(task, progress=progress)

    def begin_import(
        self,
        source: "str | os.PathLike[str] | pl.DataFrame",
        name: str | None = None,
        *,
        kind: str = "",
        if_changed: bool = False,
        progress: Progress | None = None,
        **options: Any,
    ) -> str:
        """Like `upload`, but returns once the bytes have arrived, with the id to `wait` for."""
        with tempfile.TemporaryDirectory(prefix="modelyard-") as folder, StatusLine() as line:
            report = progress or line.progress
            payload = self._payload(_as_path(source, name, Path(folder)), name, options.pop("labels", None), report)
            upload = uploads.send(self._api, self._home, payload, lambda sent: report("Uploading", sent / payload.size))
        path, body = f"/uploads/{upload['id']}", {"name": name, "kind": kind, "if_changed": if_changed}
        try:
            return str(uploads.patiently(lambda: self._api.post(f"{path}/import", options=options, **body))["id"])
        except ModelyardError as error:
            # It was small enough to be read at once, so it is not worth keeping for another try.
            if error.status == 422 and payload.size <= upload["chunk_size"]:
                self._api.delete(path)
            raise

    def reread(
        self, name_or_id: str, version: int | str | None = None, *, progress: Progress | None = None, **options: Any
    ) -> DatasetVersion:
        """Reads a version's original again with these options, into a new version."""
        task = self._api.post(f"{self.get(name_or_id, version).path}/reread", options=options)
        return self.wait(task["id"], progress=progress)

    def wait(self, import_id: str, *, progress: Progress | None = None) -> DatasetVersion:
        """The version that an import makes, once it has."""
        with StatusLine() as line:
            for task in waiting.poll(self._api, f"/imports/{segment(import_id)}", lambda task: task["state"] in _ENDED):
                if task["state"] not in _ENDED:
                    (progress or line.progress)(task["step"] or task["reason"] or "Starting", task["share"])
        if task["state"] != "succeeded":
            raise ModelyardError(task["reason"] or f"The import {task['state']}.")
        if task["dataset_id"] is None:
            raise ModelyardError(f'The version that this import added to "{task["name"]}" has been deleted.')
        dataset = self._api.get(f"/datasets/{task['dataset_id']}")
        return self._version(dataset, self._api.get(f"/datasets/{dataset['id']}/versions/{task['version']}"))

    def delete(self, name_or_id: str, version: int | None = None) -> None:
        """Deletes one version, or the dataset with all of them. Refused while a run or a model depends on it."""
        path = f"/datasets/{self._find(name_or_id)['id']}"
        self._api.delete(path if version is None else f"{path}/versions/{int(version)}")

    def _payload(
        self, path: Path, name: str | None, labels: str | os.PathLike[str] | None, report: Progress
    ) -> Payload:
        if not may_hold_images(path):
            if labels:
                raise ModelyardError(f"A file of labels goes with images or arrays, and {path} is neither.")
            return payload_of(path)
        from modelyard.client import image_uploads

        def stored() -> builtins.list[str]:
            wanted = name or image_uploads.default_name(path)
            for dataset in self._api.get(f"{self._home}/datasets", name=wanted, kind="images")["items"]:
                return list(self._api.get(f"{self._version(dataset, dataset['latest']).path}/digests")["digests"])
            return []

        return image_uploads.payload_of(path, Path(labels) if labels else None, stored, report)

    def _find(self, name_or_id: str) -> Json:
        return self._api.find(f"{self._home}/datasets", "dataset", name_or_id)

    def _version(self, dataset: Json, version: Json) -> DatasetVersion:
        identity = {"dataset_id": dataset["id"], "name": dataset["name"], "kind": dataset["kind"]}
        result = DatasetVersion.model_validate(version | identity)
        result._api = self._api
        return result


def _as_path(source: "str | os.PathLike[str] | pl.DataFrame", name: str | None, folder: Path) -> Path:
    if isinstance(source, str | os.PathLike):
        return Path(source)
    if not hasattr(source, "write_parquet"):
        raise ModelyardError(f"A {type(source).__name__} cannot be uploaded. Give a path or a Polars DataFrame.")
    if not name:
        raise ModelyardError("A frame has no name of its own. Give the dataset's.")
    source.write_parquet(folder / "frame.parquet")
    return folder / "frame.parquet"
