"""How a trial's graph differs from its pipeline's: it writes nothing, and it always keeps a model."""

from collections.abc import Sequence

from modelyard.core.errors import Invalid
from modelyard.tables.wording import quote
from modelyard_training.graph import Graph
from modelyard_training.graph.format import Edge, Node, Position
from modelyard_training.graph.registry import components
from modelyard_training.sweeps.subjects.canvas_metrics import learner_behind, node_behind

_WRITERS = ("write_connection", "write_dataset")
KEEPER = "sweep-keeps-model"
_ASIDE = (260, 100)


def without_writers(graph: Graph) -> Graph:
    nodes = [node for node in graph.nodes if node.component not in _WRITERS]
    ids = {node.id for node in nodes}
    return graph.model_copy(update={"nodes": nodes, "edges": [edge for edge in graph.edges if edge.target in ids]})


def for_a_trial(graph: Graph, objective: str) -> Graph:
    graph = without_writers(graph)
    nodes, edges = graph.nodes, graph.edges
    judge = node_behind(graph, objective)
    learner = judge and learner_behind(graph, judge)
    if judge and learner and not any(map(_keeps_a_model, nodes)):
        position = Position(x=judge.position.x + _ASIDE[0], y=judge.position.y + _ASIDE[1])
        nodes.append(Node(id=KEEPER, component="register", label="Keep the model", position=position))
        edges.append(Edge(source=learner.id, source_port="model", target=KEEPER, target_port="model"))
        if judge != learner:
            edges.append(Edge(source=judge.id, source_port="report", target=KEEPER, target_port="report"))
    return graph


def require_kept(graph: Graph, names: Sequence[str]) -> None:
    writers = {node.id for node in graph.nodes if node.component in _WRITERS}
    if name := next((name for name in names if "." in name and name.partition(".")[0] in writers), None):
        raise Invalid(f"{quote(name)} would change nothing: trials leave out the nodes that write.")


def _keeps_a_model(node: Node) -> bool:
    component = components().get(node.component)
    defaults = {spec.name: spec.default for spec in component.spec.params} if component else {}
    return node.component == "register" or bool((defaults | node.params).get("model_name"))
