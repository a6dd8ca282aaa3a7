"""From a graph of layers to keel modules. Shapes come from tracing those same modules."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

import keel
from keel.random import KeyArray
from modelyard.tables.wording import quote, suggest
from modelyard_training.components.layers import DenseParams, Shape
from modelyard_training.graph import registry
from modelyard_training.graph.findings import LayerShape
from modelyard_training.graph.format import INPUT, OUTPUT, Architecture, LayerNode
from modelyard_training.graph.ordering import in_order
from modelyard_training.graph.params import Fault, Params, parse_params


@dataclass(frozen=True)
class _Link:
    """A sound layer, and the one that feeds it."""

    id: str
    layer: str
    params: Params
    source: str


def inspect_layers(architecture: Architecture) -> tuple[list[_Link], list[Fault]]:
    """The layers that can be built, each after its source, and the faults of the others."""
    faults: list[Fault] = []
    links: dict[str, _Link] = {}
    uses = Counter([INPUT, OUTPUT, *(node.id for node in architecture.layers)])
    nodes = {node.id: node for node in architecture.layers if uses[node.id] == 1}
    for id in uses:
        if uses[id] > 1:
            faults.append(_fault(f"The id {quote(id)} is already in use. Give this layer another.", id))
    for node in nodes.values():
        link, messages = _inspect(node, set(uses) - {OUTPUT})
        faults += [_fault(message, node.id) for message in messages]
        if link:
            links[node.id] = link

    order, cycle = in_order({id: node.inputs for id, node in nodes.items()})
    if cycle:
        route = " → ".join(map(quote, [*cycle[:10], cycle[0]]))
        faults.append(_fault(f"The layers form a cycle: {route}. Delete one of its wires.", cycle[0]))
    if architecture.output not in uses or architecture.output == OUTPUT:
        faults.append(_fault("The network's output is not wired. Connect the last layer to it.", OUTPUT))
    else:
        feeding = {architecture.output, *(source for node in nodes.values() for source in node.inputs)}
        for node in nodes.values():
            if node.id not in feeding:
                faults.append(_fault(f"{_name(node)} leads nowhere. Wire it onwards or delete it.", node.id))

    reached: dict[str, _Link] = {}
    for id in order:
        if id in links and (links[id].source == INPUT or links[id].source in reached):
            reached[id] = links[id]
    return list(reached.values()), faults


def layer_shapes(architecture: Architecture, width: int, outputs: int) -> list[LayerShape]:
    """The shape after the input, and after each layer that is soundly wired to it."""
    shapes = {INPUT: LayerShape(id=INPUT, shape=[width], parameters=0)}
    for link in _with_head(architecture, outputs):
        shape, parameters = _trace(link.layer, link.params, tuple(shapes[link.source].shape))
        shapes[link.id] = LayerShape(id=link.id, shape=list(shape), parameters=parameters)
    return list(shapes.values())


def build(architecture: Architecture, width: int, outputs: int, key: KeyArray) -> keel.nn.Sequential:
    """A network with fresh weights. Without faults, layers of one input each can only form a chain."""
    shapes = {entry.id: tuple(entry.shape) for entry in layer_shapes(architecture, width, outputs)}
    return keel.nn.Sequential(
        [
            registry.layers()[link.layer].build(link.params, shapes[link.source], keel.random.fold_in(key, position))
            for position, link in enumerate(_with_head(architecture, outputs))
        ]
    )


def _with_head(architecture: Architecture, outputs: int) -> list[_Link]:
    links, _ = inspect_layers(architecture)
    if architecture.output is not None and architecture.output in (INPUT, *(link.id for link in links)):
        links.append(_Link(OUTPUT, "dense", DenseParams(units=outputs), architecture.output))
    return links


@lru_cache(maxsize=4096)
def _trace(layer: str, params: Params, shape: Shape) -> tuple[Shape, int]:
    """A layer's output shape and its number of weights. The layer is built under tracing, so nothing is allocated."""

    def apply(key: KeyArray, row: keel.Array) -> tuple[keel.Array, keel.nn.Module]:
        module = registry.layers()[layer].build(params, shape, key)
        return module(row), module

    output, module = keel.eval_shape(apply, keel.random.key(0), keel.ShapeDtypeStruct(shape, np.float32))
    return tuple(output.shape), sum(math.prod(leaf.shape) for leaf in keel.tree.leaves(module))


def _inspect(node: LayerNode, known: set[str]) -> tuple[_Link | None, list[str]]:
    declared = registry.layers().get(node.layer)
    if declared is None:
        return None, [f"There is no layer called {quote(node.layer)}.{suggest(node.layer, registry.layers())}"]
    params, faults = parse_params(declared.params, node.params, _name(node))
    messages = [fault.message for fault in faults]
    if len(node.inputs) > 1:
        messages.append(f"{_name(node)} has {len(node.inputs)} inputs but takes only one. Delete the others.")
    elif not node.inputs or node.inputs[0] not in known:
        messages.append(f"{_name(node)} has no input. Wire it to the network's input or to another layer.")
    return (None if messages or params is None else _Link(node.id, node.layer, params, node.inputs[0])), messages


def _name(node: LayerNode) -> str:
    declared = registry.layers().get(node.layer)
    return f"{declared.spec.title if declared else 'The layer'} {quote(node.id)}"


def _fault(message: str, layer: str) -> Fault:
    return Fault(message, param="architecture", layer=layer)
