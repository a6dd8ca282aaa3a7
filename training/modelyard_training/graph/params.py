"""Parameter models, and the forms and messages that derive from them."""

import types
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails, to_jsonable_python

from modelyard.tables import ColumnType
from modelyard.tables.wording import quote, suggest
from modelyard_training.graph.format import Architecture
from modelyard_training.graph.specs import Language, ParamKind, ParamSpec


class Params(BaseModel):
    """The base of a component's or a layer's parameters. Each field has a title and a description."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


P = TypeVar("P", bound=Params)


@dataclass(frozen=True)
class Picker:
    """Marks a parameter whose value names something else, or is code.

    A dataset's version is in the parameter `version`. A column comes from the input `port`, and has one of `types`.
    """

    kind: ParamKind
    version: str = "version"
    port: str | None = None
    types: tuple[ColumnType, ...] | None = None
    language: Language | None = None


class When:
    """Marks a parameter that applies only for some values of others: `When(method=["group", "time"])`."""

    def __init__(self, **values: list[str | bool]) -> None:
        self.values = values


class Above:
    """Marks a parameter that applies only while others exceed a number: `Above(workers=1)`."""

    def __init__(self, **bounds: float) -> None:
        self.bounds = bounds


# Marks a parameter that a form keeps folded away.
ADVANCED = object()
# Marks a parameter that keeps each `${name}` until the node sends it to a server, whose own SQL decides the quoting.
FILLED_LATER = object()
NUMBERS: tuple[ColumnType, ...] = ("integer", "number", "boolean")

DatasetId = Annotated[str, Picker("dataset")]
ColumnName = Annotated[str, Picker("column")]
OptionalColumn = Annotated[str | None, Picker("column")]
ColumnNames = Annotated[list[str], Picker("columns")]
NumberColumns = Annotated[list[str], Picker("columns", types=NUMBERS)]
Formula = Annotated[str, Picker("code", language="formula")]

_KINDS: dict[object, ParamKind] = {
    int: "integer",
    float: "number",
    str: "text",
    bool: "boolean",
    Architecture: "architecture",
}


class Fault(Exception):
    """Something that the user can mend. Analysis reports it as a problem, and a run as the node's failure."""

    def __init__(self, message: str, *, port: str | None = None, param: str | None = None, layer: str | None = None):
        super().__init__(message)
        self.message, self.port, self.param, self.layer = message, port, param, layer


def pickers(model: type[Params]) -> dict[str, Picker]:
    fields = model.model_fields.items()
    return {name: mark for name, field in fields for mark in field.metadata if isinstance(mark, Picker)}


def param_specs(model: type[Params]) -> list[ParamSpec]:
    marked = pickers(model)
    return [_spec(name, field, marked.get(name)) for name, field in model.model_fields.items()]


def _spec(name: str, field: FieldInfo, picker: Picker | None) -> ParamSpec:
    annotation = field.annotation
    nullable = get_origin(annotation) in (Union, types.UnionType)
    if nullable:
        (annotation,) = (option for option in get_args(annotation) if option is not types.NoneType)
    item = get_args(annotation)[0] if get_origin(annotation) is list else None
    choices = list(get_args(item or annotation)) if get_origin(item or annotation) is Literal else None
    fields = param_specs(item) if isinstance(item, type) and issubclass(item, Params) else None
    kind: ParamKind
    if picker:
        kind = picker.kind
    elif choices:
        kind = "choices" if item else "choice"
    else:
        kind = "records" if fields else _KINDS[annotation]
    if not field.title or not field.description:
        raise TypeError(f"The parameter {name} needs a title and a description.")
    return ParamSpec(
        name=name,
        title=field.title,
        description=field.description,
        kind=kind,
        default=None if field.is_required() else to_jsonable_python(field.get_default(call_default_factory=True)),
        required=field.is_required(),
        nullable=nullable,
        minimum=next((bound.ge for bound in field.metadata if hasattr(bound, "ge")), None),
        maximum=next((bound.le for bound in field.metadata if hasattr(bound, "le")), None),
        choices=choices,
        port=picker.port if picker else None,
        types=list(picker.types) if picker and picker.types else None,
        language=picker.language if picker else None,
        fields=fields,
        when=next((mark.values for mark in field.metadata if isinstance(mark, When)), {}),
        above=next((mark.bounds for mark in field.metadata if isinstance(mark, Above)), {}),
        advanced=ADVANCED in field.metadata,
    )


def parse_params(model: type[P], values: dict[str, Any], owner: str) -> tuple[P | None, list[Fault]]:
    """The parameters, or a fault for each bad one. `owner` is what messages call the node or layer."""
    try:
        return model.model_validate(values), []
    except ValidationError as error:
        firsts = {str(detail["loc"][0]) if detail["loc"] else "": detail for detail in reversed(error.errors())}
        faults = [Fault(_explain(model, name, detail, owner), param=name or None) for name, detail in firsts.items()]
        return None, faults[::-1][:20]


def _explain(model: type[Params], name: str, detail: ErrorDetails, owner: str) -> str:
    if not name:
        return f"In {owner}, {detail['msg'].removeprefix('Value error, ')}."
    if name not in model.model_fields:
        return f"{owner} has no parameter {quote(name)}.{suggest(name, model.model_fields)}"
    title = quote(model.model_fields[name].title or name)
    inner = ".".join(map(str, detail["loc"][1:]))
    if not inner and (detail["type"] == "missing" or detail["input"] in (None, "")):
        return f"{owner} needs a value for {title}."
    reason = detail["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if inner:
        return f"In {owner}, {title} is malformed at {quote(inner)}: {reason}."
    return f"In {owner}, {title} is {quote(str(detail['input']), 30)} but {reason[0].lower()}{reason[1:]}."
