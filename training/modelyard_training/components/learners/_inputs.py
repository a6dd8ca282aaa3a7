"""Which columns a learner can take, and choosing them where there is no target and so no Prepare node."""

from collections.abc import Collection, Mapping

from modelyard.bundle import Task
from modelyard.bundle.blocks import Block
from modelyard.bundle.preprocessing import Preprocessing
from modelyard.tables.wording import count, quote, quote_all
from modelyard_training.components._fitting import fit_encoder
from modelyard_training.components._plan import MAX_CATEGORIES, MAX_WIDTH, reason_to_skip
from modelyard_training.components._ports import LearningSketch
from modelyard_training.graph.declare import Step
from modelyard_training.graph.params import Fault
from modelyard_training.graph.rows import Rows, TableSketch


def refuse_tokens(blocks: Mapping[str, Block], port: str) -> None:
    for name, block in blocks.items():
        if block.kind == "tokens":
            message = f"{quote(name)} holds tokens, which only a network can read. Use TF-IDF, or leave it out."
            raise Fault(message, port=port)


def plan_without_target(table: TableSketch, exclude: Collection[str], task: Task, outputs: int) -> LearningSketch:
    offered = [column for column in table.columns if column.name not in exclude]
    inputs = [column for column in offered if column.name in table.blocks or not reason_to_skip(column)]
    if not inputs:
        example = f" {quote(offered[0].name)} {reason_to_skip(offered[0])}." if offered else ""
        raise Fault(f"No column is left to compare the rows by.{example}", param="exclude")
    blocks = {column.name: table.blocks[column.name] for column in inputs if column.name in table.blocks}
    refuse_tokens(blocks, "table")
    width = sum(block.width for block in blocks.values()) + sum(
        (min(column.distinct, MAX_CATEGORIES) if column.type == "category" else 1) + bool(column.missing)
        for column in inputs
        if column.name not in blocks
    )
    if width > MAX_WIDTH:
        message = f"These columns make {width:,} features; the limit is {MAX_WIDTH:,}. Leave some out."
        raise Fault(message, param="exclude")
    raw_inputs = frozenset[str]().union(*(table.origins_of(column.name) for column in inputs))
    return LearningSketch(task, None, inputs, width, outputs, blocks, raw_inputs)


def fit_without_target(step: Step, table: Rows, planned: LearningSketch, exclude: Collection[str]) -> Preprocessing:
    fitted = (
        fit_encoder(column, table.values(column.name), table.blocks.get(column.name)) for column in planned.inputs
    )
    encoders = [encoder for encoder in fitted if encoder]
    if not encoders:
        raise Fault("No column varies in these rows, so there is nothing to learn from. Add rows or columns.")
    used = {*exclude, *(encoder.column for encoder in encoders)}
    if unused := [column.name for column in table.columns if column.name not in used]:
        step.log(f"left out {quote_all(unused)}: ids, free text and constant columns cannot be compared.")
    preprocessing = Preprocessing(encoders=encoders)
    step.log(f"{count(len(encoders), 'column')} gave {count(preprocessing.width, 'feature')}.")
    return preprocessing
