"""What a running pipeline needs from the process around it."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, Protocol

from modelyard.tables import Table
from modelyard_training.graph.cache.signature import Cause
from modelyard_training.graph.endings import Ending
from modelyard_training.graph.findings import DatasetInfo, ModelInfo

NodeState = Literal["running", "succeeded", "failed"]


class NodeFailure(Exception):
    """A node stopped for a reason that its user can mend. `node` is empty when the fault is the whole graph's."""

    def __init__(self, node: str, message: str) -> None:
        super().__init__(node, message)
        self.node = node
        self.message = message

    def __str__(self) -> str:
        return self.message


class Context(Protocol):
    @property
    def outputs(self) -> Path:
        """The folder that receives bundles, predictions and `results.json`."""

    @property
    def log_arrays(self) -> Callable[[Mapping[str, Any], int], None] | None:
        """What records the distributions of named arrays at a step, if anybody would see them."""

    def describe_dataset(self, id: str, version: int | None, /) -> DatasetInfo: ...

    def dataset_digest(self, id: str, version: int | None, /) -> str:
        """Equal for datasets that load alike, whatever their names and versions."""

    def load_dataset(self, id: str, version: int | None, /) -> Table: ...

    def load_model(self, name_or_id: str, version: int | None, /) -> tuple[ModelInfo, Path]:
        """A registered model, and where its bundle lies."""

    def load_source(self, node: str, /) -> Table:
        """The rows that were fetched for a node that reads a connection."""

    def node_state(self, node: str, state: NodeState, message: str = "", /) -> None: ...

    def node_started(self, node: str, causes: list[Cause], /) -> None:
        """Marks the node as running. `causes` say why it is not taken from the cache."""

    def node_ended(self, node: str, ending: Ending, /) -> None:
        """Marks the node as succeeded."""

    def log(self, line: str, /) -> None: ...

    def metric(self, node: str, name: str, step: int, value: float, /) -> None:
        """Record one point of a curve. The value is finite."""

    def progress(self, node: str, fraction: float, /) -> None: ...
