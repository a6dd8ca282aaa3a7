"""Scoring whole files through an endpoint."""

import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image

from modelyard import tables
from modelyard.bundle import Manifest, columnar, matching
from modelyard.bundle.signature import signature_of
from modelyard.client.api import Api, Json
from modelyard.client.calls import PATIENCE, Calls, counted_on
from modelyard.client.errors import ModelyardError
from modelyard.media import names, pictures
from modelyard.tables.wording import quote, quote_all

_REQUEST_BYTES = 1_000_000
_BYTES_PER_NUMBER = 25
_IMAGES_AT_ONCE = 16


class FileScorer:
    """A file is read here, whole, so that an error names its row in the file and not in one request."""

    def __init__(self, api: Api, endpoint_id: str, patience: float = PATIENCE) -> None:
        self._calls = Calls(api, endpoint_id, patience)
        self._manifest = Manifest.model_validate(self._calls.manifest)
        self._request_bytes = min(_REQUEST_BYTES, self._calls.most_bytes)

    @property
    def takes_an_image(self) -> bool:
        return [field.type for field in self._manifest.inputs] == ["image"]

    def table(
        self, content: bytes, options: tables.ReadOptions, inputs: Mapping[str, Sequence[str]], warnings: list[str]
    ) -> pl.DataFrame:
        """`inputs` chooses columns as for a batch prediction. Raises TableError."""
        manifest = self._manifest
        if manifest.tensors:
            table = tables.read_table(content, options)
            warnings += table.warnings
            return self._of_tensors(table.frame, matching.match(manifest, table.columns, inputs))
        renamed = self._renamed(inputs)
        fields = [field.model_copy(update={"name": renamed[field.name]}) for field in manifest.inputs]
        layout = None if inputs else manifest.layout
        frame = tables.read_inputs(content, fields, layout, options=options, warnings=warnings)
        frame.columns = list(renamed)
        rows = (row for part in frame.iter_slices() for row in tables.to_rows(part))
        return self._framed(self._calls.predict(rows, self._request_bytes))

    def frame(self, frame: pl.DataFrame) -> pl.DataFrame:
        """It is read as `Bundle.predict` reads it. Raises TableError."""
        manifest = self._manifest
        if manifest.tensors:
            frame.write_parquet(content := io.BytesIO())
            return self.table(content.getvalue(), tables.ReadOptions(), {}, [])
        typed = pl.DataFrame(tables.input_columns(frame, manifest.inputs))
        rows = (row for part in typed.iter_slices() for row in tables.to_rows(part))
        return self._framed(self._calls.predict(rows, self._request_bytes))

    def images(self, files: Sequence[Path]) -> pl.DataFrame:
        """A row for each file, which the first column names."""
        name, predictions = self._manifest.inputs[0].name, list[Json]()
        for start in range(0, len(files), _IMAGES_AT_ONCE):
            part = files[start : start + _IMAGES_AT_ONCE]
            try:
                predictions += self._calls.predict(({name: file} for file in part), self._request_bytes)
            except ModelyardError as error:
                if row := re.match(r"Row (\d+): (.*)", str(error), re.DOTALL):
                    raise ModelyardError(f"{part[int(row[1]) - 1]}: {row[2]}", error.status) from None
                raise
        # A file's name need not be Unicode.
        shown = pl.Series("file", [str(file).encode(errors="replace").decode() for file in files])
        return self._framed(predictions).insert_column(0, shown)

    def _renamed(self, inputs: Mapping[str, Sequence[str]]) -> dict[str, str]:
        """The file's column for each input."""
        renamed = {field.name: field.name for field in self._manifest.inputs}
        for name, columns in inputs.items():
            if name not in renamed:
                raise ModelyardError(f"The model has no input {quote(name)}. It has {quote_all(list(renamed))}.")
            if len(columns) != 1:
                raise ModelyardError(f"The input {quote(name)} takes one column, and not {len(columns):,}.")
            renamed[name] = columns[0]
        if len(set(renamed.values())) < len(renamed):
            raise ModelyardError("Two of the model's inputs would read the same column.")
        return renamed

    def _framed(self, predictions: list[Json]) -> pl.DataFrame:
        if not predictions:
            return pl.DataFrame({name: [] for name in self._manifest.output_names()})
        # While an endpoint is being updated, the version that answers may have other classes than the manifest's.
        first = {name: value for name, value in predictions[0].items() if value is not None}
        if self._manifest.code:
            return self._of_outputs(predictions)
        columns = {name: [item[name] for item in predictions] for name in first if name != "probabilities"}
        for label in first.get("probabilities", {}):
            columns[f"probability_{label}"] = [item["probabilities"][label] for item in predictions]
        return pl.DataFrame(columns)

    def _of_outputs(self, predictions: list[Json]) -> pl.DataFrame:
        """The columns that a batch prediction makes of whatever a model's own code gives."""
        classes, outputs = self._manifest.classes, {}
        for name, first in predictions[0].items():
            values = [item[name] for item in predictions]
            if isinstance(first, dict):
                classes, values = list(first), [list(value.values()) for value in values]
            try:
                array = np.array(values)
                outputs[name] = array.astype(np.float64) if array.dtype == object else array
            except ValueError as error:
                raise ModelyardError(f"The output {quote(name)} changes its size, so it fits no table.") from error
        return columnar.table_of(columnar.joined([(outputs, len(predictions))]), classes)

    def _of_tensors(self, frame: pl.DataFrame, matched: matching.Matched) -> pl.DataFrame:
        signature = signature_of(self._manifest)
        most_rows = max(1, self._request_bytes // (_BYTES_PER_NUMBER * sum(map(len, matched.values()))))
        answers, done = [], 0
        for inputs, rows in columnar.split(columnar.tensors_of(frame, signature, matched), signature, most_rows):
            try:
                answers.append((self._calls.infer(inputs, exact_types=False), rows))
            except ModelyardError as error:
                raise counted_on(error, done) from None
            done += rows
        return columnar.table_of(columnar.joined(answers), self._manifest.classes)


def is_image(path: Path) -> bool:
    try:
        with Image.open(path, formats=pictures.FORMATS):
            return True
    except Image.DecompressionBombError:
        return True
    except (OSError, ValueError):
        return False


def images_at(paths: Sequence[Path]) -> list[Path]:
    """Each file as it is, and for each folder the images under it, in the order of their names."""
    suffixes = {suffix for suffix, format in Image.registered_extensions().items() if format in pictures.FORMATS}
    files = []
    for path in paths:
        found = [path]
        if path.is_dir():
            found = [file for file in path.rglob("*") if file.suffix.lower() in suffixes and file.is_file()]
            found = [file for file in found if not any(part.startswith(".") for part in file.relative_to(path).parts)]
        if not found:
            raise ModelyardError(f"{path} holds no images.")
        files += sorted(found, key=lambda file: names.natural(str(file)))
    return files
