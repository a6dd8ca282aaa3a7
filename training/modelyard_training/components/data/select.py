from collections import Counter
from typing import Literal

from pydantic import Field

from modelyard.tables.wording import count, quote
from modelyard_training.components.data._names import NewName
from modelyard_training.graph.declare import Draft, Step, TableSketch, component
from modelyard_training.graph.params import ColumnName, ColumnNames, Fault, Params
from modelyard_training.graph.rows import Rows


class Renaming(Params):
    column: ColumnName = Field(min_length=1, title="Column", description="The column to rename.")
    to: NewName = Field(title="New name", description="What it is called from here on.")


class SelectParams(Params):
    mode: Literal["keep", "drop"] = Field("keep", title="Mode", description="Keep the chosen columns, or drop them.")
    columns: ColumnNames = Field(
        [], title="Columns", description="Those that are kept come in this order. With none chosen, all stay."
    )
    rename: list[Renaming] = Field([], title="Rename", description="New names for some of the columns that stay.")


def _names(params: SelectParams, present: list[str]) -> dict[str, str]:
    """The present name of each column of the result."""
    chosen = dict.fromkeys(params.columns)
    kept = list(chosen) if chosen and params.mode == "keep" else [name for name in present if name not in chosen]
    if not kept:
        raise Fault("That drops every column. Leave at least one.", param="columns")
    new = {}
    for renaming in params.rename:
        if renaming.column not in kept:
            raise Fault(f"{quote(renaming.column)} is renamed, but is not among the columns that stay.", param="rename")
        if renaming.column in new:
            raise Fault(f"{quote(renaming.column)} is renamed twice. Take out one of the two.", param="rename")
        new[renaming.column] = renaming.to
    names = [new.get(name, name) for name in kept]
    if twice := [name for name, times in Counter(names).items() if times > 1]:
        raise Fault(f"Two columns would be called {quote(twice[0])}. Choose another name.", param="rename")
    return dict(zip(names, kept, strict=True))


def _preview(draft: Draft, params: SelectParams, table: TableSketch | None) -> TableSketch | None:
    if table is None:
        return None
    kept = table.keep(_names(params, [column.name for column in table.columns]))
    draft.summary = f"{len(kept.columns):,} of {count(len(table.columns), 'column')}"
    return kept


@component("Select columns", "Data", preview=_preview, role="columns", methods="Projection; no value is copied.")
def select(step: Step, params: SelectParams, table: Rows) -> Rows:
    """Keeps or drops columns, puts them in order, and renames them. A served model still takes the original names."""
    return table.keep(_names(params, table.frame.columns))
