"""A bundle in memory. Evaluation, batch prediction and endpoints all call its `predict`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import BaseModel, Field, FiniteFloat

from modelyard.bundle import archive
from modelyard.bundle.manifest import BundleError, Manifest
from modelyard.bundle.preprocessing import CategoryEncoder, CodeEncoder, Preprocessing
from modelyard.bundle.recipe import Recipe, input_slot
from modelyard.bundle.runtime import BATCH_SIZES, KeelRuntime
from modelyard.bundle.transforms.images import self_contained
from modelyard.tables import TableError, from_rows, input_columns, to_rows
from modelyard.tables.convert import INPUT_DTYPES
from modelyard.tables.wording import quote

PREPROCESSING = "preprocessing.json"
RECIPE = "recipe.json"
REFERENCE = "reference.json"
MAX_REFERENCE_ROWS = 1000


class Reference(BaseModel):
    """Raw rows, each with its class probabilities or its one predicted number."""

    rows: list[dict[str, bool | int | float | str | None]] = Field(min_length=1, max_length=MAX_REFERENCE_ROWS)
    outputs: list[list[FiniteFloat]]


@dataclass(frozen=True)
class Bundle:
    """A trained model. It is safe to call from several threads."""

    manifest: Manifest
    preprocessing: Preprocessing
    runtime: KeelRuntime
    reference: Reference
    recipe: Recipe | None = None  # Without one, the encoders read the inputs themselves.

    def __post_init__(self) -> None:
        is_text = {field.name: INPUT_DTYPES[field.type] == pl.String for field in self.manifest.inputs}
        if self.recipe:
            self.recipe.check(is_text)
        for encoder in self.preprocessing.encoders:
            if self.recipe:
                suits = encoder.column in self.recipe.columns
            else:
                suits = is_text.get(encoder.column) == isinstance(encoder, CategoryEncoder | CodeEncoder)
            if not suits:
                raise BundleError(f"The bundle's preprocessing of {quote(encoder.column)} does not suit its inputs.")
        self.runtime.check_shapes(self.preprocessing.width, self._output_width)

    @classmethod
    def create(
        cls,
        manifest: Manifest,
        preprocessing: Preprocessing,
        exported: tuple[str, bytes],
        sample: pl.DataFrame,
        *,
        recipe: Recipe | None = None,
    ) -> Self:
        """Bundle a serialised keel export, recording its outputs for `sample` and for a row of missing values.

        The program takes a float32 vector of features, and gives a logit for each class or the scaled target.
        """
        columns = input_columns(sample.head(MAX_REFERENCE_ROWS - 1), manifest.inputs)
        rows = to_rows(pl.DataFrame(self_contained(columns, manifest.inputs)))
        rows.append({field.name: None for field in manifest.inputs})
        if recipe and all(slot == input_slot(name) for name, slot in recipe.columns.items()):
            recipe = None
        bundle = cls(manifest, preprocessing, KeelRuntime(*exported), Reference(rows=rows, outputs=[]), recipe)
        bundle.reference.outputs = bundle._outputs(from_rows(rows, manifest.inputs)).tolist()
        return bundle

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a bundle and check its checksums. Nothing is compiled until it is needed."""
        optional = [RECIPE] if RECIPE in archive.read_manifest(path).checksums else []
        manifest, members = archive.read_members(path, [PREPROCESSING, REFERENCE, *KeelRuntime.MEMBERS, *optional])
        return cls(
            manifest,
            archive.parse(Preprocessing, members[PREPROCESSING], PREPROCESSING),
            KeelRuntime.from_members(members),
            archive.parse(Reference, members[REFERENCE], REFERENCE),
            archive.parse(Recipe, members[RECIPE], RECIPE) if optional else None,
        )

    def save(self, path: Path) -> None:
        members = {
            PREPROCESSING: self.preprocessing.model_dump_json().encode(),
            REFERENCE: self.reference.model_dump_json().encode(),
            **({RECIPE: self.recipe.model_dump_json().encode()} if self.recipe else {}),
            **self.runtime.members,
        }
        manifest = self.manifest.model_copy(update={"checksums": archive.checksums(members)})
        archive.write_members(Path(path), manifest, members)

    def verify(self) -> None:
        """Raise BundleError unless this machine reproduces the reference outputs within the tolerance."""
        try:
            outputs = self._outputs(from_rows(self.reference.rows, self.manifest.inputs))
        except TableError as error:
            raise BundleError(f"The bundle's reference rows do not suit its inputs. {error}") from error
        if [len(row) for row in self.reference.outputs] != [self._output_width] * len(outputs):
            raise BundleError("The bundle's reference outputs do not suit its reference rows.")
        expected, tolerance = np.array(self.reference.outputs), self.manifest.tolerance
        wrong = np.argwhere(~np.isclose(outputs, expected, rtol=tolerance.relative, atol=tolerance.absolute))
        if len(wrong):
            row, column = wrong[0]
            raise BundleError(
                f"The bundle does not reproduce reference row {row + 1}: "
                f"it gives {outputs[row, column]:.8g} where {expected[row, column]:.8g} was recorded."
            )

    def warm_up(self) -> None:
        """Compile every batch size now, so that no prediction waits for it."""
        for size in BATCH_SIZES:
            self.runtime.run(np.zeros((size, self.preprocessing.width), np.float32))

    def predict(self, frame: pl.DataFrame) -> pl.DataFrame:
        """A row of `manifest.output_names()` for each row. Raises TableError if an input is absent or unreadable."""
        outputs = self._outputs(frame)
        classes = self.manifest.classes
        if not classes:
            return pl.DataFrame({"prediction": outputs[:, 0]})
        labels = pl.Series([classes[index] for index in outputs.argmax(axis=1).tolist()], dtype=pl.String)
        columns: list[object] = [labels, *np.ascontiguousarray(outputs.T)]
        return pl.DataFrame(dict(zip(self.manifest.output_names(), columns, strict=True)))

    @property
    def _output_width(self) -> int:
        return len(self.manifest.classes) if self.manifest.classes else 1

    def _outputs(self, frame: pl.DataFrame) -> NDArray[np.float64]:
        columns = input_columns(frame, self.manifest.inputs)
        raw = np.empty((frame.height, self._output_width))
        step = BATCH_SIZES[-1]
        for start in range(0, frame.height, step):
            chunk = {name: series.slice(start, step) for name, series in columns.items()}
            chunk = self.recipe.run(chunk) if self.recipe else chunk
            raw[start : start + step] = self.runtime.run(self.preprocessing.encode(chunk))
        if not np.isfinite(raw).all():
            raise BundleError("The model's program gives a value that is not finite. Train it again.")
        if self.manifest.classes:
            weights: NDArray[np.float64] = np.exp(raw - raw.max(axis=1, keepdims=True))
            weights /= weights.sum(axis=1, keepdims=True)
            return weights
        return self.preprocessing.target.undo(raw) if self.preprocessing.target else raw
