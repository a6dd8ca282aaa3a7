"""The datasets and models that a pipeline written in Python reads: this machine's, or a site's."""

import hashlib
import io
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from modelyard.bundle import Manifest
from modelyard.client import Client, ModelyardError
from modelyard.client.datasets import DatasetVersion
from modelyard.media import cells
from modelyard.tables import Column, ReadOptions, Table, TableError, read_table
from modelyard_training.graph import DatasetInfo
from modelyard_training.graph.cache.signature import digest_of
from modelyard_training.graph.findings import ModelInfo


@dataclass(frozen=True)
class Source:
    """A dataset as a run sees it. Its rows are fetched only if a node that is not cached needs them."""

    info: DatasetInfo
    digest: str
    load: Callable[[], Table]


@dataclass(frozen=True)
class LocalData:
    """A file or a frame, which is read as the site would read its upload."""

    name: str
    content: Path | pl.DataFrame
    options: dict[str, Any]

    def source(self) -> Source:
        content = self._bytes()
        filename = self.content.name if isinstance(self.content, Path) else "frame.parquet"
        try:
            table = read_table(content, ReadOptions(**self.options), filename=filename)
        except TableError as error:
            raise ModelyardError(f"{self.name}: {error}") from error
        info = DatasetInfo(id=self.name, name=self.name, version=1, rows=table.rows, columns=table.columns)
        described = [column.model_dump() for column in table.columns]
        digest = digest_of(
            [hashlib.sha256(content).hexdigest(), ReadOptions(**self.options).model_dump_json(), described]
        )
        return Source(info, digest, lambda: table)

    def _bytes(self) -> bytes:
        if isinstance(self.content, pl.DataFrame):
            self.content.write_parquet(buffer := io.BytesIO())
            return buffer.getvalue()
        if self.content.is_dir():
            raise ModelyardError(
                f"{self.content} is a folder. Upload it with `client.datasets.upload`, and give its name."
            )
        try:
            return self.content.read_bytes()
        except OSError as error:
            raise ModelyardError(f"{self.content} cannot be read: {error.strerror}.") from error


class Site:
    """Connects when it is first needed, so that a pipeline of local files needs no login."""

    def __init__(self, client: Client | None, project: str | None) -> None:
        self._given, self._project = client, project

    @cached_property
    def client(self) -> Client:
        return self._given or Client(project=self._project)

    def dataset(self, name: str, version: int | None) -> DatasetVersion:
        try:
            return self.client.datasets.get(name, version)
        except ModelyardError as error:
            if Path(name).suffix and Path(name).is_file():
                raise ModelyardError(f"{error} To read the file of that name, give Path({name!r}).") from error
            raise

    def source(self, name: str, number: int | None) -> Source:
        version = self.dataset(name, number)
        described = self.client.api.get(version.path)["columns"]
        columns = [Column.model_validate(column) for column in described]
        if version.kind != "table":
            columns = cells.columns_of(columns)
            cells.offer(version.images)

        def load() -> Table:
            if version.kind != "table":
                return cells.table_of(version.images(), version.warnings)
            return Table(version.to_polars(), columns, version.warnings)

        info = DatasetInfo(
            id=name, name=version.name, version=version.number, rows=version.rows, columns=columns, kind=version.kind
        )
        return Source(info, digest_of([version.digest or version.path, described, version.warnings]), load)

    def model(self, name: str, number: int | None, alias: str | None) -> ModelInfo:
        model = self.client.models.get(name)
        if number is None and alias and alias not in model.aliases:
            raise ModelyardError(f'No version of "{model.name}" has the alias "{alias}".')
        number = number or (model.aliases[alias] if alias else model.latest.number)
        version = next((one for one in self.client.models.versions(model.id) if one.number == number), None)
        if version is None:
            raise ModelyardError(f'"{model.name}" has no version {number}; its latest is {model.latest.number}.')
        return ModelInfo(
            id=model.id,
            name=model.name,
            version=number,
            manifest=Manifest.model_validate(version.manifest),
            metrics=version.metrics,
        )
