"""Running one node, and the nodes that it replays."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import permutations
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

from modelyard.bundle import BundleError
from modelyard.tables import TableError
from modelyard_training.graph.analysis import preview
from modelyard_training.graph.context import Context, NodeFailure
from modelyard_training.graph.declare import Draft, Step
from modelyard_training.graph.gangs.gang import Gang
from modelyard_training.graph.params import Fault
from modelyard_training.graph.results import Results
from modelyard_training.graph.rows import Rows
from modelyard_training.graph.wiring import WiredNode, on_paths

# An output, by node and port.
Outlet = tuple[str, str]


def run_node(
    wired: WiredNode, nodes: Mapping[str, WiredNode], values: Mapping[Outlet, Any], context: Context, gang: Gang
) -> tuple[dict[str, Any], Results]:
    """Gives its outputs by port. `values` must hold all that `needs` lists for it."""
    component = wired.component
    inputs: dict[str, Any] = {port.name: None for port in component.spec.inputs}
    inputs |= {port: values[edge.source, edge.source_port] for port, edge in wired.inputs.items()}
    _check_tables(wired, inputs)
    with ExitStack() as replays:

        def replay(start: str, value: Any, end: str) -> Any:
            replays.close()
            quiet = cast(Context, _Quiet(context, Path(replays.enter_context(TemporaryDirectory()))))
            first, last = wired.inputs[start], wired.inputs[end]
            again = {**values, (first.source, first.source_port): value}
            for between in on_paths(nodes, first, last):
                outputs, _ = run_node(between, nodes, again, quiet, gang)
                again |= {(between.node.id, port): output for port, output in outputs.items()}
            return again[last.source, last.source_port]

        step = Step(wired.node.id, wired.title, context, Results(), replay, isinstance(context, _Quiet), gang)
        returned = component.run(step, component.params.model_validate(wired.node.params), **inputs)
    return component.by_port(returned), step.results


@contextmanager
def failing_as(node: str, context: Context) -> Iterator[None]:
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


def needs(nodes: Mapping[str, WiredNode]) -> tuple[dict[str, set[Outlet]], dict[str, set[str]]]:
    """For each node, the values that it may read and the nodes that it may replay. `nodes` are in running order."""
    read: dict[str, set[Outlet]] = {}
    replayed: dict[str, set[str]] = {}
    for id, wired in nodes.items():
        read[id], replayed[id] = {(edge.source, edge.source_port) for edge in wired.inputs.values()}, set()
        for first, last in permutations(wired.inputs.values(), 2):
            between = {other.node.id for other in on_paths(nodes, first, last)}
            read[id] |= {outlet for other in between for outlet in read[other] if outlet[0] not in between}
            replayed[id] |= between
    return read, replayed


def _check_tables(wired: WiredNode, inputs: dict[str, Any]) -> None:
    """Some columns are known only now, such as those that a script made or a selection kept."""
    if inputs and all(value is None or isinstance(value, Rows) for value in inputs.values()):
        draft = Draft(lambda id, version: None)
        preview(wired, draft, {port: value and value.sketch() for port, value in inputs.items()})
        if draft.faults:
            raise draft.faults[0]


class Watched:
    """A context that remembers what a node reports, and whether it asks for anything else."""

    def __init__(self, context: Context) -> None:
        self._context, self.outputs, self.progress = context, context.outputs, context.progress
        self.log_arrays = context.log_arrays
        self.lines: list[str] = []
        self.points: list[tuple[str, str, int, float]] = []
        self.reached_outside = False

    def log(self, line: str, /) -> None:
        self.lines.append(line)
        self._context.log(line)

    def metric(self, node: str, name: str, step: int, value: float, /) -> None:
        self.points.append((node, name, step, value))
        self._context.metric(node, name, step, value)

    def __getattr__(self, name: str) -> Any:
        self.reached_outside = True
        return getattr(self._context, name)


class _Quiet:
    """A context that reports nothing, and keeps its files apart."""

    def __init__(self, context: Context, outputs: Path) -> None:
        self._context, self.outputs = context, outputs

    def __getattr__(self, name: str) -> Any:
        silent = name in ("log", "metric", "progress", "node_state")
        return (lambda *_: None) if silent else getattr(self._context, name)
