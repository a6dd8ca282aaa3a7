"""One fitted model, from raw inputs to outputs. A bundle holds one, or several that it blends."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modelyard.bundle import archive
from modelyard.bundle.imported_encoders import IndexEncoder
from modelyard.bundle.keel_program import VALUES_AT_ONCE
from modelyard.bundle.manifest import BundleError, Manifest, RuntimeName
from modelyard.bundle.preprocessing import CategoryEncoder, CodeEncoder, Preprocessing
from modelyard.bundle.recipe import BadRow, Recipe
from modelyard.bundle.runtime import BATCH_SIZES, KeelRuntime
from modelyard.bundle.scores import probabilities_of, softmax
from modelyard.bundle.tensor_model import PROGRAMS
from modelyard.bundle.tensors import Tensors
from modelyard.bundle.tree_runtime import TreeRuntime
from modelyard.bundle.wrapped_runtime import WrappedRuntime
from modelyard.tables.convert import INPUT_DTYPES
from modelyard.tables.wording import quote

PREPROCESSING = "preprocessing.json"
RECIPE = "recipe.json"

Runtime = KeelRuntime | TreeRuntime | WrappedRuntime
Columns = Mapping[str, pl.Series]

_RUNTIMES: dict[RuntimeName, type[KeelRuntime | TreeRuntime]] = {"keel": KeelRuntime, "lightgbm": TreeRuntime}
_ROWS_AT_ONCE = 8192


@dataclass(frozen=True)
class Predictor:
    preprocessing: Preprocessing
    runtime: Runtime
    recipe: Recipe | None = None  # Without one, the encoders read the inputs themselves.

    @staticmethod
    def file_names(runtime: RuntimeName, folder: str, present: Collection[str]) -> list[str]:
        optional = [RECIPE] if folder + RECIPE in present else []
        return [folder + name for name in (PREPROCESSING, *(PROGRAMS.get(runtime) or TreeRuntime).MEMBERS, *optional)]

    @classmethod
    def from_files(cls, runtime: RuntimeName, folder: str, files: Mapping[str, bytes], wrapped: Tensors | None) -> Self:
        own = {name.removeprefix(folder): data for name, data in files.items() if name.startswith(folder)}
        return cls(
            archive.parse(Preprocessing, own[PREPROCESSING], folder + PREPROCESSING),
            WrappedRuntime(PROGRAMS[runtime].from_members(own), wrapped)
            if wrapped
            else _RUNTIMES[runtime].from_members(own),
            archive.parse(Recipe, own[RECIPE], folder + RECIPE) if RECIPE in own else None,
        )

    def files(self, folder: str) -> dict[str, bytes]:
        own = {
            PREPROCESSING: self.preprocessing.model_dump_json().encode(),
            **({RECIPE: self.recipe.model_dump_json().encode()} if self.recipe else {}),
            **self.runtime.members,
        }
        return {folder + name: data for name, data in own.items()}

    def check(self, manifest: Manifest) -> None:
        is_text = {field.name: INPUT_DTYPES[field.type] == pl.String for field in manifest.inputs}
        if self.recipe:
            self.recipe.check(is_text)
        for encoder in self.preprocessing.encoders:
            if self.recipe:
                suits = encoder.column in self.recipe.columns
            else:
                suits = is_text.get(encoder.column) == isinstance(encoder, CategoryEncoder | CodeEncoder | IndexEncoder)
            if not suits:
                raise BundleError(f"The bundle's preprocessing of {quote(encoder.column)} does not suit its inputs.")
        self.runtime.check_shapes(self.preprocessing.width, manifest.output_width)

    def prepared(self, inputs: Columns, *, dense: bool = True) -> Iterator[Columns]:
        """The columns that the encoders read, for as many rows at a time as keeps their features small."""
        width = self.preprocessing.width
        fitting = max((size for size in (*BATCH_SIZES, _ROWS_AT_ONCE) if size * width <= VALUES_AT_ONCE), default=1)
        size = max(fitting, BATCH_SIZES[-1])
        for number, chunk in enumerate(_chunks(inputs, size)):
            try:
                made = self.recipe.run(chunk) if self.recipe else chunk
            except BadRow as error:
                raise BadRow(number * size + error.index, error.reason) from error
            yield from _chunks(made, fitting if dense else size)

    def outputs(self, inputs: Columns, manifest: Manifest) -> NDArray[np.float64]:
        parts = list(self._run(inputs))
        if not parts:
            return np.empty((0, manifest.output_width))
        return self.finished(parts[0] if len(parts) == 1 else np.concatenate(parts), manifest)

    def finished(self, raw: NDArray[np.float64], manifest: Manifest) -> NDArray[np.float64]:
        if np.count_nonzero(np.isfinite(raw)) < raw.size:
            if manifest.wrapped:
                row = int(np.argwhere(~np.isfinite(raw))[0, 0])
                raise BadRow(row, "the model gives a value that is not finite for these inputs.")
            raise BundleError("The model's program gives a value that is not finite. Train it again.")
        if manifest.task != "classification":
            return self.preprocessing.target.undo(raw) if self.preprocessing.target else raw
        if isinstance(self.runtime, TreeRuntime):
            return self.runtime.probabilities(raw)
        if manifest.wrapped and manifest.wrapped.scores:
            return probabilities_of(raw, manifest.wrapped.scores.kind, manifest.output_width)
        return softmax(raw)

    def _run(self, inputs: Columns) -> Iterator[NDArray[np.float64]]:
        preprocessing, runtime = self.preprocessing, self.runtime
        if isinstance(runtime, TreeRuntime):
            encode = preprocessing.encode_sparse if preprocessing.is_sparse else preprocessing.encode
            for columns in self.prepared(inputs, dense=not preprocessing.is_sparse):
                yield runtime.run(encode(columns))
            return
        done = 0
        for columns in self.prepared(inputs):
            try:
                features = preprocessing.encode(columns)
            except BadRow as error:
                raise BadRow(done + error.index, error.reason) from error
            done += len(features)
            yield runtime.run(features)


def _chunks(columns: Columns, size: int) -> Iterator[Columns]:
    rows = len(next(iter(columns.values())))
    for start in range(0, rows, size):
        yield columns if rows <= size else {name: series.slice(start, size) for name, series in columns.items()}
