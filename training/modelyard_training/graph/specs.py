"""The catalogue: all that a palette or a form needs to know about components and layers."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel

from modelyard.tables import ColumnType
from modelyard_training.graph.format import Architecture

ParamKind = Literal[
    "integer",
    "number",
    "text",
    "boolean",
    "choice",
    "choices",
    "code",
    "records",
    "dataset",
    "connection",
    "model",
    "column",
    "columns",
    "architecture",
]
Language = Literal["formula", "sql", "python"]

# What a component does to a table, which decides whether it can be served and where it may stand.
#   columns: makes or drops columns row by row, and is part of the served model.
#   fitted:  the same, after learning from the rows that reach it.
#   rows:    picks or repeats rows, in training only.
#   split:   divides the rows into a part to learn from and a part to test on.
#   opaque:  makes a new table in a way that no bundle can repeat. Its columns count as raw.
Role = Literal["columns", "fitted", "rows", "split", "opaque", "other"]

# In the palette's order.
LayerGroup = Literal["Inputs", "Basic", "Convolution", "Pooling", "Normalisation", "Sequences", "Shapes", "Blocks"]


class PortSpec(BaseModel):
    """A port. A wire joins two ports of one type: `table`, `features`, `network`, `model` or `report`."""

    name: str
    type: str
    optional: bool = False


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
    # For a column: the input whose columns it names (by default the first table), and the types that suit it.
    port: str | None = None
    types: list[ColumnType] | None = None
    language: Language | None = None
    # For records: the parameters of each one.
    fields: list["ParamSpec"] | None = None
    # It applies only while each of these other parameters has one of the listed values.
    when: dict[str, list[str | bool]] = {}
    # And only while each of these is larger than the number.
    above: dict[str, float] = {}
    advanced: bool = False

    def applies(self, values: Mapping[str, Any]) -> bool:
        """`values` are those of its neighbours, with their defaults, and may not have been validated."""
        return all(values.get(name) in wanted for name, wanted in self.when.items()) and all(
            exceeds(values.get(name), bound) for name, bound in self.above.items()
        )


def exceeds(value: object, bound: float) -> bool:
    return isinstance(value, int | float) and value > bound


class ComponentSpec(BaseModel):
    name: str
    title: str
    description: str
    methods: str = ""
    category: str
    role: Role = "other"
    inputs: list[PortSpec]
    outputs: list[PortSpec]
    params: list[ParamSpec]


class LayerSpec(BaseModel):
    """A layer. `modules` names the classes of `keel.nn` that it offers."""

    name: str
    title: str
    description: str
    params: list[ParamSpec]
    group: LayerGroup = "Basic"
    modules: list[str] = []
    min_inputs: int = 1
    max_inputs: int = 1


class PresetSpec(BaseModel):
    """An architecture to start from. It suits features that the input layer `needs` can read."""

    name: str
    title: str
    description: str
    needs: str | None = None
    architecture: Architecture


class Catalogue(BaseModel):
    components: list[ComponentSpec]
    layers: list[LayerSpec]
    presets: list[PresetSpec] = []
