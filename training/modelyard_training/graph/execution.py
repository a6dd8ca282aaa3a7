"""Running a pipeline."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from modelyard.bundle import BundleError
from modelyard.tables import TableError
from modelyard_training.graph.analysis import analyse
from modelyard_training.graph.context import Context, NodeFailure
from modelyard_training.graph.datasets import dataset_uses
from modelyard_training.graph.declare import Step
from modelyard_training.graph.findings import DatasetInfo
from modelyard_training.graph.format import Graph
from modelyard_training.graph.params import Fault
from modelyard_training.graph.results import RESULTS_FILE, Results
from modelyard_training.graph.wiring import wire


def execute(graph: Graph, context: Context) -> None:
    """Run every node, then write `results.json`. The first node to fail is marked so and stops the run."""
    _check(graph, context)
    context.outputs.mkdir(parents=True, exist_ok=True)
    results = Results(models=[], reports=[])
    values: dict[str, dict[str, Any]] = {}
    for wired in wire(graph)[0]:
        id, component = wired.node.id, wired.component
        context.node_state(id, "running", "")
        with _failing_as(id, context):
            params = component.params.model_validate(wired.node.params)
            inputs = {port: values[edge.source][edge.source_port] for port, edge in wired.inputs.items()}
            values[id] = component.by_port(component.run(Step(id, wired.title, context, results), params, **inputs))
        context.node_state(id, "succeeded", "")
    (context.outputs / RESULTS_FILE).write_text(results.model_dump_json(), encoding="utf-8")


def _check(graph: Graph, context: Context) -> None:
    """Components rely on their previews having passed, so the graph is analysed against the data that it will get."""
    known: dict[tuple[str, int | None], DatasetInfo] = {}
    for use in dataset_uses(graph):
        with _failing_as(use.node.id, context):
            table = context.load_dataset(use.id, use.version)
        info = DatasetInfo(id=use.id, name=use.id, version=use.version or 0, rows=table.rows, columns=table.columns)
        known[use.id, use.version] = info
    if problems := analyse(graph, lambda id, version: known.get((id, version))).problems:
        first = problems[0]
        if first.node:
            context.node_state(first.node, "failed", first.message)
        raise NodeFailure(first.node or "", first.message)


@contextmanager
def _failing_as(node: str, context: Context) -> Iterator[None]:
    try:
        yield
    except (Fault, NodeFailure, TableError, BundleError, MemoryError) as error:
        out_of_memory = "There is not enough memory. Use fewer rows or columns, or a smaller network or batch."
        message = out_of_memory if isinstance(error, MemoryError) else str(error)
        context.node_state(node, "failed", message)
        raise NodeFailure(node, message) from error
    except Exception as error:
        context.node_state(node, "failed", f"An unexpected {type(error).__name__} stopped this node. See the log.")
        raise
