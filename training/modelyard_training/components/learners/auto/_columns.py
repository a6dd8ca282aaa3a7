"""Which columns Auto learns from."""

from collections.abc import Collection, Sequence

from modelyard.bundle import Task
from modelyard.tables import Column
from modelyard.tables.wording import listed, quote
from modelyard_training.components._plan import reason_to_skip
from modelyard_training.components.guards.identifiers import find_identifiers
from modelyard_training.components.guards.leaks import find_leaks
from modelyard_training.graph.declare import Step
from modelyard_training.graph.params import Fault
from modelyard_training.graph.rows import Rows, TableSketch

# A suspect that explains less than this may just be a very good measurement. It is warned of, and used.
_SURELY_LEAKS = 0.98
_TO_KEEP = 'name it under "Columns to keep"'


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


def honest_columns(
    step: Step, rows: Rows, target: str, task: Task, usable: Sequence[Column], keep: Collection[str]
) -> list[Column]:
    """Without ids and leaks, unless nothing else is left."""
    names = [column.name for column in usable if column.name not in keep]
    reasons: dict[tuple[str, ...], str] = {
        (found.column,): f"looks like an id: {found.evidence}" for found in find_identifiers(rows, names)
    }
    for leak in find_leaks(rows, target, task, [name for name in names if (name,) not in reasons]):
        if leak.explained >= _SURELY_LEAKS:
            share = "all" if leak.explained > 0.9995 else f"{leak.explained:.1%}"
            verbs = "leaks the target: it explains" if len(leak.columns) == 1 else "leak the target: they explain"
            reasons[leak.columns] = f"{verbs} {share} of the variation in {quote(target)}"
    suspects = {name for found in reasons for name in found}
    honest = [column for column in usable if column.name not in suspects]
    if not honest:
        return list(usable)
    for found, reason in reasons.items():
        subject = listed([quote(name) for name in found], len(found))
        ending = f"it out. To use it, {_TO_KEEP}" if len(found) == 1 else f"them out. To use one, {_TO_KEEP}"
        step.warn(f"{subject} {reason}. {step.title} left {ending}.")
    return honest
