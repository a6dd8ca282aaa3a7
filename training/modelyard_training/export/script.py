"""A graph as the code that builds it again, with `modelyard_training.Pipeline`."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from modelyard_training.export.networks import PASSING, write_network
from modelyard_training.export.source import Code, Variables, call, comment
from modelyard_training.graph.arguments import RUN_DATE, RUN_TIME
from modelyard_training.graph.builder import free_id
from modelyard_training.graph.essence import chosen
from modelyard_training.graph.format import Architecture, Graph, Parameter
from modelyard_training.graph.gangs.sizes import workers_of
from modelyard_training.graph.params import Fault, parse_params
from modelyard_training.graph.wiring import WiredNode, wire

# Gives the name of a dataset, a model or a connection, from its kind and id.
Namer = Callable[[str, str], str]

HOW_TO_RUN = "Run it where Modelyard is installed, after `modelyard login`. `p.submit()` runs it on the site instead."
_WITH_WORKERS = "Started once, it trains in one process. For its {0} workers, use `modelyard job submit --workers {0}`."
_NAMED_KINDS = ("dataset", "model", "connection")
_PLAIN_TYPES = {bool: "boolean", int: "integer", float: "number", str: "text"}


@dataclass(frozen=True)
class Program:
    """`run` holds the arguments of the call that runs it. `workers` are the most that a node asks for."""

    imports: str
    paragraphs: list[str]
    run: dict[str, Any]
    workers: int = 1

    def script(self) -> str:
        ending = f'if __name__ == "__main__":\n{call("run = p.run", [], self.run, "    ")}\n    print(run.metrics)'
        usage = HOW_TO_RUN + (f"\n\n{_WITH_WORKERS.format(self.workers)}\n" if self.workers > 1 else "")
        return "\n\n".join([f'"""{usage}"""', self.imports, *self.paragraphs, ending]) + "\n"

    def cells(self) -> list[str]:
        return [self.imports, *self.paragraphs, call("run = p.run", [], self.run) + "\nrun.metrics"]

    def notebook(self) -> str:
        cells: list[dict[str, Any]] = [{"cell_type": "markdown", "source": HOW_TO_RUN}]
        cells += [
            {"cell_type": "code", "execution_count": None, "outputs": [], "source": each} for each in self.cells()
        ]
        kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
        notebook = {
            "cells": [cell | {"id": f"cell-{place}", "metadata": {}} for place, cell in enumerate(cells)],
            "metadata": {"kernelspec": kernel, "language_info": {"name": "python"}},
            "nbformat": 4,
            "nbformat_minor": 5,
        }
        return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def to_python(graph: Graph, name: str, project: str | None = None, name_of: Namer = lambda kind, id: id) -> Program:
    """Raises `Fault` for a graph whose wires or parameters are not sound."""
    nodes, problems = wire(graph)
    if problems:
        raise Fault(problems[0].message)
    for wired in nodes:
        if faults := wired.faults or parse_params(wired.component.params, wired.node.params, wired.title)[1]:
            raise faults[0]
    writer = _Writer(graph, nodes, name_of)
    opening = [comment(note.text) for note in graph.notes if note.text.strip()]
    opening.append(call("p = Pipeline", [name], {"project": project} if project else {}))
    writer.paragraphs[0] += [*opening, *map(_declaration, graph.parameters)]
    for wired in nodes:
        writer.write(wired)
    imports = f"from modelyard_training import {'Layers, ' * writer.has_networks}Pipeline"
    arguments = _arguments(graph)
    paragraphs = ["\n".join(lines) for lines in writer.paragraphs if lines]
    return Program(imports, paragraphs, {"parameters": arguments} if arguments else {}, workers_of(graph))


class _Writer:
    def __init__(self, graph: Graph, nodes: list[WiredNode], name_of: Namer) -> None:
        self.paragraphs: list[list[str]] = [[]]
        self.has_networks = False
        self._name_of = name_of
        # As they were written, with each ${name} still in its place.
        self._params = {node.id: node.params for node in graph.nodes}
        self._unread = Counter((edge.source, edge.source_port) for edge in graph.edges)
        self._makers = Counter(port.type for wired in nodes for port in wired.component.spec.outputs)
        self._variables = Variables(["p", "run", PASSING])
        self._names: dict[tuple[str, str], str] = {}
        self._ids: set[str] = set()

    def write(self, wired: WiredNode) -> None:
        node, spec = wired.node, wired.component.spec
        arguments: list[Any] = []
        named: dict[str, Any] = {}
        for place, port in enumerate(spec.inputs):
            if edge := wired.inputs.get(port.name):
                variable = Code(self._names[edge.source, edge.source_port])
                self._unread[edge.source, edge.source_port] -= 1
                if place == len(arguments):
                    arguments.append(variable)
                else:
                    named[port.name] = variable
        named |= self._parameters(wired)
        if node.component == "dataset":
            arguments.append(named.pop("dataset"))
        if node.id != free_id(node.component, self._ids):
            named["id"] = node.id
        if node.label:
            named["label"] = node.label
        self._ids.add(node.id)
        wish = arguments[0] if node.component == "dataset" else node.label
        self.paragraphs[-1].append(call(f"{self._assignment(wired, wish)}p.{node.component}", arguments, named))

    def _parameters(self, wired: WiredNode) -> dict[str, Any]:
        specs, written = wired.component.spec.params, self._params[wired.node.id]
        params = chosen(specs, written)
        for spec in specs:
            if spec.kind in _NAMED_KINDS and params.get(spec.name):
                params[spec.name] = self._name_of(spec.kind, params[spec.name])
            elif spec.kind == "architecture" and spec.name in written:
                paragraphs, net = write_network(Architecture.model_validate(written[spec.name]), self._variables)
                self.paragraphs += [*([paragraph] for paragraph in paragraphs), []]
                params[spec.name], self.has_networks = Code(net), True
        return params

    def _assignment(self, wired: WiredNode, wish: str) -> str:
        id, ports = wired.node.id, wired.component.spec.outputs
        tables = [(edge.source, edge.source_port) for port, edge in wired.inputs.items() if port == "table"]
        for port in ports:
            if not self._unread[id, port.name]:
                continue
            if len(ports) > 1:
                name = self._variables.fresh(port.name, f"{port.name} {id}", port.name)
            elif port.type == "table" and tables and not self._unread[tables[0]]:
                # Nothing else reads the table that it changes, so the table keeps its name.
                name = self._names[tables[0]]
            elif port.type == "table":
                name = self._variables.fresh(wish, *(["data"] * (not wired.inputs)), f"{id} table")
            elif self._makers[port.type] > 1:
                name = self._variables.fresh(wish, id if port.type == "model" else "", port.type)
            else:
                name = self._variables.fresh(port.type)
            self._names[id, port.name] = name
        targets = [self._names.get((id, port.name), "_") for port in ports]
        return f"{', '.join(targets)} = " if set(targets) - {"_"} else ""


def _declaration(parameter: Parameter) -> str:
    named = {} if _PLAIN_TYPES[type(parameter.default)] == parameter.type else {"type": str(parameter.type)}
    if parameter.description:
        named["description"] = parameter.description
    return call("p.parameter", [parameter.name, parameter.default], named)


def _arguments(graph: Graph) -> dict[str, Any]:
    """The values that a run fixed, but for defaults, and for a date or a time that no node reads."""
    defaults = {parameter.name: parameter.default for parameter in graph.parameters}
    written = json.dumps([node.params for node in graph.nodes])
    return {
        name: value
        for name, value in graph.arguments.items()
        if (name in written if name in (RUN_DATE, RUN_TIME) else value != defaults.get(name))
    }
