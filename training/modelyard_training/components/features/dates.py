from typing import Annotated

from pydantic import Field

from modelyard.bundle.transforms.dates import PERIODS, DatePart, Part
from modelyard.tables import Column
from modelyard_training.components.features._columns import MOMENTS, check_free, chosen, require, summary, without
from modelyard_training.graph.declare import Draft, Step, component
from modelyard_training.graph.params import Fault, Params, Picker
from modelyard_training.graph.rows import Derivation, NewColumn, Rows, TableSketch

_OF_TIMES = ("hour", "minute")


class DatePartsParams(Params):
    columns: Annotated[list[str], Picker("columns", types=MOMENTS)] = Field(
        [], title="Columns", description="Leave it empty for every column of dates or times."
    )
    parts: list[Part] = Field(
        ["year", "month", "day", "weekday", "hour"],
        min_length=1,
        title="Parts",
        description="Monday is weekday 1. A date without a time has no hour or minute.",
    )
    cyclic: bool = Field(
        False,
        title="As sine and cosine",
        description="Puts December next to January, and 23:00 next to midnight, for linear models and networks.",
    )
    keep: bool = Field(True, title="Keep the original", description="It lets a model follow a trend over time.")


def _plan(params: DatePartsParams, table: Rows | TableSketch) -> list[tuple[Column, DatePart, list[NewColumn]]]:
    columns = chosen(table, params.columns, MOMENTS)
    require(columns, "dates or times")
    planned = [
        (column, DatePart(part=part, cyclic=params.cyclic), _new_columns(column.name, part, params.cyclic))
        for column in columns
        for part in dict.fromkeys(params.parts)
        if column.type == "datetime" or part not in _OF_TIMES
    ]
    if not planned:
        raise Fault("These dates have no time of day. Pick another part, such as the weekday.", param="parts")
    check_free(table, (new.name for _, _, writes in planned for new in writes), "parts")
    return planned


def _new_columns(name: str, part: Part, cyclic: bool) -> list[NewColumn]:
    if cyclic and part in PERIODS:
        return [NewColumn(f"{name}_{part}_{wave}") for wave in ("sin", "cos")]
    return [NewColumn(f"{name}_{part}", "boolean" if part == "weekend" else "integer")]


def _preview(draft: Draft, params: DatePartsParams, table: TableSketch | None) -> TableSketch | None:
    if table is None:
        return None
    planned = _plan(params, table)
    for column, transform, writes in planned:
        most = 2 if transform.part == "weekend" else PERIODS.get(transform.part, column.distinct)
        table = table.derive([column.name], writes, distinct=min(most, column.distinct), missing=column.missing)
    names = list(dict.fromkeys(column.name for column, _, _ in planned))
    draft.summary = summary(names)
    return table if params.keep else without(table, names)


@component(
    "Date parts",
    "Features",
    preview=_preview,
    role="columns",
    methods="Gregorian calendar fields, with ISO 8601 weeks and weekdays. Cyclic encoding by sine and cosine.",
)
def date_parts(step: Step, params: DatePartsParams, table: Rows) -> Rows:
    """Adds the year, month, weekday, hour and other parts of dates and times, in columns such as `ordered_month`."""
    planned = _plan(params, table)
    table = table.derive(step.node, [Derivation(part, [column.name], writes) for column, part, writes in planned])
    return table if params.keep else without(table, {column.name for column, _, _ in planned})
