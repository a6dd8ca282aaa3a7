"""Parameter models, and the forms and messages that derive from them."""

import types
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails, to_jsonable_python

from modelyard.tables.wording import quote, suggest
from modelyard_training.graph.format import Architecture
from modelyard_training.graph.specs import ParamKind, ParamSpec


class Params(BaseModel):
    """The base of a component's or a layer's parameters. Each field has a title and a description."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


P = TypeVar("P", bound=Params)


@dataclass(frozen=True)
class Picker:
    """Marks a parameter whose value names something else. A dataset's version is in the parameter `version`."""

    kind: ParamKind
    version: str = "version"


DatasetId = Annotated[str, Picker("dataset")]
ColumnName = Annotated[str, Picker("column")]
ColumnNames = Annotated[list[str], Picker("columns")]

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
    choices = list(get_args(annotation)) if get_origin(annotation) is Literal else None
    if not field.title or not field.description:
        raise TypeError(f"The parameter {name} needs a title and a description.")
    return ParamSpec(
        name=name,
        title=field.title,
        description=field.description,
        kind=picker.kind if picker else "choice" if choices else _KINDS[annotation],
        default=None if field.is_required() else to_jsonable_python(field.get_default(call_default_factory=True)),
        required=field.is_required(),
        nullable=nullable,
        minimum=next((bound.ge for bound in field.metadata if hasattr(bound, "ge")), None),
        maximum=next((bound.le for bound in field.metadata if hasattr(bound, "le")), None),
        choices=choices,
    )


def parse_params(model: type[P], values: dict[str, Any], owner: str) -> tuple[P | None, list[Fault]]:
    """The parameters, or a fault for each bad one. `owner` is what messages call the node or layer."""
    try:
        return model.model_validate(values), []
    except ValidationError as error:
        first_of_each = {str(detail["loc"][0]): detail for detail in reversed(error.errors())}
        faults = [Fault(_explain(model, name, detail, owner), param=name) for name, detail in first_of_each.items()]
        return None, faults[::-1][:20]


def _explain(model: type[Params], name: str, detail: ErrorDetails, owner: str) -> str:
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
