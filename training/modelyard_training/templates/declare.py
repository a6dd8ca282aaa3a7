"""Declaring a template: a function that draws a graph for a dataset."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, Field

from modelyard.tables import ColumnType
from modelyard_training.graph import DatasetInfo
from modelyard_training.graph.builder import Builder

Data = Literal["table", "images", "any"]
TargetUse = Literal["required", "none"]

_FEW = 20


class TemplateError(ValueError):
    """The template does not suit the dataset. The message is for the person who chose them."""


class Template(BaseModel):
    name: str
    title: str
    description: str
    data: Data = "table"
    target: TargetUse = "required"
    trains: bool = Field(True, description="If not, `model_name` names the registered model that it uses.")
    budget: bool = Field(False, description="Whether it heeds a time budget.")


@dataclass(frozen=True)
class Order:
    """What the user asked for."""

    dataset: DatasetInfo
    target: str
    model_name: str
    budget_seconds: float | None

    def columns(self, *types: ColumnType) -> list[str]:
        """The columns of these types that vary, apart from the target."""
        usable = [column for column in self.dataset.columns if column.name != self.target and column.distinct > 1]
        return [column.name for column in usable if column.type in types]

    def stratification(self) -> dict[str, Any]:
        """Split's parameters, where the target may be classes: a rare one must reach the test rows too."""
        labels = [c.name for c in self.dataset.columns if c.type in ("category", "boolean") or c.distinct <= _FEW]
        return {"method": "stratified", "column": self.target} if self.target in labels else {}


Draw = Callable[[Builder, Order], None]


@dataclass(frozen=True)
class Declared:
    template: Template
    draw: Draw


def template(
    title: str, *, data: Data = "table", target: TargetUse = "required", trains: bool = True, budget: bool = False
) -> Callable[[Draw], Declared]:
    """The template is named for its function, and described by the docstring."""

    def declare(draw: Draw) -> Declared:
        name, text = draw.__name__, " ".join((inspect.getdoc(draw) or "").split())
        return Declared(
            Template(name=name, title=title, description=text, data=data, target=target, trains=trains, budget=budget),
            draw,
        )

    return declare
