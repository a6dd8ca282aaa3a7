from typing import TYPE_CHECKING

from pydantic import Field

from modelyard.tables.wording import count
from modelyard_training.components.data._formulas import FormulaText, check_syntax, compiled, computed
from modelyard_training.graph.declare import Draft, Step, TableSketch, component
from modelyard_training.graph.params import Fault, Params
from modelyard_training.graph.rows import Rows

if TYPE_CHECKING:
    from modelyard_training.components.data._sql.formulas import Compiled

_SUMMARY = 40


class FilterParams(Params):
    condition: FormulaText = Field(
        title="Condition", description="A SQL condition for the rows to keep, such as age >= 18 AND city <> 'Paris'."
    )


def _condition(params: FilterParams, table: TableSketch) -> "Compiled":
    made = compiled(params.condition, table, "condition")
    if made.type != "boolean":
        message = f"The condition gives the type {made.type}, and not true or false. Compare it with something."
        raise Fault(message, param="condition")
    return made


def _preview(draft: Draft, params: FilterParams, table: TableSketch | None) -> TableSketch | None:
    text = " ".join(params.condition.split())
    draft.summary = text if len(text) <= _SUMMARY else f"{text[:_SUMMARY]}…"
    if table is None:
        check_syntax(params.condition, "condition")
    else:
        _condition(params, table)
    return table


@component("Filter rows", "Data", preview=_preview, role="rows", methods="A formula, read as SQL's WHERE reads it.")
def filter(step: Step, params: FilterParams, table: Rows) -> Rows:
    """Keeps the rows for which a condition is true. A served model still answers for every row."""
    passes = computed(_condition(params, table.sketch()), table)
    kept = table.take(passes.fill_null(False))
    step.log(f"kept {kept.rows:,} of {count(table.rows, 'row')}.")
    if unknown := passes.null_count():
        step.warn(
            f"Left out {count(unknown, 'row')} where a missing value makes the condition neither true nor false. "
            "To keep such rows, add OR … IS NULL."
        )
    if table.rows and not kept.rows:
        step.warn("No row meets the condition.")
    return kept
