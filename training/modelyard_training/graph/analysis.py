"""Finding a pipeline's faults, columns and shapes without reading any data."""

import logging
from functools import cache, partial
from typing import Any

from modelyard.tables.wording import quote, quote_all, suggest
from modelyard_training.graph import guards
from modelyard_training.graph.connections import ConnectionLookup
from modelyard_training.graph.declare import Draft, TableSketch
from modelyard_training.graph.findings import Analysis, DatasetLookup, ModelLookup, NodeAnalysis, Problem
from modelyard_training.graph.format import Graph
from modelyard_training.graph.params import Fault, Params, parse_params
from modelyard_training.graph.specs import ComponentSpec, ParamSpec
from modelyard_training.graph.wiring import WiredNode, on_paths, wire

logger = logging.getLogger(__name__)


def analyse(
    graph: Graph,
    datasets: DatasetLookup,
    models: ModelLookup | None = None,
    connections: ConnectionLookup | None = None,
) -> Analysis:
    """Check any graph that parses. A fault is reported where it is, and not again by the nodes downstream."""
    nodes, problems = wire(graph)
    datasets = cache(datasets)
    by_id = {wired.node.id: wired for wired in nodes}
    found = {node.id: NodeAnalysis() for node in graph.nodes}
    sketches: dict[str, dict[str, Any]] = {}
    warnings: list[Problem] = []
    for wired in nodes:
        id = wired.node.id
        inputs: dict[str, Any] = {port.name: None for port in wired.component.spec.inputs}
        inputs |= {port: sketches.get(edge.source, {}).get(edge.source_port) for port, edge in wired.inputs.items()}
        draft = Draft(datasets, models, wired.inputs.keys(), partial(_between, by_id, wired))
        draft.connections = connections
        sketches[id] = preview(wired, draft, inputs)
        by_port = {port: sketch.columns for port, sketch in inputs.items() if isinstance(sketch, TableSketch)}
        first = by_port.get(_first_table(wired), [])
        found[id] = NodeAnalysis(
            columns=first,
            inputs=by_port if len(inputs) > 1 else {},
            summary=draft.summary,
            shapes=draft.shapes,
            network=draft.network,
        )
        problems += [_placed(fault, id) for fault in draft.faults]
        warnings += [_placed(fault, id) for fault in draft.warnings]
    refused, doubted = guards.check(by_id, sketches)
    return Analysis(problems=problems + refused, warnings=warnings + doubted, nodes=found)


def preview(wired: WiredNode, draft: Draft, inputs: dict[str, Any]) -> dict[str, Any]:
    """The sketches of one node's outputs. Its faults are left on the draft."""
    if wired.faults:
        draft.faults = list(wired.faults)
        return {}
    params, draft.faults = parse_params(wired.component.params, wired.node.params, wired.title)
    if params is not None:
        draft.faults += _bad_columns(wired, params, wired.component.spec.params, inputs)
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


def _between(nodes: dict[str, WiredNode], wired: WiredNode, start: str, end: str) -> list[ComponentSpec]:
    return [node.component.spec for node in on_paths(nodes, wired.inputs[start], wired.inputs[end])]


def _placed(fault: Fault, node: str) -> Problem:
    return Problem(message=fault.message, node=node, port=fault.port, param=fault.param, layer=fault.layer)


def _first_table(wired: WiredNode) -> str:
    return next((port.name for port in wired.component.spec.inputs if port.type == "table"), "")


def _bad_columns(wired: WiredNode, params: Params, specs: list[ParamSpec], inputs: dict[str, Any]) -> list[Fault]:
    faults = []
    for spec in specs:
        if not spec.applies(vars(params)):
            continue
        value = getattr(params, spec.name)
        if spec.fields:
            inner = [fault for record in value for fault in _bad_columns(wired, record, spec.fields, inputs)]
            faults += [Fault(fault.message, param=spec.name) for fault in inner[:1]]
        elif spec.kind in ("column", "columns") and (table := inputs.get(spec.port or _first_table(wired))):
            names = [value] if isinstance(value, str) else value or []
            if message := _complaint(names, spec, table):
                faults.append(Fault(message, param=spec.name))
    return faults


def _complaint(names: list[str], spec: ParamSpec, table: TableSketch) -> str | None:
    types = {column.name: column.type for column in table.columns}
    for name in names:
        if name not in types:
            hint = suggest(name, list(types)) or f" Its columns are {quote_all(list(types), 12)}."
            return f"The table has no column {quote(name)}.{hint}"
        if spec.types and (name in table.blocks or types[name] not in spec.types):
            held = table.blocks[name].kind if name in table.blocks else types[name]
            return (
                f"{quote(name)} has the type {held}, but {quote(spec.title)} takes {' or '.join(spec.types)}. "
                "Pick another column, or cast this one."
            )
    return None
