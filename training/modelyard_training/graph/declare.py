"""Declaring a component or a layer. The palette, the forms, validation and the reference all derive from these."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar, get_type_hints

from modelyard.tables import Column, Table
from modelyard_training.graph.context import Context
from modelyard_training.graph.findings import DatasetLookup, LayerShape
from modelyard_training.graph.params import Fault, Params, param_specs
from modelyard_training.graph.results import Results
from modelyard_training.graph.specs import ComponentSpec, LayerSpec, PortSpec

# In the palette's order.
Category = Literal["Data", "Features", "Models", "Evaluation"]
T = TypeVar("T")

_PORT_TYPES: dict[type, str] = {Table: "table"}


def port_type(name: str) -> Callable[[type[T]], type[T]]:
    """Let instances of a class travel along wires."""

    def register(cls: type[T]) -> type[T]:
        _PORT_TYPES[cls] = name
        return cls

    return register


@dataclass(frozen=True)
class TableSketch:
    """What analysis knows of a table. Counts of missing and distinct values are those of the whole dataset."""

    columns: list[Column]
    rows: int


@dataclass
class Draft:
    """A node under analysis, on which its component's preview notes what it finds."""

    datasets: DatasetLookup
    summary: str | None = None
    shapes: list[LayerShape] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)


@dataclass(frozen=True)
class Step:
    """A node as it runs."""

    node: str
    title: str
    context: Context
    results: Results

    def log(self, line: str) -> None:
        self.context.log(f"{self.title}: {line}")

    def metric(self, name: str, step: int, value: float) -> None:
        self.context.metric(self.node, name, step, value)

    def progress(self, fraction: float) -> None:
        self.context.progress(self.node, fraction)

    def output_file(self, suffix: str) -> Path:
        return self.context.outputs / f"{self.node}.{suffix}"


@dataclass(frozen=True)
class Component:
    spec: ComponentSpec
    params: type[Params]
    run: Callable[..., Any]
    preview: Callable[..., Any]

    def by_port(self, result: Any) -> dict[str, Any]:
        """What `run` or `preview` returned, by output port."""
        names = [port.name for port in self.spec.outputs]
        if result is None:
            return {}
        return dict(zip(names, result if len(names) > 1 else [result], strict=True))


@dataclass(frozen=True)
class Layer:
    spec: LayerSpec
    params: type[Params]
    build: Callable[..., Any]


def component(
    title: str, category: Category, *, preview: Callable[..., Any]
) -> Callable[[Callable[..., Any]], Component]:
    """Declare `function(step, params, **inputs)` as a component, named for the function and described by its docstring.

    Each further argument is an input port. The function returns nothing, one value (whose port is named for its
    type), or a NamedTuple of ports. `preview(draft, params, **inputs)` does the same for analysis, on sketches in
    place of data; an input is None where it is not known.
    """

    def declare(function: Callable[..., Any]) -> Component:
        hints = get_type_hints(function)
        returned = hints.pop("return")
        if returned in _PORT_TYPES:
            outputs = {_PORT_TYPES[returned]: returned}
        else:
            outputs = {} if returned is type(None) else get_type_hints(returned)
        inputs = {name: hint for name, hint in hints.items() if name not in ("step", "params")}
        spec = ComponentSpec(
            name=function.__name__,
            title=title,
            description=_description(function),
            category=category,
            inputs=[PortSpec(name=name, type=_PORT_TYPES[hint]) for name, hint in inputs.items()],
            outputs=[PortSpec(name=name, type=_PORT_TYPES[hint]) for name, hint in outputs.items()],
            params=param_specs(hints["params"]),
        )
        return Component(spec, hints["params"], function, preview)

    return declare


def layer(title: str) -> Callable[[Callable[..., Any]], Layer]:
    """Declare `function(params, shape, key)`, which builds a keel module for rows of that shape, as a layer."""

    def declare(function: Callable[..., Any]) -> Layer:
        params = inspect.get_annotations(function)["params"]
        name, description = function.__name__, _description(function)
        return Layer(
            LayerSpec(name=name, title=title, description=description, params=param_specs(params)), params, function
        )

    return declare


def _description(function: Callable[..., Any]) -> str:
    return " ".join((inspect.getdoc(function) or "").split())
