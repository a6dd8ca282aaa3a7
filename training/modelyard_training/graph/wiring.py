"""Checking a graph's nodes and wires, before any parameter is looked at."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from modelyard.tables.wording import quote, suggest
from modelyard_training.graph.arguments import Arguments
from modelyard_training.graph.declare import Component
from modelyard_training.graph.findings import Problem
from modelyard_training.graph.format import Edge, Graph, Node
from modelyard_training.graph.ordering import in_order
from modelyard_training.graph.params import Fault
from modelyard_training.graph.registry import components
from modelyard_training.graph.specs import PortSpec


@dataclass
class WiredNode:
    """A node of a known component, with the one sound wire into each port that has one.

    Its parameters have values in place of each `${name}`, and `faults` are those for which that failed.
    """

    node: Node
    component: Component
    inputs: dict[str, Edge] = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)

    @property
    def title(self) -> str:
        return self.node.label or self.component.spec.title


def wire(graph: Graph) -> tuple[list[WiredNode], list[Problem]]:
    """The nodes in running order, followed by any that a cycle holds up."""
    arguments = Arguments(graph)
    problems = [Problem(message=fault.message) for fault in arguments.faults]
    if not graph.nodes:
        problems.append(Problem(message="The pipeline is empty. Add a Dataset node to begin."))
    ids = {node.id for node in graph.nodes}
    wired: dict[str, WiredNode] = {}
    for node in graph.nodes:
        if node.component not in components():
            message = f"There is no component called {quote(node.component)}.{suggest(node.component, components())}"
            problems.append(Problem(message=message, node=node.id))
        else:
            component = components()[node.component]
            params, faults = arguments.fill_node(component, node.params)
            wired[node.id] = WiredNode(node.model_copy(update={"params": params}), component, faults=faults)

    sources: dict[str, set[str]] = {id: set() for id in wired}
    arriving: dict[tuple[str, str], list[Edge]] = {}
    for edge in graph.edges:
        if absent := [id for id in (edge.source, edge.target) if id not in ids]:
            message = f"A wire ends at {quote(absent[0])}, which is not a node of this pipeline. Delete the wire."
            problems.append(Problem(message=message, node=edge.target if edge.target in ids else None))
        elif edge.target in wired:
            sources[edge.target].add(edge.source)
            arriving.setdefault((edge.target, edge.target_port), []).append(edge)

    order, cycle = in_order(sources)
    if cycle:
        route = " → ".join(wired[id].title for id in [*cycle[:10], cycle[0]])
        problems.append(Problem(message=f"The wires form a cycle: {route}. Delete one of them.", node=cycle[0]))

    for id, target in wired.items():
        for port in target.component.spec.inputs:
            if fault := _connect(target, port, arriving.pop((id, port.name), []), wired):
                problems.append(Problem(message=fault, node=id, port=port.name))
    for id, name in arriving:
        problems.append(Problem(message=f"{wired[id].title} has no input called {quote(name)}.", node=id, port=name))
    return [wired[id] for id in dict.fromkeys([*order, *wired])], problems


def upstream(nodes: Mapping[str, WiredNode], ids: Iterable[str]) -> set[str]:
    """These nodes and all that feed them."""
    found, pending = set(), list(ids)
    while pending:
        if (id := pending.pop()) not in found and id in nodes:
            found.add(id)
            pending += [edge.source for edge in nodes[id].inputs.values()]
    return found


def up_to(graph: Graph, last: str) -> Graph:
    """The part of a graph that one node needs. It follows every wire, sound or not, so that analysis sees them."""
    sources: dict[str, list[str]] = {}
    for edge in graph.edges:
        sources.setdefault(edge.target, []).append(edge.source)
    kept, pending = set(), [last]
    while pending:
        if (id := pending.pop()) not in kept:
            kept.add(id)
            pending += sources.get(id, [])
    nodes = [node for node in graph.nodes if node.id in kept]
    return graph.model_copy(update={"nodes": nodes, "edges": [edge for edge in graph.edges if edge.target in kept]})


def on_paths(nodes: Mapping[str, WiredNode], first: Edge, last: Edge) -> list[WiredNode]:
    """In running order, the nodes that lead from the port where `first` starts to the one where `last` starts."""
    feeding, start = upstream(nodes, [last.source]), (first.source, first.source_port)
    found: dict[str, WiredNode] = {}
    for id, wired in nodes.items():
        edges = wired.inputs.values()
        if id in feeding and any(edge.source in found or (edge.source, edge.source_port) == start for edge in edges):
            found[id] = wired
    return list(found.values())


def _connect(target: WiredNode, port: PortSpec, edges: list[Edge], wired: dict[str, WiredNode]) -> str | None:
    place = f"The {quote(port.name)} input of {target.title}"
    if not edges and port.optional:
        return None
    if not edges:
        return f"{place} is not wired. Connect it to {_providers(port.type)}."
    if len(edges) > 1:
        return f"{place} has {len(edges)} wires but takes only one. Delete the others."
    (edge,) = edges
    source = wired.get(edge.source)
    if source is None:
        return None
    given = next((output for output in source.component.spec.outputs if output.name == edge.source_port), None)
    if given is None:
        return f"{place} is wired to {quote(edge.source_port)}, which is not an output of {source.title}."
    if given.type != port.type:
        return (
            f"{place} takes the type {port.type}, but {source.title} gives {given.type}. "
            f"Connect it to {_providers(port.type)}."
        )
    target.inputs[port.name] = edge
    return None


def _providers(port_type: str) -> str:
    if port_type == "table":
        return "Dataset or Split, or another step that gives a table"
    specs = [component.spec for component in components().values()]
    return " or ".join([spec.title for spec in specs if any(port.type == port_type for port in spec.outputs)][:3])
