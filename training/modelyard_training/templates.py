"""Ready-made pipelines. Each is an ordinary graph that its user can go on to edit."""

import math
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from modelyard.tables.wording import quote, quote_all
from modelyard_training.graph import DatasetInfo, Edge, Graph, Node, Position, catalogue

_COLUMN_PITCH = 128
_ROW_PITCH = 112


class Template(BaseModel):
    name: str
    title: str
    description: str


TEMPLATES: dict[str, Template] = {
    "mlp": Template(
        name="mlp",
        title="Neural network",
        description="Predicts one column of a table from the others, with two hidden layers, and scores the result.",
    ),
}


def build(
    template: str, *, dataset: DatasetInfo, target: str, model_name: str, budget_seconds: float | None = None
) -> Graph:
    """A template's graph, reading the dataset's latest version. `analyse` reports a bad target or name."""
    if template not in TEMPLATES:
        raise ValueError(f"There is no template called {quote(template)}. Use {quote_all(list(TEMPLATES))}.")
    return _BUILDERS[template](dataset, target, model_name, budget_seconds)


def _mlp(dataset: DatasetInfo, target: str, model_name: str, budget_seconds: float | None) -> Graph:
    # Small tables need small batches to take enough steps; large ones need large batches and fewer passes.
    batch_size = 2 ** min(max(round(math.log2(max(dataset.rows, 1)) / 2) - 1, 4), 9)
    epochs = min(max(5_000_000 // max(dataset.rows, 1), 10), 100)
    training = {"batch_size": batch_size, "epochs": epochs, "model_name": model_name, "budget_seconds": budget_seconds}
    # The learning steps sit to the left, so that the wire from the test rows to Evaluate passes beside them.
    nodes = [
        _node("dataset", 1, 0, dataset=dataset.id),
        _node("split", 1, 1),
        _node("prepare", 0, 2, target=target),
        _node("network", 0, 3),
        _node("train", 0, 4, **training),
        _node("evaluate", 1, 5),
    ]
    wires = [
        ("dataset", "table", "split", "table"),
        ("split", "train", "prepare", "table"),
        ("prepare", "features", "network", "features"),
        ("network", "network", "train", "network"),
        ("train", "model", "evaluate", "model"),
        ("split", "test", "evaluate", "table"),
    ]
    edges = [Edge(source=source, source_port=out, target=to, target_port=port) for source, out, to, port in wires]
    return Graph(nodes=nodes, edges=edges)


def _node(component: str, column: int, row: int, **params: Any) -> Node:
    """A node with every parameter written out, so that it keeps its meaning if a default changes."""
    spec = next(spec for spec in catalogue().components if spec.name == component)
    return Node(
        id=component,
        component=component,
        params={param.name: param.default for param in spec.params} | params,
        position=Position(x=column * _COLUMN_PITCH, y=row * _ROW_PITCH),
    )


_BUILDERS: dict[str, Callable[[DatasetInfo, str, str, float | None], Graph]] = {"mlp": _mlp}
