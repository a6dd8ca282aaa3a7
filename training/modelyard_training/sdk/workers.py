"""A local run in a script that was started several times, as a job's workers or by mpiexec."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from modelyard_training.graph import Graph, NodeFailure, Results
from modelyard_training.graph.endings import Ending
from modelyard_training.graph.gangs.gang import Gang
from modelyard_training.graph.gangs.ranks import Follower, join
from modelyard_training.graph.gangs.sizes import workers_of
from modelyard_training.sdk.local import LocalContext


class _Succeeded(NamedTuple):
    results: Results
    endings: dict[str, Ending]
    curves: dict[str, dict[str, dict[int, float]]]
    files: list[Path]


class _Failed(NamedTuple):
    node: str
    message: str


def on_all_workers(graph: Graph, context: LocalContext, execute: Callable[[Gang], Results]) -> Results:
    """The first worker executes the graph, and the others end with its results and files, or its failure.

    A graph that asks for one worker is each process's own affair, so that they can run different ones.
    """
    part = join() if workers_of(graph) > 1 else Gang()
    return _follow(part, context) if isinstance(part, Follower) else _lead(part, context, execute)


def _lead(gang: Gang, context: LocalContext, execute: Callable[[Gang], Results]) -> Results:
    try:
        results = execute(gang)
    except NodeFailure as failure:
        gang.dismiss(context.outputs, _Failed(failure.node, failure.message))
        raise
    except Exception as error:
        gang.dismiss(context.outputs, _Failed("", f"An unexpected {type(error).__name__} stopped worker 0."))
        raise
    files = [path for node in context.endings for path in context.outputs.glob(f"{node}.*") if path.is_file()]
    gang.dismiss(context.outputs, _Succeeded(results, context.endings, context.curves, files))
    return results


def _follow(follower: Follower, context: LocalContext) -> Results:
    outcome: _Succeeded | _Failed = follower.follow(context.outputs, context.log)
    if isinstance(outcome, _Failed):
        raise NodeFailure(*outcome)
    context.endings.update(outcome.endings)
    context.curves.update(outcome.curves)
    return outcome.results
