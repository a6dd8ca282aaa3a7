"""Checking the layers and wires of a network or a block, before any shape is known."""

from collections import Counter
from dataclasses import dataclass

from modelyard.tables.wording import count, quote, suggest
from modelyard_training.graph import registry
from modelyard_training.graph.format import INPUT, OUTPUT, Architecture, LayerBlock, LayerNode
from modelyard_training.graph.ordering import in_order
from modelyard_training.graph.params import Fault, Params, parse_params
from modelyard_training.graph.specs import LayerSpec


@dataclass(frozen=True)
class Link:
    """A sound layer, and those that feed it. `name` is what messages call it."""

    id: str
    name: str
    layer: str
    params: Params
    sources: tuple[str, ...]


@dataclass(frozen=True)
class Wiring:
    """The sound layers, each after its sources, and the faults of the others."""

    links: list[Link]
    output: str | None
    faults: list[Fault]


def wiring_of(graph: Architecture | LayerBlock) -> Wiring:
    whole = "network" if isinstance(graph, Architecture) else "block"
    faults: list[Fault] = []
    links: dict[str, Link] = {}
    uses = Counter([INPUT, OUTPUT, *(node.id for node in graph.layers)])
    nodes = {node.id: node for node in graph.layers if uses[node.id] == 1}
    for id in uses:
        if uses[id] > 1:
            faults.append(fault_at(id, f"The id {quote(id)} is already in use. Give this layer another."))
    known = set(uses) - {OUTPUT}
    for node in nodes.values():
        link, messages = _inspect(node, known, whole)
        faults += [fault_at(node.id, message) for message in messages]
        if link:
            links[node.id] = link

    order, cycle = in_order({id: node.inputs for id, node in nodes.items()})
    if cycle:
        route = " → ".join(map(quote, [*cycle[:10], cycle[0]]))
        faults.append(fault_at(cycle[0], f"The layers form a cycle: {route}. Delete one of its wires."))
    if graph.output not in known:
        faults.append(fault_at(OUTPUT, f"The {whole}'s output is not wired. Connect the last layer to it."))
    else:
        feeding = {graph.output, *(source for node in nodes.values() for source in node.inputs)}
        for node in nodes.values():
            if node.id not in feeding:
                faults.append(fault_at(node.id, f"{_name(node)} leads nowhere. Wire it onwards or delete it."))
    return Wiring([links[id] for id in order if id in links], graph.output, faults)


def fault_at(layer: str, message: str) -> Fault:
    return Fault(message, param="architecture", layer=layer)


def _inspect(node: LayerNode, known: set[str], whole: str) -> tuple[Link | None, list[str]]:
    declared = registry.layers().get(node.layer)
    if declared is None:
        return None, [f"There is no layer called {quote(node.layer)}.{suggest(node.layer, registry.layers())}"]
    params, faults = parse_params(declared.params, node.params, _name(node))
    messages = [fault.message for fault in faults]
    sources = tuple(source for source in node.inputs if source in known)
    if complaint := _complaint(declared.spec, len(sources), whole):
        messages.append(f"{_name(node)} {complaint}")
    return (None if messages or params is None else Link(node.id, _name(node), node.layer, params, sources)), messages


def _complaint(spec: LayerSpec, wires: int, whole: str) -> str | None:
    if not spec.max_inputs and whole == "block":
        return "reads columns, which a block cannot do. Move it out of the block."
    if wires > spec.max_inputs:
        most = {0: "none", 1: "only one"}.get(spec.max_inputs, f"at most {spec.max_inputs}")
        remedy = "Join them with an Add or a Concatenate first." if spec.max_inputs == 1 else "Delete the others."
        return f"has {count(wires, 'input')} but takes {most}. {remedy}"
    if spec.min_inputs and not wires:
        return f"has no input. Wire it to the {whole}'s input or to another layer."
    if wires < spec.min_inputs:
        return f"has {count(wires, 'input')} but joins at least {spec.min_inputs}. Wire another layer to it."
    return None


def _name(node: LayerNode) -> str:
    declared = registry.layers().get(node.layer)
    return f"{declared.spec.title if declared else 'The layer'} {quote(node.id)}"
