"""What differs between two graphs, briefly enough for a line of a history."""

from typing import Any, Literal

from pydantic import BaseModel

from modelyard_training.graph.format import Graph, Node

_NAMED = 5

Aspect = Literal["name", "wires", "notes", "parameters", "layout"]


class ChangedNode(BaseModel):
    component: str
    label: str


class ChangedNodes(BaseModel):
    count: int
    first: list[ChangedNode]


class PipelineChanges(BaseModel):
    added: ChangedNodes
    removed: ChangedNodes
    edited: ChangedNodes
    other: list[Aspect]


def between(before: Graph, after: Graph, *, renamed: bool) -> PipelineChanges:
    old, new = ({(node.id, node.component): node for node in graph.nodes} for graph in (before, after))
    pairs = [(old[key], new[key]) for key in new if key in old]
    kept = {node.id for node, _ in pairs}

    def wires(graph: Graph) -> set[tuple[Any, ...]]:
        """A wire that came or went with its node is no news."""
        return {tuple(dict(edge).values()) for edge in graph.edges if {edge.source, edge.target} <= kept}

    aspects: dict[Aspect, bool] = {
        "name": renamed,
        "wires": wires(before) != wires(after),
        "notes": before.notes != after.notes,
        "parameters": before.parameters != after.parameters,
        "layout": any(was.position != now.position for was, now in pairs),
    }
    return PipelineChanges(
        added=_listed([node for key, node in new.items() if key not in old]),
        removed=_listed([node for key, node in old.items() if key not in new]),
        edited=_listed([now for was, now in pairs if (was.params, was.label) != (now.params, now.label)]),
        other=[aspect for aspect, differs in aspects.items() if differs],
    )


def _listed(nodes: list[Node]) -> ChangedNodes:
    first = [ChangedNode(component=node.component, label=node.label) for node in nodes[:_NAMED]]
    return ChangedNodes(count=len(nodes), first=first)
