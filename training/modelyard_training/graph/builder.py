"""Writing a graph in Python: each component is a method, whose arguments are its inputs and its parameters."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import date
from typing import Any

from pydantic_core import to_jsonable_python

from modelyard.tables.wording import quote, quote_all, suggest
from modelyard_training.graph.format import Edge, Graph, Node, Parameter, Scalar
from modelyard_training.graph.layout import arranged
from modelyard_training.graph.registry import components

_PARAMETER_TYPES = {bool: "boolean", int: "integer", float: "number", date: "date"}


@dataclass(frozen=True)
class Port:
    """An output of a node, which can be passed to another."""

    node: str
    name: str


class Builder:
    def __init__(self) -> None:
        self._nodes: list[Node] = []
        self._edges: list[Edge] = []
        self._parameters: list[Parameter] = []

    def parameter(self, name: str, default: Scalar | date, *, type: str = "", description: str = "") -> str:
        """Declares a run parameter, by default of its default's type. Returns `${name}`, to use in text and SQL."""
        type = type or _PARAMETER_TYPES.get(default.__class__, "text")
        fields = {"name": name, "type": type, "default": to_jsonable_python(default), "description": description}
        self._parameters.append(Parameter.model_validate(fields))
        return f"${{{name}}}"

    def add(self, component: str, /, *inputs: Port | None, id: str = "", label: str = "", **named: Any) -> Any:
        """Returns the node's output, or a tuple if it has several. Inputs may be named, as parameters are."""
        if component not in components():
            raise ValueError(f"There is no component called {quote(component)}.{suggest(component, components())}")
        spec, taken = components()[component].spec, {node.id for node in self._nodes}
        ports = [port.name for port in spec.inputs]
        if len(inputs) > len(ports) or not all(isinstance(given, Port | None) for given in inputs):
            wanted = f"the inputs {quote_all(ports)}, as outputs of other nodes" if ports else "no inputs"
            raise TypeError(f"{component} takes {wanted}. Give its parameters by name.")
        if id in taken:
            raise ValueError(f"Two nodes have the id {quote(id)}.")
        id = id or free_id(component, taken)
        wires = dict(zip(ports, inputs, strict=False)) | {k: v for k, v in named.items() if isinstance(v, Port)}
        params = {name: value for name, value in named.items() if not isinstance(value, Port)}
        self._nodes.append(Node(id=id, component=component, label=label, params=to_jsonable_python(params)))
        self._edges += [
            Edge(source=given.node, source_port=given.name, target=id, target_port=port)
            for port, given in wires.items()
            if given
        ]
        outputs = tuple(Port(id, port.name) for port in spec.outputs)
        return outputs if len(outputs) > 1 else next(iter(outputs), None)

    def __getattr__(self, component: str) -> Callable[..., Any]:
        if component not in components():
            raise AttributeError(f"There is no component called {quote(component)}.{suggest(component, components())}")
        return lambda *inputs, **named: self.add(component, *inputs, **named)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *components()]

    def graph(self) -> Graph:
        return arranged(Graph(nodes=self._nodes, edges=self._edges, parameters=self._parameters))


def free_id(component: str, taken: set[str]) -> str:
    numbered = (f"{component}_{number}" for number in range(2, len(taken) + 3))
    return next(id for id in (component, *numbered) if id not in taken)


def free_layer_id(layer: str, taken: Collection[str]) -> str:
    return next(id for number in range(1, len(taken) + 2) if (id := f"{layer}_{number}") not in taken)
