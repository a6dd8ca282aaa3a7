"""The description at the head of every bundle."""

from typing import Literal, Self

import pydantic

from modelyard.tables import Field, Layout

FORMAT = 2

Task = Literal["classification", "regression"]


class BundleError(ValueError):
    """The file is not a bundle that this version can run, or it does not reproduce its reference rows."""


class Tolerance(pydantic.BaseModel):
    """How far the program's outputs may differ between batch sizes and devices."""

    relative: float = pydantic.Field(default=1e-4, ge=0, allow_inf_nan=False)
    absolute: float = pydantic.Field(default=1e-5, ge=0, allow_inf_nan=False)


class Manifest(pydantic.BaseModel):
    """What a model takes and gives."""

    format: int = FORMAT
    runtime: Literal["keel"] = "keel"
    task: Task
    target: str
    classes: list[str] | None = None
    inputs: list[Field] = pydantic.Field(min_length=1)
    layout: Layout | None = None  # Only for a model that learnt from a file without a header.
    tolerance: Tolerance = Tolerance()
    # The SHA-256 of every other file in the bundle, by name.
    checksums: dict[str, str] = {}

    @pydantic.model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.task == "classification") != bool(self.classes):
            raise ValueError("a classifier has classes, and a regressor has none")
        for names in (self.classes or [], [field.name for field in self.inputs]):
            if len(set(names)) != len(names):
                raise ValueError("a class or an input is named twice")
        return self

    def output_names(self) -> list[str]:
        """The columns that `Bundle.predict` gives."""
        return ["prediction", *(f"probability_{label}" for label in self.classes or [])]
