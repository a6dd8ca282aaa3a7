from typing import Annotated, Literal

import polars as pl
from pydantic import Field

from modelyard.bundle import casting
from modelyard.bundle.keys import as_text
from modelyard.bundle.transforms.cast import Cast
from modelyard.tables import Notation
from modelyard.tables.schema import CellType
from modelyard.tables.wording import count, listed, quote
from modelyard_training.components.data._tables import narrowed, require_plain
from modelyard_training.graph.declare import Draft, Step, TableSketch, component
from modelyard_training.graph.params import ColumnNames, Fault, Params, When
from modelyard_training.graph.rows import Derivation, NewColumn, Rows

_NUMBERS, _MOMENTS = ("integer", "number"), ("date", "datetime")
_NUMBER_NOTATIONS: tuple[Notation, ...] = ("comma_thousands", "decimal_comma", "point_thousands")
_DATE_NOTATIONS: tuple[Notation, ...] = ("day_first", "month_first", "year_first")


class CastParams(Params):
    columns: ColumnNames = Field(min_length=1, title="Columns", description="The columns to convert.")
    type: CellType = Field(
        "category", title="Type", description="A model takes a category as one of a few labels, and leaves out an id."
    )
    notation: Annotated[Literal["auto", Notation], When(type=[*_NUMBERS, *_MOMENTS])] = Field(
        "auto", title="Notation", description="How to read 1,234 or 03/04/2024. With auto, the other values decide."
    )
    on_failure: Annotated[Literal["leave_missing", "stop"], When(type=[*_NUMBERS, *_MOMENTS, "boolean"])] = Field(
        "leave_missing",
        title="Values that cannot be read",
        description="Leave them missing and report them, or stop the run. A served model then refuses them too.",
    )

    def notations(self) -> tuple[Notation, ...]:
        return _NUMBER_NOTATIONS if self.type in _NUMBERS else _DATE_NOTATIONS if self.type in _MOMENTS else ()


def _preview(draft: Draft, params: CastParams, table: TableSketch | None) -> TableSketch | None:
    draft.summary = f"{listed(params.columns[:2], len(params.columns))} → {params.type}"
    if params.notations() and params.notation not in ("auto", *params.notations()):
        raise Fault(f"The notation {params.notation} does not suit the type {params.type}.", param="notation")
    if table is None:
        return None
    require_plain(table, params.columns, param="columns")
    for column in map(table.column, dict.fromkeys(params.columns)):
        pair = {column.type, params.type}
        dated_number = column.type in _MOMENTS and params.type in _NUMBERS
        if "image" in pair or dated_number or ("boolean" in pair and pair.intersection(_MOMENTS)):
            message = f"{quote(column.name)} has the type {column.type}, which cannot become {params.type}."
            raise Fault(message + " Use Date parts, or a Formula." * dated_number, param="columns")
        distinct = min(column.distinct, 2) if params.type == "boolean" else column.distinct
        made = [NewColumn(column.name, params.type)]
        table = table.derive([column.name], made, distinct=distinct, missing=column.missing)
    return table


@component(
    "Change types",
    "Data",
    preview=_preview,
    role="columns",
    methods="The table reader's rules for numbers, dates, truth values and missing values.",
)
def cast(step: Step, params: CastParams, table: Rows) -> Rows:
    """Gives columns another type, reading text as an upload's is read. Values that cannot be read are reported."""
    derivations = []
    for name in dict.fromkeys(params.columns):
        column = table.values(name)
        notation = _notation(step, params, name, column)
        values = casting.cast(column, params.type, notation)
        _report(step, params, name, column, casting.failures(column, values), notation)
        transform = Cast(to=params.type, notation=notation, strict=params.on_failure == "stop")
        derivations.append(
            Derivation(transform, [name], [NewColumn(name, params.type)], [narrowed(values, params.type)])
        )
    return table.derive(step.node, derivations)


def _notation(step: Step, params: CastParams, name: str, column: pl.Series) -> Notation | None:
    """The one chosen, or the only one that the column's unambiguous values are written in."""
    if not params.notations() or column.dtype != pl.String:
        return None
    if params.notation != "auto":
        return params.notation
    if notation := casting.evident_notation(column, params.type):
        step.log(f"read {quote(name)} in the notation {notation}.")
    return notation


def _report(
    step: Step, params: CastParams, name: str, column: pl.Series, failed: pl.Series, notation: Notation | None
) -> None:
    if not len(rows := failed.arg_true()):
        return
    examples = as_text(column.filter(failed).unique(maintain_order=True).head(4)).to_list()
    why = casting.why_not(examples[0], params.type, notation)
    message = (
        f"{len(rows):,} of the {count(column.count(), 'value')} of {quote(name)} cannot be read. "
        f"In row {rows[0] + 1:,}, {quote(examples[0])} {why}."
    )
    if examples[1:]:
        message += f" Others: {', '.join(quote(example, 30) for example in examples[1:])}."
    if why == casting.TWO_WAYS:
        message += " Choose a notation."
    if params.on_failure == "stop" or len(rows) == column.count():
        raise Fault(message)
    step.warn(f"{message} They are missing from here on.")
