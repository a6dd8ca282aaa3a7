"""The description at the head of every bundle."""

from typing import Literal, Self

import pydantic

from modelyard.bundle.tensors import Tensors
from modelyard.tables import Field, Layout

FORMAT = 3
# A model that was trained here needs nothing of format 3, so earlier releases can still open it.
TRAINED_FORMAT = 2

Task = Literal["classification", "regression", "clustering", "anomaly", "tensors"]
RuntimeName = Literal["keel", "lightgbm", "onnx"]

MAX_MEMBERS = 32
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


class Manifest(pydantic.BaseModel):
    """What a model takes and gives. One that finds clusters or anomalies has an empty `target`.

    A table model has `inputs`, and a tensor model has `tensors`.
    """

    format: int = TRAINED_FORMAT
    runtime: Literal[RuntimeName, "blend"] = "keel"
    task: Task
    target: str
    classes: list[str] | None = None
    threshold: pydantic.FiniteFloat | None = None  # A row whose score is above it is an anomaly.
    members: list[BlendMember] | None = pydantic.Field(default=None, min_length=2, max_length=MAX_MEMBERS)
    inputs: list[Field]
    tensors: Tensors | None = None
    wrapped: Tensors | None = None  # Those of an imported program that a table model feeds.
    layout: Layout | None = None  # Only for a model that learnt from a file without a header.
    tolerance: Tolerance = Tolerance()
    # The SHA-256 of every other file in the bundle, by name.
    checksums: dict[str, str] = {}

    @pydantic.model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.task in ("regression", "tensors")) == bool(self.classes):
            raise ValueError("a classifier has classes, and a regressor has none")
        if bool(self.inputs) == bool(self.tensors):
            raise ValueError("a model has either inputs or tensors")
        if program := self.tensors or self.wrapped:
            if self.runtime not in ("keel", "onnx") or self.measure or bool(program.scores) != bool(self.classes):
                raise ValueError("a program with tensors is of keel or ONNX, and has scores if it has classes")
        elif "onnx" in (self.runtime, *(member.runtime for member in self.members or [])):
            raise ValueError("an ONNX model has tensors")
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
        if self.tensors and not self.classes:
            return [spec.name for spec in self.tensors.outputs]
        if self.measure:
            return ["prediction", self.measure]
        return ["prediction", *(f"probability_{label}" for label in self.classes or [])]
