"""What is known about a pipeline before it runs."""

from collections.abc import Callable

from pydantic import BaseModel, ConfigDict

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


class _Finding(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)


class Problem(_Finding):
    """A fault that stops the pipeline from running, and where to mark it."""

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
    """The columns that reach a node, a line for its card, and a network's shapes."""

    columns: list[Column] = []
    summary: str | None = None
    shapes: list[LayerShape] = []


class Analysis(_Finding):
    problems: list[Problem]
    nodes: dict[str, NodeAnalysis]
