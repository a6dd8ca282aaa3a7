"""How many workers a graph asks for."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError

from modelyard_training.graph.format import Graph, Node
from modelyard_training.graph.params import Fault
from modelyard_training.graph.registry import components

# A component with a parameter of this name can use `Step.gang`.
WORKERS = "workers"

_WHOLE = TypeAdapter(int)


def asked_by(params: Mapping[str, Any]) -> int:
    """Of one node. What is no number counts as one, since analysis reports it."""
    try:
        return max(_WHOLE.validate_python(params.get(WORKERS, 1)), 1)
    except ValidationError:
        return 1


def widest(graph: Graph) -> Node | None:
    """The first of the nodes that ask for the most workers, if that is more than one."""
    node = max(_able(graph), key=lambda node: asked_by(node.params), default=None)
    return node if node and asked_by(node.params) > 1 else None


def workers_of(graph: Graph) -> int:
    """Nodes run one after another, so a run needs as many workers as its widest."""
    node = widest(graph)
    return asked_by(node.params) if node else 1


def with_workers(graph: Graph, workers: int) -> Graph:
    """A copy in which each node that can use several workers asks for this many. Raises `Fault` if none can."""
    changed = {
        node.id: node.model_copy(update={"params": node.params | {WORKERS: workers}})
        for node in _able(graph)
        if node.params.get(WORKERS, 1) != workers
    }
    if workers > 1 and not any(_able(graph)):
        raise Fault(
            f"Only a Train node can use {workers:,} workers, and this pipeline has none. Train a network, or ask for "
            "one worker with more CPUs."
        )
    return graph.model_copy(update={"nodes": [changed.get(node.id, node) for node in graph.nodes]})


def _able(graph: Graph) -> Iterator[Node]:
    known = components()
    return (
        node for node in graph.nodes if node.component in known and WORKERS in known[node.component].params.model_fields
    )
