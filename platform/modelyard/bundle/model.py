"""A bundle in memory. Evaluation, batch prediction and endpoints all run the code of its `infer`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modelyard.bundle import archive, contributions, tensor_frames
from modelyard.bundle.few_rows import FewRows
from modelyard.bundle.imported_encoders import ExactEncoder
from modelyard.bundle.keel_program import VALUES_AT_ONCE
from modelyard.bundle.manifest import BundleError, Manifest, RuntimeName
from modelyard.bundle.predictor import Columns, Predictor, Runtime
from modelyard.bundle.preprocessing import Preprocessing
from modelyard.bundle.profile import PROFILE, Profile
from modelyard.bundle.recipe import Recipe, input_slot
from modelyard.bundle.reference import MAX_REFERENCE_ROWS, Reference
from modelyard.bundle.runtime import KeelRuntime
from modelyard.bundle.scores import with_predictions
from modelyard.bundle.tensor_model import PROGRAMS, TensorModel, TensorReference
from modelyard.bundle.tensors import Arrays
from modelyard.bundle.transforms.images import self_contained
from modelyard.bundle.tree_runtime import TreeRuntime
from modelyard.bundle.tree_text import Trees
from modelyard.tables import TableError, from_rows, input_columns, to_rows
from modelyard.tables.convert import INPUT_DTYPES

REFERENCE = "reference.json"
# Beyond this many, work on whole columns is quicker.
_FEW_ROWS = 128

Program = tuple[str, bytes] | Trees


@dataclass(frozen=True)
class Bundle:
    """A trained model. It is safe to call from several threads.

    A blend has a predictor for each of `manifest.members`; its `preprocessing`, `runtime` and `recipe` are the first's.
    A tensor model has a `tensor_model`, and neither predictors nor reference rows.
    """

    manifest: Manifest
    predictors: Sequence[Predictor]
    reference: Reference
    tensor_model: TensorModel | None = None
    profile: Profile | None = None

    def __post_init__(self) -> None:
        for predictor in self.predictors:
            predictor.check(self.manifest)

    @property
    def preprocessing(self) -> Preprocessing:
        return self.predictors[0].preprocessing

    @property
    def runtime(self) -> Runtime:
        return self.predictors[0].runtime

    @property
    def recipe(self) -> Recipe | None:
        return self.predictors[0].recipe

    @property
    def device(self) -> str:
        """Where its program runs: "cpu" or "gpu"."""
        parts = [self.tensor_model.program] if self.tensor_model else [one.runtime for one in self.predictors]
        return "gpu" if any(part.device == "gpu" for part in parts) else "cpu"

    @classmethod
    def of_tensors(cls, manifest: Manifest, model: TensorModel) -> Self:
        return cls(manifest, [], Reference.model_construct(rows=[], outputs=[]), model)

    @classmethod
    def create(
        cls,
        manifest: Manifest,
        preprocessing: Preprocessing,
        exported: Program,
        sample: pl.DataFrame,
        *,
        recipe: Recipe | None = None,
    ) -> Self:
        """Bundle a serialised keel export, or trees, recording its outputs for `sample` and a row of missing values.

        A keel program takes a float32 vector of features. It gives a logit for each class, the scaled target, the
        distance to each cluster's centre, or an anomaly score.
        """
        if recipe and all(slot == input_slot(name) for name, slot in recipe.columns.items()):
            recipe = None
        runtime = TreeRuntime(exported) if isinstance(exported, Trees) else KeelRuntime(*exported)
        manifest = manifest.model_copy(update={"runtime": runtime.NAME})
        return cls.assemble(manifest, [Predictor(preprocessing, runtime, recipe)], sample)

    @classmethod
    def assemble(cls, manifest: Manifest, predictors: Sequence[Predictor], sample: pl.DataFrame) -> Self:
        columns = input_columns(sample.head(MAX_REFERENCE_ROWS - 1), manifest.inputs)
        rows = to_rows(pl.DataFrame(self_contained(columns, manifest.inputs)))
        encoders = [encoder for predictor in predictors for encoder in predictor.preprocessing.encoders]
        if not any(isinstance(encoder, ExactEncoder) and encoder.required for encoder in encoders):
            rows.append({field.name: None for field in manifest.inputs})
        bundle = cls(manifest, predictors, Reference(rows=rows, outputs=[]))
        bundle.reference.outputs = bundle.outputs(from_rows(rows, manifest.inputs)).tolist()
        return bundle

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a bundle and check its checksums. Nothing is compiled until it is needed."""
        manifest = archive.read_manifest(path)
        if manifest.code:
            raise BundleError(
                "This bundle runs its own Python code, which `Bundle.load` never does. Deploy it, or if you trust it, "
                "open it with `modelyard.bundle.opening.opened`."
            )
        places, tensors = _places(manifest), manifest.tensors
        names = [name for place in places for name in Predictor.file_names(*place, manifest.checksums)]
        names += PROGRAMS[manifest.runtime].MEMBERS if tensors else ()
        names += [PROFILE] if PROFILE in manifest.checksums else []
        manifest, files = archive.read_members(path, [*names, REFERENCE])
        profile = archive.parse(Profile, files[PROFILE], PROFILE) if PROFILE in files else None
        if tensors:
            reference = archive.parse(TensorReference, files[REFERENCE], REFERENCE)
            model = TensorModel(PROGRAMS[manifest.runtime].from_members(files), tensors, reference)
            return replace(cls.of_tensors(manifest, model), profile=profile)
        predictors = [Predictor.from_files(*place, files, manifest.wrapped) for place in places]
        return cls(manifest, predictors, archive.parse(Reference, files[REFERENCE], REFERENCE), profile=profile)

    def save(self, path: Path) -> None:
        model = self.tensor_model
        files = {REFERENCE: (model.reference if model else self.reference).model_dump_json().encode()}
        files |= model.program.members if model else {}
        if self.profile:
            files[PROFILE] = self.profile.model_dump_json().encode()
        for predictor, (_, folder) in zip(self.predictors, _places(self.manifest), strict=True):
            files |= predictor.files(folder)
        manifest = self.manifest.model_copy(update={"checksums": archive.checksums(files)})
        archive.write_members(Path(path), manifest, files)

    def verify(self) -> None:
        """Raise BundleError unless this machine reproduces the reference outputs within the tolerance."""
        if self.tensor_model:
            self.tensor_model.verify(self.manifest.tolerance)
            return
        try:
            # By the path that requests take, whereas they were recorded by that of whole columns.
            outputs = self._typed_outputs(from_rows(self.reference.rows, self.manifest.inputs))
        except TableError as error:
            raise BundleError(f"The bundle's reference rows do not suit its inputs. {error}") from error
        self.reference.check(outputs, self.manifest.tolerance)

    def warm_up(self) -> None:
        """Compile every batch size now, so that no prediction waits for it."""
        if self.tensor_model:
            self.tensor_model.program.warm_up(self.tensor_model.example())
        for predictor in self.predictors:
            predictor.runtime.warm_up(predictor.preprocessing.width)
        # The first call builds the tables in which categories and words are looked up.
        self.infer(self.example())

    def example(self) -> pl.DataFrame | Arrays:
        """Inputs that `infer` takes: those of the reference outputs."""
        return (
            self.tensor_model.example() if self.tensor_model else from_rows(self.reference.rows, self.manifest.inputs)
        )

    def infer(self, inputs: pl.DataFrame | Mapping[str, Any]) -> Arrays:
        """The outputs of `signature_of(manifest)`. Raises TableError, or its subclass TensorError, for bad inputs.

        A tensor model takes a dict of arrays. A table model takes its columns already typed, as `from_rows` and
        `read_inputs` give them: a frame, or a dict with a list of the same Python values for each column.
        """
        if self.tensor_model is None:
            return self._predictions(self._typed_outputs(inputs))
        if isinstance(inputs, pl.DataFrame):
            inputs = tensor_frames.to_arrays(inputs, self.tensor_model.tensors.inputs)
        outputs, scores = self.tensor_model.run(inputs), self.tensor_model.tensors.scores
        return with_predictions(outputs, scores, self._labels) if scores else outputs

    def predict(self, frame: pl.DataFrame) -> pl.DataFrame:
        """A row of `manifest.output_names()` for each row. Raises TableError if an input is absent or unreadable."""
        manifest = self.manifest
        outputs = self.infer(frame) if self.tensor_model else self._predictions(self.outputs(frame))
        if manifest.task == "tensors":
            return tensor_frames.to_frame(outputs, frame.height)
        if not manifest.classes:
            return pl.DataFrame(outputs)
        labels = pl.Series(outputs["prediction"].tolist(), dtype=pl.String)
        numbers = [outputs[manifest.measure]] if manifest.measure else np.ascontiguousarray(outputs["probabilities"].T)
        columns: list[object] = [labels, *numbers]
        return pl.DataFrame(dict(zip(manifest.output_names(), columns, strict=True)))

    def outputs(self, frame: pl.DataFrame) -> NDArray[np.float64]:
        """For each row: its class probabilities, predicted number, distance to each centre, or anomaly score."""
        return self._outputs(input_columns(frame, self.manifest.inputs))

    def encode(self, frame: pl.DataFrame) -> NDArray[np.float32]:
        """The features that the runtime is given for each row."""
        chunks = self.predictors[0].prepared(input_columns(frame, self.manifest.inputs))
        none = np.empty((0, self.preprocessing.width), np.float32)
        return np.concatenate([none, *map(self.preprocessing.encode, chunks)])

    def contributions(self, frame: pl.DataFrame) -> NDArray[np.float64]:
        """For each row, how far each of `manifest.inputs` pushes it towards its prediction.

        Trees give Shapley values. Any other model gives what is lost when the input takes its typical value.
        """
        inputs = input_columns(frame, self.manifest.inputs)
        if len(self.predictors) == 1 and isinstance(self.runtime, TreeRuntime) and self.runtime.has_shapley_values:
            return contributions.by_shapley_values(self.predictors[0], self.runtime, self.manifest, inputs)
        return contributions.by_replacement(self._outputs, self.manifest, inputs)

    @cached_property
    def _labels(self) -> NDArray[np.object_]:
        return np.array(self.manifest.classes or [], dtype=object)

    def _predictions(self, outputs: NDArray[np.float64]) -> Arrays:
        task = self.manifest.task
        if task == "classification":
            return {"prediction": self._labels.take(outputs.argmax(1)), "probabilities": outputs}
        if task == "clustering":
            return {"prediction": self._labels.take(outputs.argmin(1)), "distance": outputs.min(1)}
        if task == "anomaly":
            is_anomaly = outputs[:, 0] > (self.manifest.threshold or 0)
            return {"prediction": self._labels.take(is_anomaly.astype(np.intp)), "score": outputs[:, 0]}
        return {"prediction": outputs[:, 0]}

    @cached_property
    def _few_rows(self) -> tuple[list[FewRows], int]:
        """An encoder for each predictor, and the most rows for which they are used."""
        encoders = [FewRows(self.manifest.inputs, one.preprocessing, one.recipe) for one in self.predictors]
        return encoders, max(min(_FEW_ROWS, VALUES_AT_ONCE // max(encoder.width for encoder in encoders)), 1)

    def _typed_outputs(self, inputs: pl.DataFrame | Mapping[str, Any]) -> NDArray[np.float64]:
        manifest, (encoders, most) = self.manifest, self._few_rows
        rows = len(inputs[manifest.inputs[0].name]) if isinstance(inputs, Mapping) else inputs.height
        if not 0 < rows <= most:
            columns = {one.name: pl.Series("", inputs[one.name], INPUT_DTYPES[one.type]) for one in manifest.inputs}
            return self._outputs(columns)
        if not isinstance(inputs, Mapping):
            inputs = dict(zip(inputs.columns, map(list, zip(*inputs.rows(), strict=True)), strict=True))
        pairs = zip(self.predictors, encoders, strict=True)
        return self._blended([one.finished(one.runtime.run(few.encode(inputs, rows)), manifest) for one, few in pairs])

    def _outputs(self, inputs: Columns) -> NDArray[np.float64]:
        return self._blended([predictor.outputs(inputs, self.manifest) for predictor in self.predictors])

    def _blended(self, outputs: list[NDArray[np.float64]]) -> NDArray[np.float64]:
        if not self.manifest.members:
            return outputs[0]
        return np.asarray(sum(member.weight * own for member, own in zip(self.manifest.members, outputs, strict=True)))


def _places(manifest: Manifest) -> list[tuple[RuntimeName, str]]:
    """Each predictor's runtime, and the folder of its files."""
    if manifest.tensors or manifest.runtime == "python":
        return []
    if manifest.runtime != "blend":
        return [(manifest.runtime, "")]
    return [(member.runtime, f"member-{number}/") for number, member in enumerate(manifest.members or [], 1)]
