"""The description at the head of every bundle."""

from typing import Literal, Self

import pydantic

from modelyard.bundle.tensors import Tensors
from modelyard.tables import Field, Layout

FORMAT = 4
# Each model is written in the first format that can hold it, so that earlier releases can still open it.
TRAINED_FORMAT, IMPORTED_FORMAT, CODE_FORMAT = 2, 3, 4

Task = Literal["classification", "regression", "clustering", "anomaly", "tensors", "custom"]
RuntimeName = Literal["keel", "lightgbm", "onnx"]
CodeForm = Literal["single", "dict", "rows", "pandas", "polars"]

MAX_MEMBERS = 32
MAX_LISTED_FILES = 50
ANOMALY_CLASSES = ("normal", "anomaly")
# The number that comes with each prediction of a model that has no target.
_MEASURES = {"clustering": "distance", "anomaly": "score"}


class BundleError(ValueError):
    """The file is not a bundle that this version can run, or it does not reproduce its reference rows."""


class Tolerance(pydantic.BaseModel):
    """How far the program's outputs may differ between batch sizes and devices."""

    relative: float = pydantic.Field(default=1e-4, ge=0, allow_inf_nan=False)
    absolute: float = pydantic.Field(default=1e-5, ge=0, allow_inf_nan=False)


class BlendMember(pydantic.BaseModel):
    """One of the models whose outputs a blend averages. The weights add up to 1."""

    title: str
    runtime: RuntimeName
    weight: float = pydantic.Field(gt=0, le=1)


class BundledFile(pydantic.BaseModel):
    path: str = pydantic.Field(max_length=1000)
    size: int = pydantic.Field(ge=0)


class ModelCode(pydantic.BaseModel):
    """Of a model that is its user's own files. `entry` defines `load` and `predict`."""

    entry: str = pydantic.Field(max_length=1000)
    form: CodeForm  # What `predict` is given.
    lists: list[str] = []  # The inputs that it gets as lists, and not as arrays.
    files: list[BundledFile] = pydantic.Field(default=[], max_length=MAX_LISTED_FILES)  # The first of `file_count`.
    file_count: int = pydantic.Field(default=0, ge=0)
    size: int = pydantic.Field(default=0, ge=0)


class Manifest(pydantic.BaseModel):
    """What a model takes and gives. One that finds clusters or anomalies has an empty `target`.

    A table model has `inputs`, and a tensor model has `tensors`. Either may be made of `code`.
    """

    format: int = TRAINED_FORMAT
    runtime: Literal[RuntimeName, "blend", "python"] = "keel"
    task: Task
    target: str
    classes: list[str] | None = None
    threshold: pydantic.FiniteFloat | None = None  # A row whose score is above it is an anomaly.
    members: list[BlendMember] | None = pydantic.Field(default=None, min_length=2, max_length=MAX_MEMBERS)
    inputs: list[Field]
    tensors: Tensors | None = None
    wrapped: Tensors | None = None  # Those of an imported program that a table model feeds.
    code: ModelCode | None = None
    layout: Layout | None = None  # Only for a model that learnt from a file without a header.
    tolerance: Tolerance = Tolerance()
    # The SHA-256 of every other file in the bundle, by name.
    checksums: dict[str, str] = {}

    @pydantic.model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.task in ("regression", "tensors", "custom")) == bool(self.classes):
            raise ValueError("a classifier has classes, and a regressor has none")
        if bool(self.inputs) == bool(self.tensors):
            raise ValueError("a model has either inputs or tensors")
        if program := self.tensors or self.wrapped:
            if self.runtime in ("lightgbm", "blend") or self.measure or bool(program.scores) != bool(self.classes):
                raise ValueError("a program with tensors is of keel, ONNX or Python, and has scores if it has classes")
        elif "onnx" in (self.runtime, *(member.runtime for member in self.members or [])):
            raise ValueError("an ONNX model has tensors")
        if (self.runtime == "python") != bool(self.code) or (self.code and not program):
            raise ValueError("a Python model has code and tensors, and no other model has code")
        if (self.task == "custom") != bool(self.code and self.inputs and not self.classes):
            raise ValueError("the task of a Python model of columns without classes is custom")
        if (self.task == "tensors") != bool(self.tensors and not self.classes):
            raise ValueError("the task of a tensor model without classes is tensors")
        if self.task == "anomaly" and (self.threshold is None or tuple(self.classes or ()) != ANOMALY_CLASSES):
            raise ValueError("an anomaly detector has a threshold, and the classes normal and anomaly")
        if (self.runtime == "blend") != bool(self.members):
            raise ValueError("a blend has members, and no other model has")
        if self.runtime != "keel" and self.measure:
            raise ValueError("only a keel program finds clusters or anomalies")
        if self.members and abs(sum(member.weight for member in self.members) - 1) > 1e-9:
            raise ValueError("a blend's weights add up to 1")
        for names in (self.classes or [], [field.name for field in self.inputs]):
            if len(set(names)) != len(names):
                raise ValueError("a class or an input is named twice")
        return self

    @property
    def measure(self) -> str | None:
        """The column that stands beside the prediction of a cluster or an anomaly."""
        return _MEASURES.get(self.task)

    @property
    def output_width(self) -> int:
        """How many numbers `Bundle.outputs` gives for a row."""
        return len(self.classes) if self.classes and self.task != "anomaly" else 1

    def output_names(self) -> list[str]:
        """The columns that `Bundle.predict` gives."""
        if self.task in ("tensors", "custom") and (program := self.tensors or self.wrapped):
            return [spec.name for spec in program.outputs]
        if self.measure:
            return ["prediction", self.measure]
        return ["prediction", *(f"probability_{label}" for label in self.classes or [])]
