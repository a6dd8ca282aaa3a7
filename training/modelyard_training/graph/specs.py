"""The catalogue: all that a palette or a form needs to know about components and layers."""

from typing import Any, Literal

from pydantic import BaseModel

ParamKind = Literal["integer", "number", "text", "boolean", "choice", "dataset", "column", "columns", "architecture"]


class PortSpec(BaseModel):
    """A port. A wire joins two ports of one type: `table`, `features`, `network` or `model`."""

    name: str
    type: str


class ParamSpec(BaseModel):
    """A parameter. `minimum` and `maximum` are inclusive."""

    name: str
    title: str
    description: str
    kind: ParamKind
    default: Any
    required: bool
    nullable: bool
    minimum: float | None
    maximum: float | None
    choices: list[str] | None


class ComponentSpec(BaseModel):
    name: str
    title: str
    description: str
    category: str
    inputs: list[PortSpec]
    outputs: list[PortSpec]
    params: list[ParamSpec]


class LayerSpec(BaseModel):
    name: str
    title: str
    description: str
    params: list[ParamSpec]


class Catalogue(BaseModel):
    components: list[ComponentSpec]
    layers: list[LayerSpec]
