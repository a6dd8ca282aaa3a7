"""Which columns Auto learns from."""

from collections.abc import Collection, Sequence

from modelyard.tables import Column
from modelyard.tables.wording import quote
from modelyard_training.components._plan import reason_to_skip
from modelyard_training.components.guards.identifiers import find_identifiers
from modelyard_training.graph.declare import Step
from modelyard_training.graph.params import Fault
from modelyard_training.graph.rows import Rows, TableSketch

_ROWS_FOR_A_VALUE = 2
_TO_KEEP = 'To use it, name it under "Columns to keep".'


def usable_columns(table: Rows | TableSketch, target: str, exclude: Collection[str]) -> list[Column]:
    offered = [column for column in table.columns if column.name != target and column.name not in exclude]
    usable = [column for column in offered if _is_usable(column, table)]
    if not usable:
        example = f" {quote(offered[0].name)} {reason_to_skip(offered[0]) or 'holds tokens'}." if offered else ""
        raise Fault(f"No column is left to predict {quote(target)} from.{example}", param="exclude")
    return usable


def _is_usable(column: Column, table: Rows | TableSketch) -> bool:
    if block := table.blocks.get(column.name):
        return block.kind != "tokens"
    return column.distinct > 1 if column.type == "text" else not reason_to_skip(column)


def without_ids(step: Step, rows: Rows, usable: Sequence[Column], keep: Collection[str]) -> list[Column]:
    """Unless nothing else is left. An id that recurs, as a shop's does, is a category like any other."""
    rare = [column.name for column in usable if column.name not in keep and not _recurs(column, rows)]
    ids = {found.column: found for found in find_identifiers(rows, rare)}
    if len(ids) == len(usable):
        for found in ids.values():
            step.warn(found.message())
        return list(usable)
    for name, found in ids.items():
        step.warn(f"{quote(name)} looks like an id: {found.evidence}. {step.title} left it out. {_TO_KEEP}")
    return [column for column in usable if column.name not in ids]


def _recurs(column: Column, rows: Rows) -> bool:
    return column.distinct * _ROWS_FOR_A_VALUE <= rows.rows
