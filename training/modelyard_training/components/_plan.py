"""Choosing the task and the input columns from descriptions of columns alone, for analysis and the run alike."""

from collections.abc import Collection
from typing import Literal

from modelyard.bundle import Task
from modelyard.tables import Column
from modelyard.tables.convert import NUMERIC
from modelyard.tables.wording import count, quote, quote_all
from modelyard_training.components._ports import LearningSketch
from modelyard_training.graph.params import Fault
from modelyard_training.graph.rows import TableSketch

MAX_CLASSES = 1000
MAX_CATEGORIES = 200
MAX_WIDTH = 50_000
_MAX_NUMBERED_CLASSES = 20

TaskChoice = Literal["auto", "classification", "regression"]


def plan(table: TableSketch, target_name: str, choice: TaskChoice, exclude: Collection[str]) -> LearningSketch:
    target = table.column(target_name)
    if target_name in table.blocks and target.type != "image":
        raise Fault(
            f"An earlier step, such as One-hot encoding, turns the target {quote(target_name)} into many numbers. "
            "A target needs no encoding: leave it out of that step.",
            param="target",
        )
    task = task_of(target, table.rows, choice)
    excluded = {target_name, *exclude}
    offered = [column for column in table.columns if column.name not in excluded]
    inputs = [column for column in offered if column.name in table.blocks or not reason_to_skip(column)]
    if not inputs:
        example = f" {quote(offered[0].name)} {reason_to_skip(offered[0])}." if offered else ""
        raise Fault(f"No column is left to predict {quote(target_name)} from.{example}", param="exclude")
    blocks = {column.name: table.blocks[column.name] for column in inputs if column.name in table.blocks}
    _refuse_the_label(table, target_name, inputs)
    width = sum(blocks[column.name].width if column.name in blocks else encoded_width(column) for column in inputs)
    # Only networks read images and tokens, a batch at a time.
    counted = width - sum(block.width for block in blocks.values() if block.kind != "sparse")
    if counted > MAX_WIDTH:
        message = f"These columns make {counted:,} features; the limit is {MAX_WIDTH:,}. Leave some out."
        raise Fault(message, param="exclude")
    raw_inputs = frozenset[str]().union(*(table.origins_of(column.name) for column in inputs))
    outputs = target.distinct if task == "classification" else 1
    return LearningSketch(
        task, target, inputs, width, outputs, blocks, raw_inputs, table.origins.get(target_name, frozenset())
    )


def _refuse_the_label(table: TableSketch, target: str, inputs: list[Column]) -> None:
    """No input may need all that the target is made of, or a request would have to bring the answer."""
    sources = table.origins_of(target)
    if guilty := [column.name for column in inputs if sources and sources <= table.origins_of(column.name)]:
        one, names = len(guilty) == 1, quote_all(guilty, 4)
        if sources == {target}:
            cause = f"{names} {'is' if one else 'are'} computed from the target {quote(target)}"
        elif sources == set(guilty):
            cause = f"The target {quote(target)} is computed from {names}"
        else:
            cause = f"The target {quote(target)} and {names} both come from {quote_all(sorted(sources), 4)}"
        raise Fault(
            f"{cause}, so a request would have to bring the answer. Leave {'that column' if one else 'them'} out.",
            param="exclude",
        )


def reason_to_skip(column: Column) -> str | None:
    if column.distinct == 0:
        return "has no values"
    if column.distinct == 1 and not column.missing:
        return "has the same value in every row"
    unsized = "holds images of no set size; put Resize images before this step"
    return {"id": "identifies rows", "text": "is free text; TF-IDF can turn it into numbers", "image": unsized}.get(
        column.type
    )


def encoded_width(column: Column) -> int:
    return (min(column.distinct, MAX_CATEGORIES) if column.type == "category" else 1) + bool(column.missing)


def task_of(target: Column, rows: int, choice: TaskChoice) -> Task:
    name = quote(target.name)
    if target.distinct < 2:
        held = "only one value" if target.distinct else "no values"
        raise Fault(f"The target {name} has {held}, so there is nothing to learn. Pick another column.", param="target")
    if choice == "regression" and target.type not in NUMERIC:
        raise Fault(f"Regression needs numbers, but the target {name} has the type {target.type}.", param="task")
    if choice == "regression" or (choice == "auto" and target.type in NUMERIC and not _numbers_classes(target, rows)):
        return "regression"
    if choice == "auto" and target.type not in (*NUMERIC, "boolean", "category"):
        raise Fault(
            f"The target {name} has the type {target.type}, with {count(target.distinct, 'different value')}. "
            "Pick a column of numbers or categories, or set the task to classification.",
            param="target",
        )
    if target.distinct > MAX_CLASSES:
        remedy = "Set the task to regression." if target.type in NUMERIC else "Pick another column."
        message = f"The target {name} has {target.distinct:,} classes; the limit is {MAX_CLASSES:,}. {remedy}"
        raise Fault(message, param="target")
    return "classification"


def _numbers_classes(target: Column, rows: int) -> bool:
    """Whether a numeric target is a set of labels: two values, or a few whole numbers that each recur."""
    # Whole numbers have the type `number` when they are written as 1.0, and then their spellings are on record.
    whole = target.type == "integer" or all(value.lstrip("-").isdigit() for value in target.spellings or ["."])
    return target.distinct == 2 or (whole and target.distinct <= min(_MAX_NUMBERED_CLASSES, rows // 3))
