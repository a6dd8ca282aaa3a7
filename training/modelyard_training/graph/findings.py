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
    """What a layer gives for one row, how many weights it has, and the operations that it takes for one row.

    A layer inside a block has a path as its id, such as "stage/conv", and the numbers of the first repetition.
    """

    id: str
    shape: list[int]
    parameters: int
    flops: int = 0


class Remedy(_Finding):
    """A mismatch at `layer` is mended by a new layer of the kind `insert` on the wire from `source`."""

    layer: str
    source: str
    insert: str


class NetworkAnalysis(_Finding):
    """A network's totals. Training with Adam needs about `fixed_bytes`, and `row_bytes` for each row of a batch.

    `columns` has, for each kind of input layer, the columns that it can read.
    """

    parameters: int
    flops: int
    fixed_bytes: int
    row_bytes: int
    columns: dict[str, list[Column]]
    remedies: list[Remedy]


class NodeAnalysis(_Finding):
    """The columns that reach a node (by its first table, and by port), a line for its card, and a network's shapes."""

    columns: list[Column] = []
    inputs: dict[str, list[Column]] = {}
    summary: str | None = None
    shapes: list[LayerShape] = []
    network: NetworkAnalysis | None = None


class Analysis(_Finding):
    """`problems` stop the pipeline from running; `warnings` do not."""

    problems: list[Problem]
    warnings: list[Problem] = []
    nodes: dict[str, NodeAnalysis]
