"""What a run writes to the tracking store. Names begin with their node's id."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from django.utils import timezone
from pydantic import ValidationError

from modelyard.cluster.models import Attempt
from modelyard_training.graph import Graph
from modelyard_training.graph.exhibits import Folds
from modelyard_training.graph.format import Node
from modelyard_training.graph.registry import components
from modelyard_training.runner.protocol import Binned, CurvePoint
from modelyard_training.runs import keeping
from modelyard_training.runs.models import MetricPoint, Run
from modelyard_training.tracking import instants
from modelyard_training.tracking.models import TrackedRun
from modelyard_training.tracking.services import artifacts, checks, logging, runs

_LONGEST_VALUE = 500


def log_params(run: Run) -> None:
    """With their defaults, so that a run that set one compares with a run that did not."""
    graph = Graph.model_validate(run.graph)
    values = [pair for node in graph.nodes for pair in _flat(node.id, _with_defaults(node))]
    params = {checks.as_name(name, "unnamed"): _text(value) for name, value in (*graph.arguments.items(), *values)}
    logging.log(runs.of_workload(run.workload), params=params, provisional=True)


def log_points(attempt: Attempt, points: Sequence[CurvePoint]) -> None:
    """Before they are saved as the attempt's. What a report repeats, or a resumed attempt, is left out."""
    if not points:
        return
    steps = [point.step for point in points]
    earlier = MetricPoint.objects.filter(
        attempt__workload=attempt.workload_id,
        node__in={point.node for point in points},
        step__range=(min(steps), max(steps)),
    )
    known = set(earlier.values_list("node", "name", "step"))
    new = [point for point in points if (point.node, point.name, point.step) not in known]
    _log(runs.of_workload(attempt.workload), [(f"{p.node}/{p.name}", p.step, p.value) for p in new])


def log_histograms(attempt: Attempt, histograms: Sequence[Binned]) -> None:
    if histograms:
        bins = [logging.Bins(checks.as_name(h.name, "unnamed"), h.step, h.edges, h.counts) for h in histograms]
        logging.log(runs.of_workload(attempt.workload), histograms=bins)


def keep_tracked(finished: keeping.Finished) -> keeping.Record:
    """The scores, and the files that the run keeps."""
    run, results = finished.run, finished.results
    scores = {f"{report.node}/{name}": value for report in results.reports for name, value in report.metrics.items()}
    folds = [exhibit for exhibit in results.exhibits if isinstance(exhibit, Folds)]
    scores |= {f"{each.node}/{name}": value for each in folds for name, value in each.mean.items()}

    def record() -> None:
        tracked = runs.of_workload(run.workload)
        artifacts.link(tracked, [(name, key, finished.file(name).stat().st_size) for name, key in run.files.items()])
        _log(tracked, [(name, 0, value) for name, value in scores.items()])

    return record


def _log(tracked: TrackedRun, points: Sequence[tuple[str, int, float]]) -> None:
    now = instants.ms(timezone.now())
    series: defaultdict[str, list[tuple[int, float]]] = defaultdict(list)
    for name, step, value in points:
        series[checks.as_name(name, "unnamed")].append((step, value))
    columns = {
        name: ([step for step, _ in pairs], [value for _, value in pairs], [now] * len(pairs))
        for name, pairs in series.items()
    }
    logging.log(tracked, points=columns)


def _with_defaults(node: Node) -> dict[str, Any]:
    try:
        return components()[node.component].params.model_validate(node.params).model_dump(mode="json")
    except (KeyError, ValidationError):
        return node.params  # The run itself will say what is wrong.


def _flat(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """A layer goes by its id and a block by its name, which stay the same when others are added."""
    if isinstance(value, dict):
        for key, inner in value.items():
            if key != "position":
                yield from _flat(name if key == "params" else f"{name}.{key}", inner)
    elif isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        for index, item in enumerate(value):
            key = next((key for key in ("id", "name") if key in item), None)
            yield from _flat(f"{name}.{item[key] if key else index}", {k: v for k, v in item.items() if k != key})
    elif value not in (None, "", []):
        yield name, value


def _text(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    text = text.encode(errors="replace").decode().replace("\0", "")
    return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 1]}…"
