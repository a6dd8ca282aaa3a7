"""Declaring a component or a layer. The palette, the forms, validation and the reference all derive from these."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_type_hints

from modelyard.tables import Table
from modelyard_training.graph.connections import ConnectionLookup
from modelyard_training.graph.context import Context
from modelyard_training.graph.findings import DatasetLookup, LayerShape, ModelLookup, NetworkAnalysis
from modelyard_training.graph.gangs.gang import Gang
from modelyard_training.graph.params import Fault, Params, param_specs
from modelyard_training.graph.results import Results, RunWarning
from modelyard_training.graph.rows import Rows
from modelyard_training.graph.rows import TableSketch as TableSketch
from modelyard_training.graph.specs import ComponentSpec, LayerGroup, LayerSpec, PortSpec, Role

# In the palette's order.
Category = Literal["Data", "Features", "Models", "Evaluation"]
T = TypeVar("T")

_PORT_TYPES: dict[type, str] = {Rows: "table", Table: "table"}


def port_type(name: str) -> Callable[[type[T]], type[T]]:
    """Let instances of a class travel along wires."""

    def register(cls: type[T]) -> type[T]:
        _PORT_TYPES[cls] = name
        return cls

    return register


@dataclass
class Draft:
    """A node under analysis, on which its component's preview notes what it finds.

    `wired` names its connected inputs. `between(start, end)` has the components that `Step.replay` would run.
    """

    datasets: DatasetLookup
    models: ModelLookup | None = None
    wired: Collection[str] = ()
    between: Callable[[str, str], list[ComponentSpec]] = lambda start, end: []
    connections: ConnectionLookup | None = None
    summary: str | None = None
    shapes: list[LayerShape] = field(default_factory=list)
    network: NetworkAnalysis | None = None
    faults: list[Fault] = field(default_factory=list)
    warnings: list[Fault] = field(default_factory=list)

    def warn(self, message: str, *, port: str | None = None, param: str | None = None) -> None:
        self.warnings.append(Fault(message, port=port, param=param))


@dataclass(frozen=True)
class Step:
    """A node as it runs. `results` are its own.

    `replay(start, value, end)` runs again, quietly, the nodes between the wires into the ports `start` and `end`, with
    `value` on the first wire, and returns what the second then carries. Its files last until the next replay.
    A step that is being replayed is `quiet`: nobody will read its warnings, so it need not look for any.
    `gang` holds the run's workers, for a component with a parameter `workers`.
    """

    node: str
    title: str
    context: Context
    results: Results
    replay: Callable[[str, Any, str], Any]
    quiet: bool = False
    gang: Gang = field(default_factory=Gang)

    def warn(self, message: str) -> None:
        """Something that the user should know before trusting the results."""
        self.results.warnings.append(RunWarning(node=self.node, message=message))
        self.log(f"warning: {message}")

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
    fingerprint: Callable[..., str] | None = None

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
    title: str,
    category: Category,
    *,
    preview: Callable[..., Any],
    role: Role = "other",
    methods: str = "",
    fingerprint: Callable[..., str] | None = None,
) -> Callable[[Callable[..., Any]], Component]:
    """Declare `function(step, params, **inputs)` as a component, named for the function and described by its docstring.

    Each further argument is an input port. The function returns nothing, one value (whose port is named for its
    type), or a NamedTuple of ports. `preview(draft, params, **inputs)` does the same for analysis, on sketches in
    place of data; an input is None where it is not known. An input of the type `X | None` may be left unwired.
    `methods` names the algorithms, for the reference.

    A component that uses `step.context` for more than reporting runs every time, unless `fingerprint(context, params)`
    gives a digest of all that it reads there. The digest then stands for its parameters that name a dataset, a model or
    a connection.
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
            methods=methods,
            category=category,
            role=role,
            inputs=[_input(name, hint) for name, hint in inputs.items()],
            outputs=[PortSpec(name=name, type=_PORT_TYPES[hint]) for name, hint in outputs.items()],
            params=param_specs(hints["params"]),
        )
        run = _as_rows(function) if returned is Table else function
        return Component(spec, hints["params"], run, preview, fingerprint)

    return declare


def _input(name: str, hint: Any) -> PortSpec:
    options = get_args(hint)
    return PortSpec(name=name, type=_PORT_TYPES[options[0] if options else hint], optional=bool(options))


def _as_rows(function: Callable[..., Table]) -> Callable[..., Rows]:
    """A plain table says nothing of how it was made, so its columns count as raw."""

    @wraps(function)
    def run(*arguments: Any, **inputs: Any) -> Rows:
        return Rows.of(function(*arguments, **inputs))

    return run


def layer(
    title: str, group: LayerGroup, *modules: type, inputs: tuple[int, int] = (1, 1)
) -> Callable[[Callable[..., Any]], Layer]:
    """Declare `function(params, given, key)`, which builds a keel module for what it is given, as a layer.

    `inputs` are the fewest and the most wires into it. `given` is a `Signal`, or a tuple of them if there can be
    several. A layer with no inputs is `function(params, feed)`. `modules` are the classes of `keel.nn` that it offers.
    """

    def declare(function: Callable[..., Any]) -> Layer:
        params = inspect.get_annotations(function)["params"]
        spec = LayerSpec(
            name=function.__name__,
            title=title,
            description=_description(function),
            params=param_specs(params),
            group=group,
            modules=[module.__name__ for module in modules],
            min_inputs=inputs[0],
            max_inputs=inputs[1],
        )
        return Layer(spec, params, function)

    return declare


def _description(function: Callable[..., Any]) -> str:
    return " ".join((inspect.getdoc(function) or "").split())
