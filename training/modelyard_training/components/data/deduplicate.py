from typing import Literal

import polars as pl
from pydantic import Field

from modelyard.tables.wording import count, listed
from modelyard_training.graph.declare import Draft, Step, TableSketch, component
from modelyard_training.graph.params import ColumnNames, Params
from modelyard_training.graph.rows import Rows


class DeduplicateParams(Params):
    columns: ColumnNames = Field(
        [], title="Columns", description="Rows are copies if they agree in these. With none chosen, they agree in all."
    )
    keep: Literal["first", "last", "none"] = Field("first", title="Keep", description="Which of the copies stays.")


def _preview(draft: Draft, params: DeduplicateParams, table: TableSketch | None) -> TableSketch | None:
    draft.summary = listed(params.columns[:3], len(params.columns)) or "all columns"
    return table


@component(
    "Remove duplicates",
    "Data",
    preview=_preview,
    role="rows",
    methods="Exact comparison by hashing. Missing values equal each other, as in SQL's DISTINCT.",
)
def deduplicate(step: Step, params: DeduplicateParams, table: Rows) -> Rows:
    """Leaves one of each set of equal rows. Images are equal if their files are. The rows keep their order."""
    names = params.columns or table.frame.columns
    keys = pl.DataFrame({str(place): table.values(name) for place, name in enumerate(names)})
    kept = table.take(keys.with_row_index().unique(keys.columns, keep=params.keep).get_column("index").sort())
    step.log(f"removed {table.rows - kept.rows:,} of {count(table.rows, 'row')}.")
    return kept
