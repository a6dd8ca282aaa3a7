"""Run parameters: their values, and those values in the place of each `${name}`."""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Any

from pydantic import FiniteFloat, TypeAdapter, ValidationError

from modelyard.tables.wording import quote, quote_all, suggest
from modelyard_training.graph import quoting
from modelyard_training.graph.declare import Component
from modelyard_training.graph.format import Graph, Parameter, Scalar
from modelyard_training.graph.params import FILLED_LATER, Fault
from modelyard_training.graph.quoting import Dialect, Value
from modelyard_training.graph.specs import ParamSpec

RUN_DATE, RUN_TIME = "run_date", "run_time"

_LONGEST_TEXT = 10_000
_SHIFTED = re.compile(r"\s*(\w+)\s*(?:([+-])\s*([0-9]{1,5}))?\s*")
_TYPES: dict[str, tuple[TypeAdapter[Any], str]] = {
    "integer": (TypeAdapter(int), "a whole number"),
    "number": (TypeAdapter(FiniteFloat), "a number"),
    "boolean": (TypeAdapter(bool), "true or false"),
}


class Arguments:
    """The value of each parameter: the one that a run fixed, or else its default. Until a run, the time is now."""

    def __init__(self, graph: Graph) -> None:
        self.values: dict[str, Value] = {}
        self.faults: list[Fault] = []
        self._types = {RUN_TIME: "time", RUN_DATE: "date"}
        self._accept(RUN_TIME, graph.arguments.get(RUN_TIME, datetime.now(UTC).isoformat(timespec="seconds")))
        self._accept(RUN_DATE, graph.arguments.get(RUN_DATE, quoting.as_text(self.values.get(RUN_TIME, ""))[:10]))
        for parameter in graph.parameters:
            self._declare(parameter, graph.arguments.get(parameter.name, parameter.default))

    def _declare(self, parameter: Parameter, given: Scalar) -> None:
        name = parameter.name
        if name in self._types:
            why = "is built in" if name in (RUN_DATE, RUN_TIME) else "is declared twice"
            self.faults.append(Fault(f"The run parameter {quote(name)} {why}. Give it another name."))
        else:
            self._types[name] = parameter.type
            self._accept(name, given)

    def _accept(self, name: str, given: Scalar) -> None:
        try:
            self.values[name] = _typed(self._types[name], given)
        except ValueError as error:
            self.faults.append(Fault(f"The run parameter {quote(name)} is {quote(str(given), 30)}, but {error}."))

    def value_of(self, reference: str) -> Value:
        """`reference` is a name. A date's or a time's may have days added or taken: `run_date - 7`."""
        found = _SHIFTED.fullmatch(reference)
        name = found[1] if found else reference
        if not found or name not in self._types:
            hint = suggest(name, self._types) or f" There are {quote_all(list(self._types))}."
            raise Fault(f"There is no run parameter {quote(name)}.{hint} Write $${{ for the text ${{.")
        if name not in self.values:
            raise Fault(f"The run parameter {quote(name)} has no valid value.")
        value = self.values[name]
        if not found[2]:
            return value
        if not isinstance(value, date):
            raise Fault(f"Days can be added only to a date or a time, and {quote(name)} is neither.")
        try:
            return value + timedelta(days=int(found[2] + found[3]))
        except OverflowError:
            raise Fault(f"{quote(reference)} is beyond the calendar.") from None

    def in_text(self, text: str) -> str:
        return quoting.in_text(text, self.value_of)

    def in_code(self, code: str, dialect: Dialect = "local") -> str:
        return quoting.in_code(code, self.value_of, dialect)

    def fill(self, specs: Sequence[ParamSpec], params: Mapping[str, Any]) -> tuple[dict[str, Any], list[Fault]]:
        """A node's parameters, with values in their text, formulas and SQL. Python code is left as it is."""
        filled, faults = dict(params), []
        chosen = {spec.name: spec.default for spec in specs} | filled
        for spec in specs:
            if spec.name not in params or not spec.applies(chosen):
                continue
            try:
                filled[spec.name] = self._filled(spec, params[spec.name])
            except Fault as fault:
                faults.append(Fault(fault.message, param=spec.name))
        return filled, faults

    def fill_node(self, component: Component, params: Mapping[str, Any]) -> tuple[dict[str, Any], list[Fault]]:
        """As `fill`, but what is filled later is only checked, as if it were text."""
        fields = component.params.model_fields
        later = {
            name: value for name, value in params.items() if name in fields and FILLED_LATER in fields[name].metadata
        }
        specs = [
            spec.model_copy(update={"kind": "text"}) if spec.name in later else spec for spec in component.spec.params
        ]
        filled, faults = self.fill(specs, params)
        return filled | later, faults

    def _filled(self, spec: ParamSpec, value: Any) -> Any:
        if spec.fields and isinstance(value, list):
            records = [self.fill(spec.fields, each) if isinstance(each, dict) else (each, []) for each in value]
            if faults := [fault for _, faults in records for fault in faults]:
                raise faults[0]
            return [record for record, _ in records]
        if not isinstance(value, str) or "${" not in value:
            return value
        if spec.kind == "text":
            return self.in_text(value)
        if spec.language in ("formula", "sql"):
            return self.in_code(value)
        return value


def with_arguments(graph: Graph, given: Mapping[str, Scalar], at: datetime) -> Graph:
    """A copy for one run, with every parameter's value fixed. `at` is its time, in its zone. Raises `Fault`."""
    known = [RUN_DATE, RUN_TIME, *(parameter.name for parameter in graph.parameters)]
    for name in given:
        if name not in known:
            hint = suggest(name, known) or f" It has {quote_all(known)}."
            raise Fault(f"The pipeline has no parameter {quote(name)}.{hint}")
    arguments = Arguments(graph.model_copy(update={"arguments": {RUN_TIME: at.isoformat(timespec="seconds"), **given}}))
    if arguments.faults:
        raise arguments.faults[0]
    values = {name: value.isoformat() if isinstance(value, date) else value for name, value in arguments.values.items()}
    return graph.model_copy(update={"arguments": values})


def _typed(type: str, given: Scalar) -> Value:
    """A command line and a form give every value as text."""
    text = quoting.as_text(given)
    if type == "text":
        if len(text) > _LONGEST_TEXT or "\0" in text:
            raise ValueError(f"it must have at most {_LONGEST_TEXT:,} characters, and no NUL")
        return text
    if type in _TYPES:
        adapter, wanted = _TYPES[type]
        try:
            value: Value = adapter.validate_python(text.strip())
        except ValidationError:
            raise ValueError(f"it must be {wanted}") from None
        return value
    try:
        if type == "date":
            return date.fromisoformat(text.strip())
        time = datetime.fromisoformat(text.strip())
        time = time if time.tzinfo else time.replace(tzinfo=UTC)
        time.astimezone(UTC)
        return time
    except (ValueError, OverflowError):
        example = "a date such as 2025-03-31" if type == "date" else "a time such as 2025-03-31T06:00:00+08:00"
        raise ValueError(f"it must be {example}") from None
