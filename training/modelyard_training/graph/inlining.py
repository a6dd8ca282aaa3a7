"""Replacing a node by the nodes that it chose to run, as Auto does."""

from collections.abc import Iterable

from modelyard_training.graph.builder import free_id
from modelyard_training.graph.format import Edge, Graph
from modelyard_training.graph.layout import arranged
from modelyard_training.graph.results import MadePipeline

# The source that a made pipeline's wires name for the table that came into the node.
INLET = "inlet"


def inlined(graph: Graph, pipelines: Iterable[MadePipeline]) -> Graph:
    """`graph` with the made nodes in place of those that made them, laid out afresh."""
    for made in pipelines:
        graph = _inlined(graph, made)
    return graph


def _inlined(graph: Graph, made: MadePipeline) -> Graph:
    feed = next(edge for edge in graph.edges if edge.target == made.node)
    nodes = [node for node in graph.nodes if node.id != made.node]
    taken, ids = {node.id for node in graph.nodes}, {INLET: feed.source}
    for node in made.graph.nodes:
        ids[node.id] = free_id(node.component, taken)
        taken.add(ids[node.id])
        nodes.append(node.model_copy(update={"id": ids[node.id]}))
    edges = [
        edge.model_copy(update={"source": ids[made.outlet]}) if edge.source == made.node else edge
        for edge in graph.edges
        if edge is not feed
    ]
    edges += [
        Edge(
            source=ids[edge.source],
            source_port=feed.source_port if edge.source == INLET else edge.source_port,
            target=ids[edge.target],
            target_port=edge.target_port,
        )
        for edge in made.graph.edges
    ]
    # Notes stood beside nodes that have now moved.
    return arranged(Graph(nodes=nodes, edges=edges, parameters=graph.parameters, arguments=graph.arguments))
