"""Finding a pipeline's faults, columns and shapes without reading any data."""

import logging
from functools import cache
from typing import Any

from modelyard.tables import Column
from modelyard.tables.wording import quote, quote_all, suggest
from modelyard_training.graph.declare import Draft, TableSketch
from modelyard_training.graph.findings import Analysis, DatasetLookup, NodeAnalysis, Problem
from modelyard_training.graph.format import Graph
from modelyard_training.graph.params import Fault, Params, parse_params, pickers
from modelyard_training.graph.wiring import WiredNode, wire

logger = logging.getLogger(__name__)


def analyse(graph: Graph, datasets: DatasetLookup) -> Analysis:
    """Check any graph that parses. A fault is reported where it is, and not again by the nodes downstream."""
    nodes, problems = wire(graph)
    datasets = cache(datasets)
    found = {node.id: NodeAnalysis() for node in graph.nodes}
    sketches: dict[str, dict[str, Any]] = {}
    for wired in nodes:
        id = wired.node.id
        inputs: dict[str, Any] = {port.name: None for port in wired.component.spec.inputs}
        inputs |= {port: sketches.get(edge.source, {}).get(edge.source_port) for port, edge in wired.inputs.items()}
        columns = next((sketch.columns for sketch in inputs.values() if isinstance(sketch, TableSketch)), None)
        draft = Draft(datasets)
        sketches[id] = _preview(wired, draft, inputs, columns)
        found[id] = NodeAnalysis(columns=columns or [], summary=draft.summary, shapes=draft.shapes)
        problems += [
            Problem(message=fault.message, node=id, port=fault.port, param=fault.param, layer=fault.layer)
            for fault in draft.faults
        ]
    return Analysis(problems=problems, nodes=found)


def _preview(wired: WiredNode, draft: Draft, inputs: dict[str, Any], columns: list[Column] | None) -> dict[str, Any]:
    params, draft.faults = parse_params(wired.component.params, wired.node.params, wired.title)
    if params is not None and columns is not None:
        draft.faults += _unknown_columns(params, [column.name for column in columns])
    if draft.faults:
        return {}
    try:
        return wired.component.by_port(wired.component.preview(draft, params, **inputs))
    except Fault as fault:
        draft.faults.append(fault)
    except Exception:
        # The editor must stay usable, so that the user can take out whatever caused this.
        logger.exception("The preview of the component %s failed", wired.node.component)
        draft.faults.append(Fault(f"{wired.title} could not be checked. The server's log has the cause."))
    return {}


def _unknown_columns(params: Params, known: list[str]) -> list[Fault]:
    faults = []
    for param, picker in pickers(type(params)).items():
        if picker.kind not in ("column", "columns"):
            continue
        value, present = getattr(params, param), set(known)
        unknown = [name for name in ([value] if isinstance(value, str) else value or []) if name not in present]
        if unknown:
            hint = suggest(unknown[0], known) or f" Its columns are {quote_all(known, 12)}."
            faults.append(Fault(f"The table has no column {quote(unknown[0])}.{hint}", param=param))
    return faults
