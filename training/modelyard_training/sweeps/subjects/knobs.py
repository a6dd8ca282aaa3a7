"""Every parameter on a canvas by name, and a graph with other values in them.

rate                              a run parameter
train.learning_rate               a node's parameter
aggregate.measures.0.function     a field of a node's record
network.dense_1.units             a layer's parameter
network.unit.dense_1.units        the same, in the block "unit"
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, Field

from modelyard.core.errors import Invalid
from modelyard.tables.wording import quote, quote_all, suggest
from modelyard_training.graph import Graph
from modelyard_training.graph.format import Architecture
from modelyard_training.graph.registry import components, layers
from modelyard_training.graph.specs import ParamKind, ParamSpec, exceeds
from modelyard_training.sweeps.space import Dimension, Value

_RUN_PARAMETERS = "Run parameters"
_PINNED = ("dataset", "model")


class Knob(BaseModel):
    """Something that a sweep can vary."""

    name: str
    group: str = Field(description="The node or the layer that has it.")
    title: str
    kind: ParamKind
    value: Any = Field(description="What it is now.")
    minimum: float | None = None
    maximum: float | None = None
    choices: list[str] | None = None
    applies: bool = Field(default=True, description="False while its neighbours' values leave it unused.")
    text_key: str = Field(default="", description="Its place in the catalogue, for a translation of `title`.")


@dataclass(frozen=True)
class _Slot:
    """`home` is the part of the stored graph that holds the value, under `key`."""

    knob: Knob
    home: dict[str, Any]
    key: str
    needs: Mapping[str, Sequence[object]]
    above: Mapping[str, float]


def knobs_of(graph: Graph) -> list[Knob]:
    return [slot.knob for slot in _slots(graph.model_dump(mode="json")).values()]


def with_values(graph: Graph, values: Mapping[str, Value]) -> Graph:
    """A run parameter gets its value as its default, and as its argument if the graph has those."""
    stored = graph.model_dump(mode="json")
    slots = _slots(stored)
    for name, value in values.items():
        slot = slots[name]
        slot.home[slot.key] = value
        if name in stored["arguments"]:
            stored["arguments"][name] = value
        if (
            slot.knob.kind in _PINNED
            and value != slot.knob.value
            and f"{name.rpartition('.')[0]}.version" not in values
        ):
            slot.home.pop("version", None)
    return Graph.model_validate(stored)


def resolve(graph: Graph, space: Sequence[Dimension]) -> list[Dimension]:
    """The space with names in full, where the end of one was enough to tell it, and with ranges of the right kind."""
    slots = _slots(graph.model_dump(mode="json"))
    resolved = []
    for dimension in space:
        name, *also = names = [_full_name(each, slots) for each in dimension.names]
        changes: dict[str, Any] = {"name": name, "also": also}
        if dimension.values is None:
            changes["integer"] = _takes_whole_numbers(dimension, [slots[each].knob for each in names])
        resolved.append(dimension.model_copy(update=changes))
    swept = {name: dimension for dimension in resolved for name in dimension.names}
    for name in swept:
        _require_used(slots[name], slots, swept)
    return resolved


def _full_name(name: str, slots: Mapping[str, _Slot]) -> str:
    matches = [name] if name in slots else [full for full in slots if full.endswith(f".{name}")]
    if len(matches) > 1:
        raise Invalid(f"{quote(name)} could be {quote_all(matches)}. Name one of them in full.")
    if not matches:
        endings = {full.split(".", parts)[-1] for full in slots for parts in range(4)}
        hint = suggest(name, slots) or suggest(name, endings) or f" There are {quote_all(list(slots), 12)}."
        raise Invalid(f"The pipeline has no parameter {quote(name)}.{hint}")
    return matches[0]


def _takes_whole_numbers(dimension: Dimension, knobs: Sequence[Knob]) -> bool:
    for knob in knobs:
        if knob.kind not in ("integer", "number"):
            such_as = f", such as {quote_all(knob.choices)}" if knob.choices else ""
            raise Invalid(f"{quote(knob.name)} is not a number, so it has no range. List its values{such_as}.")
        if knob.kind == "integer" and any(number % 1 for number in (*dimension.bounds, dimension.step or 1)):
            raise Invalid(f"{quote(knob.name)} takes whole numbers, so its low, high and step must be whole.")
    return any(knob.kind == "integer" for knob in knobs)


def _require_used(slot: _Slot, slots: Mapping[str, _Slot], swept: Mapping[str, Dimension]) -> None:
    def possible(neighbour: str) -> Sequence[object]:
        return swept[neighbour].extremes() if neighbour in swept else [slots[neighbour].knob.value]

    def unused(neighbour: str, unless: str) -> Invalid:
        name = quote(slot.knob.name)
        return Invalid(f"{name} would change nothing: it is used only while {quote(neighbour)} is {unless}.")

    for neighbour, wanted in slot.needs.items():
        if not any(value in wanted for value in possible(neighbour)):
            raise unused(neighbour, " or ".join(quote(str(value)) for value in wanted))
    for neighbour, bound in slot.above.items():
        if not any(exceeds(value, bound) for value in possible(neighbour)):
            raise unused(neighbour, f"above {bound:g}")


def _slots(stored: dict[str, Any]) -> dict[str, _Slot]:
    found = []
    for parameter in stored["parameters"]:
        name = parameter["name"]
        kind: ParamKind = "text" if parameter["type"] == "date" else parameter["type"]
        value = stored["arguments"].get(name, parameter["default"])
        knob = Knob(name=name, group=_RUN_PARAMETERS, title=name, kind=kind, value=value)
        found.append(_Slot(knob, parameter, "default", {}, {}))
    for node in stored["nodes"]:
        if component := components().get(node["component"]):
            place = _Place(node["id"], node["label"] or component.spec.title, f"components.{node['component']}.params")
            found += _of_params(place, component.spec.params, node["params"])
    return {slot.knob.name: slot for slot in found}


@dataclass(frozen=True)
class _Place:
    prefix: str
    group: str
    text_key: str


def _of_params(place: _Place, specs: Sequence[ParamSpec], home: dict[str, Any]) -> Iterator[_Slot]:
    current = {spec.name: spec.default for spec in specs} | home
    for spec in specs:
        name, value = f"{place.prefix}.{spec.name}", current[spec.name]
        if spec.kind == "architecture":
            yield from _of_layers(place, home, spec)
        elif spec.fields is not None:
            records = home.setdefault(spec.name, spec.default) if spec.default else value
            for index, record in enumerate(records if isinstance(records, list) else []):
                group = f"{place.group} › {spec.title} {index + 1}"
                inner = _Place(f"{name}.{index}", group, f"{place.text_key}.{spec.name}.fields")
                yield from _of_params(inner, spec.fields, record) if isinstance(record, dict) else ()
        else:
            knob = Knob(
                name=name,
                group=place.group,
                value=value,
                applies=spec.applies(current),
                text_key=f"{place.text_key}.{spec.name}",
                **spec.model_dump(include={"title", "kind", "minimum", "maximum", "choices"}),
            )
            needs = {f"{place.prefix}.{other}": wanted for other, wanted in spec.when.items()}
            above = {f"{place.prefix}.{other}": bound for other, bound in spec.above.items()}
            yield _Slot(knob, home, spec.name, needs, above)


def _of_layers(place: _Place, home: dict[str, Any], spec: ParamSpec) -> Iterator[_Slot]:
    try:
        architecture = Architecture.model_validate(home.get(spec.name, spec.default)).model_dump(mode="json")
    except ValueError:
        return
    home[spec.name] = architecture
    parts = [([], architecture["layers"]), *(([block["name"]], block["layers"]) for block in architecture["blocks"])]
    for block, members in parts:
        for member in members:
            if layer := layers().get(member["layer"]):
                path = [*block, member["id"]]
                prefix, group = ".".join([place.prefix, *path]), " › ".join([place.group, *path])
                inner = _Place(prefix, group, f"layers.{member['layer']}.params")
                yield from _of_params(inner, layer.spec.params, member["params"])
