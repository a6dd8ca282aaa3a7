"""The stored form of a pipeline.

Parsing checks only what storage needs. A draft may be incomplete or wrong in any other way; `analyse` says how.
"""

import json
from collections import Counter
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field, field_validator

MAX_NODES = 500
MAX_EDGES = 2000
MAX_LAYERS = 200
MAX_PARAMETERS = 50
MAX_BLOCKS = 50
MAX_PARAMS_CHARACTERS = 200_000
MAX_PARAMS_DEPTH = 12

# The ids by which an architecture and its shapes name the network's two ends.
INPUT = "input"
OUTPUT = "output"


def _check_storable(value: object, depth: int = 0) -> None:
    if depth > MAX_PARAMS_DEPTH:
        raise ValueError(f"parameters nest more than {MAX_PARAMS_DEPTH} levels deep")
    if isinstance(value, str) and "\0" in value:
        raise ValueError("text cannot hold a NUL character")
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list | tuple):
        for item in value:
            _check_storable(item, depth + 1)


def _storable_params(params: dict[str, Any]) -> dict[str, Any]:
    _check_storable(params)
    try:
        size = len(json.dumps(params, allow_nan=False, ensure_ascii=False).encode())
    except (TypeError, ValueError):
        raise ValueError("parameters must be JSON, with finite numbers and valid text") from None
    if size > MAX_PARAMS_CHARACTERS:
        raise ValueError(f"parameters take more than {MAX_PARAMS_CHARACTERS:,} characters")
    return params


Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
Name = Annotated[str, Field(max_length=64, pattern=r"^[^\x00]*$")]
Coordinate = Annotated[float, Field(ge=-1e7, le=1e7, allow_inf_nan=False)]
ParamValues = Annotated[dict[str, Any], AfterValidator(_storable_params)]
Scalar = Annotated[bool | int | float | str, AfterValidator(lambda value: _storable_params({"": value})[""])]
Scalars = Annotated[dict[str, Scalar], AfterValidator(_storable_params)]


class Position(BaseModel):
    """A card's top left corner on the canvas, in pixels."""

    x: Coordinate = 0
    y: Coordinate = 0


class Node(BaseModel):
    """One use of a component. A parameter that is left out takes its default."""

    id: Id
    component: Name
    label: Name = Field(default="", description="What the canvas and messages call it, if not its component's title.")
    params: ParamValues = {}
    position: Position = Position()


class Edge(BaseModel):
    """A wire from an output port to an input port."""

    source: Id
    source_port: Name
    target: Id
    target_port: Name


class Note(BaseModel):
    """Text on the canvas, which a run ignores."""

    id: Id
    text: str = Field(default="", max_length=10_000, pattern=r"^[^\x00]*$")
    position: Position = Position()
    width: float = Field(default=220, ge=40, le=5000)
    height: float = Field(default=120, ge=40, le=5000)


class Parameter(BaseModel):
    """A value that each run may set. Nodes use it as `${name}`."""

    name: str = Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]{0,63}$")
    type: Literal["text", "integer", "number", "boolean", "date"] = "text"
    default: Scalar = ""
    description: str = Field(default="", max_length=300, pattern=r"^[^\x00]*$")


class Graph(BaseModel):
    """A pipeline."""

    format: Literal[1] = 1
    nodes: list[Node] = Field(default=[], max_length=MAX_NODES)
    edges: list[Edge] = Field(default=[], max_length=MAX_EDGES)
    notes: list[Note] = Field(default=[], max_length=MAX_NODES)
    parameters: list[Parameter] = Field(default_factory=list, max_length=MAX_PARAMETERS)
    arguments: Scalars = Field(default_factory=dict, description="In a run's copy, the value of each parameter.")

    @field_validator("nodes")
    @classmethod
    def _have_their_own_ids(cls, nodes: list[Node]) -> list[Node]:
        if repeated := [id for id, uses in Counter(node.id for node in nodes).items() if uses > 1]:
            raise ValueError(f'two nodes have the id "{repeated[0]}"')
        return nodes


class LayerNode(BaseModel):
    """One layer of a network. `layer` is a name from the catalogue; each of `inputs` is a layer's id or "input"."""

    id: Id
    layer: Name
    params: ParamValues = {}
    inputs: list[Id] = Field(default=[], max_length=MAX_LAYERS)
    position: Position = Position()


class LayerBlock(BaseModel):
    """Layers that a `block` layer runs by name. Among them, "input" is whatever reaches that layer."""

    name: Id
    layers: list[LayerNode] = Field(default=[], max_length=MAX_LAYERS)
    output: Id | None = INPUT


class Architecture(BaseModel):
    """A graph of layers. A Dense layer sized for the target follows `output`, which is null while it is unwired."""

    layers: list[LayerNode] = Field(default=[], max_length=MAX_LAYERS)
    output: Id | None = INPUT
    blocks: list[LayerBlock] = Field(default=[], max_length=MAX_BLOCKS)
