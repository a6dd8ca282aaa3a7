"""The datasets that a pipeline reads, found by the kind of its parameters."""

from collections.abc import Iterator
from dataclasses import dataclass

from modelyard_training.graph.findings import DatasetInfo, DatasetLookup
from modelyard_training.graph.format import Graph, Node
from modelyard_training.graph.params import parse_params, pickers
from modelyard_training.graph.registry import components


@dataclass(frozen=True)
class DatasetUse:
    node: Node
    id: str
    version: int | None
    version_param: str


def dataset_uses(graph: Graph) -> Iterator[DatasetUse]:
    for node in graph.nodes:
        component = components().get(node.component)
        if component is None:
            continue
        params, _ = parse_params(component.params, node.params, node.id)
        for name, picker in pickers(component.params).items():
            if picker.kind == "dataset" and params is not None:
                yield DatasetUse(node, getattr(params, name), getattr(params, picker.version), picker.version)


def pin_datasets(graph: Graph, datasets: DatasetLookup) -> tuple[Graph, list[DatasetInfo]]:
    """A copy of the graph with each dataset's version fixed, and those versions, once each.

    A dataset that cannot be found is left as it is, for `analyse` to report.
    """
    pinned = graph.model_copy(deep=True)
    found: dict[tuple[str, int | None], DatasetInfo | None] = {}
    for use in dataset_uses(pinned):
        if (use.id, use.version) not in found:
            found[use.id, use.version] = datasets(use.id, use.version)
        if info := found[use.id, use.version]:
            use.node.params[use.version_param] = info.version
    return pinned, list({(info.id, info.version): info for info in found.values() if info}.values())
