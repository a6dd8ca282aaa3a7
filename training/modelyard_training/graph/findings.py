"""What is known about a pipeline before it runs."""

from collections.abc import Callable

from pydantic import BaseModel, ConfigDict

from modelyard.bundle import Manifest
from modelyard.tables import Column


class DatasetInfo(BaseModel):
    """One version of a dataset, without its rows."""

    id: str
    name: str
    version: int
    rows: int
    columns: list[Column]
    kind: str = "table"


# Finds a dataset by its id and version; a version of None means the latest.
DatasetLookup = Callable[[str, int | None], DatasetInfo | None]


class ModelInfo(BaseModel):
    """One version of a registered model, without its bundle."""

    id: str
    name: str
    version: int
    manifest: Manifest
    metrics: dict[str, float] = {}


# Finds a model by its name or id, and a version or else an alias; with neither, the latest.
ModelLookup = Callable[[str, int | None, str | None], ModelInfo | None]


class _Finding(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)


class Problem(_Finding):
    """Something wrong with a pipeline, and where to mark it."""

    message: str
    node: str | None = None
    port: str | None = None
    param: str | None = None
    layer: str | None = None


class LayerShape(_Finding):
    """What a layer gives for one row, and how many weights it has."""

    id: str
    shape: list[int]
    parameters: int


class NodeAnalysis(_Finding):
    """The columns that reach a node (by its first table, and by port), a line for its card, and a network's shapes."""

    columns: list[Column] = []
    inputs: dict[str, list[Column]] = {}
    summary: str | None = None
    shapes: list[LayerShape] = []


class Analysis(_Finding):
    """`problems` stop the pipeline from running; `warnings` do not."""

    problems: list[Problem]
    warnings: list[Problem] = []
    nodes: dict[str, NodeAnalysis]
