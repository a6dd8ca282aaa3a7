import polars as pl
from pydantic import Field

from modelyard.tables.wording import count, listed, quote
from modelyard_training.components.data._formulas import FormulaText, check_syntax, compiled, computed
from modelyard_training.components.data._names import NewName
from modelyard_training.components.data._tables import narrowed
from modelyard_training.graph.declare import Draft, Step, TableSketch, component
from modelyard_training.graph.params import Fault, Params
from modelyard_training.graph.rows import Derivation, NewColumn, Rows


class NamedFormula(Params):
    name: NewName = Field(title="Name", description="The new column. An existing one of this name is replaced.")
    expression: FormulaText = Field(title="Formula", description='A SQL expression, such as price / "floor area".')

    @property
    def lead(self) -> str:
        return f"The formula for {quote(self.name)} has a mistake. "


class FormulaParams(Params):
    formulas: list[NamedFormula] = Field(
        [], max_length=100, title="Formulas", description="Each may use the columns that those above it make."
    )


def _preview(draft: Draft, params: FormulaParams, table: TableSketch | None) -> TableSketch | None:
    if not params.formulas:
        raise Fault("Add a formula.", param="formulas")
    draft.summary = listed([each.name for each in params.formulas[:3]], len(params.formulas))
    for each in params.formulas:
        if table is None:
            check_syntax(each.expression, "formulas", each.lead)
            continue
        made = compiled(each.expression, table, "formulas", each.lead)
        missing = max((table.column(name).missing for name in made.reads), default=0)
        distinct = min(made.distinct, max(table.rows, 2))
        table = table.derive(made.reads, [NewColumn(each.name, made.type)], distinct=distinct, missing=missing)
    return table


@component(
    "Formula",
    "Data",
    preview=_preview,
    role="columns",
    methods="Parsed by sqlglot, type-checked, and stored as a stack program over 64-bit floats with SQL's NULL logic.",
)
def formula(step: Step, params: FormulaParams, table: Rows) -> Rows:
    """Computes columns from the other values in each row. A served model computes them in the same way."""
    for each in params.formulas:
        made = compiled(each.expression, table.sketch(), "formulas", each.lead)
        values = narrowed(computed(made, table), made.type)
        _report_gaps(step, each.name, values, [table.values(name) for name in made.reads])
        table = table.derive(
            step.node, [Derivation(made.formula, made.reads, [NewColumn(each.name, made.type)], [values])]
        )
    return table


def _report_gaps(step: Step, name: str, values: pl.Series, reads: list[pl.Series]) -> None:
    unexplained = values.is_null()
    for column in reads:
        unexplained &= column.is_not_null()
    if len(rows := unexplained.arg_true()):
        step.warn(
            f"{quote(name)} has no value in {count(len(rows), 'row')} whose inputs all have one, first in row "
            f"{rows[0] + 1:,}. Dividing by zero, a failed CAST or a CASE without ELSE does that."
        )
