"""Ready-made pipelines. Each is an ordinary graph that its user can go on to edit."""

from modelyard.tables.wording import quote, quote_all
from modelyard_training.graph import DatasetInfo, Graph
from modelyard_training.graph.builder import Builder
from modelyard_training.graph.gangs.sizes import with_workers
from modelyard_training.graph.params import Fault
from modelyard_training.graph.registry import components
from modelyard_training.templates import networks, tabular
from modelyard_training.templates.declare import Order, Template, TemplateError

_DECLARED = [
    tabular.auto,
    tabular.classification,
    tabular.regression,
    tabular.clustering,
    networks.cnn,
    tabular.text,
    networks.wide_and_deep,
    networks.mlp,
    tabular.scoring,
]
TEMPLATES: dict[str, Template] = {declared.template.name: declared.template for declared in _DECLARED}

__all__ = ["TEMPLATES", "Template", "TemplateError", "build"]


def build(
    template: str,
    *,
    dataset: DatasetInfo,
    target: str = "",
    model_name: str,
    budget_seconds: float | None = None,
    workers: int = 1,
) -> Graph:
    """A template's graph, reading the dataset's latest version. `analyse` reports a bad target or name."""
    declared = next((declared for declared in _DECLARED if declared.template.name == template), None)
    if declared is None:
        raise TemplateError(f"There is no template called {quote(template)}. Use {quote_all(list(TEMPLATES), 12)}.")
    needs = declared.template
    has_images = any(column.type == "image" for column in dataset.columns)
    if needs.data == "images" and not has_images:
        raise TemplateError(f"The template {quote(template)} needs images, and {quote(dataset.name)} has none.")
    if needs.data == "table" and has_images:
        raise TemplateError(f'{quote(dataset.name)} holds images. Use the template "cnn".')
    target = target or ("label" if has_images else "")
    if needs.target == "required" and not target:
        raise TemplateError(f"The template {quote(template)} needs a target: the column to predict.")
    builder = Builder()
    declared.draw(builder, Order(dataset, target, model_name, budget_seconds))
    try:
        return _written_out(with_workers(builder.graph(), workers))
    except Fault:
        raise TemplateError(
            f"The template {quote(template)} runs on one worker. Give that more CPUs, or use a network's template: "
            f"{quote_all([network.template.name for network in networks.ALL])}."
        ) from None


def _written_out(graph: Graph) -> Graph:
    """With every parameter stated, a node keeps its meaning if a default changes."""
    for node in graph.nodes:
        node.params = {param.name: param.default for param in components()[node.component].spec.params} | node.params
    return graph
