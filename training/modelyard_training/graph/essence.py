"""What a graph does, apart from how it is drawn and from the defaults that it spells out."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from modelyard_training.graph.format import Architecture, Graph, LayerBlock, LayerNode
from modelyard_training.graph.registry import components, layers
from modelyard_training.graph.specs import ParamSpec


def chosen(specs: Sequence[ParamSpec], params: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters that are not at their defaults, in the order of the form."""
    kept = {}
    for spec in specs:
        value = params.get(spec.name, spec.default)
        if spec.name in params and (spec.required or value != spec.default):
            if spec.fields and isinstance(value, list):
                value = [chosen(spec.fields, record) if isinstance(record, dict) else record for record in value]
            kept[spec.name] = value
    known = {spec.name for spec in specs}
    return kept | {name: value for name, value in params.items() if name not in known}


def chosen_of_layer(layer: LayerNode) -> dict[str, Any]:
    return chosen(layers()[layer.layer].spec.params if layer.layer in layers() else [], layer.params)


def essence(graph: Graph) -> object:
    """Equal for two graphs that run alike."""
    nodes = {}
    for node in graph.nodes:
        specs = components()[node.component].spec.params if node.component in components() else []
        params = chosen(specs, node.params)
        for spec in specs:
            if spec.kind == "architecture":
                params[spec.name] = _of_architecture(node.params.get(spec.name, spec.default))
        nodes[node.id] = node.component, node.label, params
    return nodes, {tuple(dict(edge).values()) for edge in graph.edges}, graph.parameters


def _of_architecture(value: Any) -> object:
    try:
        architecture = Architecture.model_validate(value)
    except ValidationError:
        return value
    return _of_layers(architecture), {block.name: _of_layers(block) for block in architecture.blocks}


def _of_layers(part: Architecture | LayerBlock) -> object:
    return {layer.id: (layer.layer, chosen_of_layer(layer), layer.inputs) for layer in part.layers}, part.output
