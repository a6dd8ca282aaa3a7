"""The metrics that a pipeline's nodes log, as far as can be told before it runs."""

from typing import get_args

from modelyard.core.errors import Invalid
from modelyard.tables.wording import quote, quote_all, suggest
from modelyard_training.components.judging._metrics import Metric
from modelyard_training.graph import Graph
from modelyard_training.graph.format import Node
from modelyard_training.sweeps.plan import Plan

_VALIDATION = "validation_loss"
_CURVES = {
    "train": (_VALIDATION, "loss"),
    "boosted_trees": (_VALIDATION, "loss"),
    "random_forest": (_VALIDATION, "loss"),
    "auto": (_VALIDATION,),
    "linear": ("loss",),
    "kmeans": ("inertia",),
}
_JUDGES = ("evaluate", "cross_validate")
_SCORES = tuple(name for name in get_args(Metric) if name != "auto")


def curves_of(graph: Graph) -> list[str]:
    return [f"{node.id}/{name}" for node in graph.nodes for name in _CURVES.get(node.component, ())]


def scores_of(graph: Graph) -> list[str]:
    """Of every task. Which of them a model gets is known once it has been judged."""
    return [f"{node.id}/{name}" for node in graph.nodes if node.component in _JUDGES for name in _SCORES]


def node_behind(graph: Graph, metric: str) -> Node | None:
    return next((node for node in graph.nodes if node.id == metric.partition("/")[0]), None)


def learner_behind(graph: Graph, node: Node) -> Node | None:
    """The node whose model this one judges, or itself if it judges none."""
    if node.component not in _JUDGES:
        return node
    sources = [edge.source for edge in graph.edges if (edge.target, edge.target_port) == (node.id, "model")]
    return next((other for other in graph.nodes if other.id in sources), None)


def checked(graph: Graph, plan: Plan) -> Plan:
    """With metrics named in full, and with the defaults that suit the node behind the objective."""
    objective, pruning = plan.objective.model_copy(), plan.pruning.model_copy()
    objective.metric = _full_name(graph, objective.metric)
    node = node_behind(graph, objective.metric)
    assert node is not None
    if objective.metric == f"{node.id}/{_VALIDATION}":
        # The learner keeps the model of its best round.
        objective.summary = objective.summary or "best"
    if pruning.metric:
        pruning.metric = _full_name(graph, pruning.metric)
    elif node.component in _JUDGES:
        learner = learner_behind(graph, node)
        if learner and (curve := f"{learner.id}/{_VALIDATION}") in curves_of(graph):
            pruning.metric, pruning.goal = curve, "minimize"
        else:
            pruning.method = "none"
    return plan.model_copy(update={"objective": objective, "pruning": pruning})


def _full_name(graph: Graph, metric: str) -> str:
    known = [*curves_of(graph), *scores_of(graph)]
    matches = [name for name in known if metric in (name, name.partition("/")[2])]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise Invalid(f"The metric {quote(metric)} could be {quote_all(matches)}. Name one of them in full.")
    if not known:
        raise Invalid("This pipeline logs no metric to go by. Add a learner, and an Evaluate node.")
    hint = suggest(metric, known) or f" There are {quote_all(known, 12)}."
    raise Invalid(f"No node of this pipeline logs {quote(metric)}.{hint}")
