"""The registered models that a pipeline reads, found by the kind of its parameters."""

from collections.abc import Iterator
from dataclasses import dataclass

from modelyard_training.graph.findings import ModelLookup
from modelyard_training.graph.format import Graph, Node
from modelyard_training.graph.params import parse_params, pickers
from modelyard_training.graph.registry import components


@dataclass(frozen=True)
class ModelUse:
    node: Node
    model: str
    version: int | None
    alias: str | None


def model_uses(graph: Graph) -> Iterator[ModelUse]:
    """Beside a parameter that picks a model stand `version` and `alias`."""
    for node in graph.nodes:
        component = components().get(node.component)
        if component is None:
            continue
        for name, picker in pickers(component.params).items():
            if picker.kind == "model" and (params := parse_params(component.params, node.params, node.id)[0]):
                values = dict(params)
                yield ModelUse(node, values[name], values["version"], values["alias"])


def pin_models(graph: Graph, models: ModelLookup) -> Graph:
    """A copy of the graph with each model's version fixed. One that cannot be found is left for `analyse` to report."""
    pinned = graph.model_copy(deep=True)
    for use in model_uses(pinned):
        if info := models(use.model, use.version, use.alias):
            use.node.params["version"] = info.version
    return pinned
