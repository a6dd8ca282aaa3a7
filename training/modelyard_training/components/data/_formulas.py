"""Formulas, as components use them. sqlglot is imported only when one is first read."""

from typing import TYPE_CHECKING, Annotated

import polars as pl
from pydantic import Field

from modelyard_training.graph.params import Fault, Formula
from modelyard_training.graph.rows import Rows, TableSketch

if TYPE_CHECKING:
    from modelyard_training.components.data._sql.formulas import Compiled

FormulaText = Annotated[Formula, Field(min_length=1, max_length=20_000)]


def compiled(text: str, table: TableSketch, param: str, lead: str = "") -> "Compiled":
    from modelyard_training.components.data._sql.formulas import compile_formula
    from modelyard_training.components.data._sql.parsing import Mistake

    try:
        return compile_formula(text, table)
    except Mistake as mistake:
        raise Fault(lead + mistake.placed_in(text), param=param) from None


def check_syntax(text: str, param: str, lead: str = "") -> None:
    """For when the columns are not known yet."""
    from modelyard_training.components.data._sql.formulas import tree_of
    from modelyard_training.components.data._sql.parsing import Mistake

    try:
        tree_of(text)
    except Mistake as mistake:
        raise Fault(lead + mistake.placed_in(text), param=param) from None


def computed(formula: "Compiled", table: Rows) -> pl.Series:
    # Not made canonical, which would round long ids that a request brings as text.
    (values,) = formula.formula.apply(*map(table.values, formula.reads))
    return values if formula.reads else values.new_from_index(0, table.rows)
