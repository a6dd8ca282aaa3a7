"""Running a pipeline."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

from modelyard.bundle import BundleError
from modelyard.tables import TableError
from modelyard_training.graph.analysis import analyse, preview
from modelyard_training.graph.context import Context, NodeFailure
from modelyard_training.graph.datasets import dataset_uses
from modelyard_training.graph.declare import Draft, Step
from modelyard_training.graph.endings import Ending
from modelyard_training.graph.findings import DatasetInfo
from modelyard_training.graph.format import Graph
from modelyard_training.graph.params import Fault
from modelyard_training.graph.previews import preview_of
from modelyard_training.graph.results import RESULTS_FILE, Results
from modelyard_training.graph.rows import Rows
from modelyard_training.graph.wiring import WiredNode, on_paths, wire

# What each output port has given, by node and port.
Values = dict[tuple[str, str], Any]


def execute(graph: Graph, context: Context) -> None:
    """Run every node, then write `results.json`. The first node to fail is marked so and stops the run."""
    _check(graph, context)
    context.outputs.mkdir(parents=True, exist_ok=True)
    nodes = {wired.node.id: wired for wired in wire(graph)[0]}
    values: Values = {}
    parts = []
    for id, wired in nodes.items():
        context.node_state(id, "running", "")
        started = time.monotonic()
        with _failing_as(id, context):
            parts.append(_run(wired, nodes, values, context))
        shown = [preview_of(port.name, port.type, values[id, port.name]) for port in wired.component.spec.outputs]
        warnings = [warning.message for warning in parts[-1].warnings]
        context.node_ended(id, Ending(seconds=time.monotonic() - started, warnings=warnings, outputs=shown))
    (context.outputs / RESULTS_FILE).write_text(Results.joined(parts).model_dump_json(), encoding="utf-8")


def _run(wired: WiredNode, nodes: dict[str, WiredNode], values: Values, context: Context) -> Results:
    """Adds the node's outputs to `values`."""
    id, component = wired.node.id, wired.component
    inputs: dict[str, Any] = {port.name: None for port in component.spec.inputs}
    inputs |= {port: values[edge.source, edge.source_port] for port, edge in wired.inputs.items()}
    _check_tables(wired, inputs)
    with ExitStack() as replays:

        def replay(start: str, value: Any, end: str) -> Any:
            replays.close()
            quiet = _Quiet(context, Path(replays.enter_context(TemporaryDirectory())))
            first, last = wired.inputs[start], wired.inputs[end]
            again = values | {(first.source, first.source_port): value}
            for between in on_paths(nodes, first, last):
                _run(between, nodes, again, cast(Context, quiet))
            return again[last.source, last.source_port]

        step = Step(id, wired.title, context, Results(), replay)
        returned = component.run(step, component.params.model_validate(wired.node.params), **inputs)
    values.update({(id, port): value for port, value in component.by_port(returned).items()})
    return step.results


def _check_tables(wired: WiredNode, inputs: dict[str, Any]) -> None:
    """Some columns are known only now, such as those that a script made or a selection kept."""
    if inputs and all(value is None or isinstance(value, Rows) for value in inputs.values()):
        draft = Draft(lambda id, version: None)
        preview(wired, draft, {port: value and value.sketch() for port, value in inputs.items()})
        if draft.faults:
            raise draft.faults[0]


class _Quiet:
    """A context that reports nothing, and keeps its files apart."""

    def __init__(self, context: Context, outputs: Path) -> None:
        self._context, self.outputs = context, outputs

    def __getattr__(self, name: str) -> Any:
        silent = name in ("log", "metric", "progress", "node_state")
        return (lambda *_: None) if silent else getattr(self._context, name)


def _check(graph: Graph, context: Context) -> None:
    """Components rely on their previews having passed, so the graph is analysed against the data that it will get."""
    known: dict[tuple[str, int | None], DatasetInfo] = {}
    for use in dataset_uses(graph):
        with _failing_as(use.node.id, context):
            known[use.id, use.version] = context.describe_dataset(use.id, use.version)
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
