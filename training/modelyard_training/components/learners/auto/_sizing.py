"""How many rows the search and the refit can take within a budget."""

from collections.abc import Sequence

import polars as pl

from modelyard.tables import Column
from modelyard_training.graph.rows import Rows

# In a second on one thread, the search gets through a few dozen models for about this many cells.
_CELLS_A_SECOND = 10_000
# Every view of every fold stays in memory, as do all the trials' predictions.
_MOST_CELLS, _MOST_OUTPUTS = 5_000_000, 1_000_000
_FEWEST_ROWS = 1000
_CHARACTERS_IN_A_CELL = 2
_MEASURED_ROWS = 1000
# The share of the budget that making the features for the refit may take.
_FOR_FEATURES = 0.3


def search_rows(rows: Rows, columns: Sequence[Column], classes: int, budget: float, threads: int) -> int:
    cells = sum(_cells(rows, column) for column in columns) * max(classes - 1, 1) ** 0.5
    affordable = min(_CELLS_A_SECOND * budget * min(threads, 2) * threads**0.25, _MOST_CELLS) / max(cells, 8)
    size = max(int(min(affordable, _MOST_OUTPUTS / max(classes, 1))), _FEWEST_ROWS)
    return rows.rows if rows.rows <= 1.25 * size else size


def refit_rows(rows: int, searched: int, seconds_a_row: float, budget: float) -> int:
    """All of them, unless making their features would leave too little time to learn."""
    affordable = budget * _FOR_FEATURES / max(seconds_a_row, 1e-12)
    return rows if rows <= max(1.5 * affordable, searched) else max(int(float(f"{affordable:.2g}")), searched)


def _cells(rows: Rows, column: Column) -> float:
    values = rows.values(column.name).gather_every(max(rows.rows // _MEASURED_ROWS, 1))
    if block := rows.blocks.get(column.name):
        return float(values.list.len().sum()) / len(values) if block.kind == "sparse" else block.width
    if column.type == "text":
        return float(values.cast(pl.String).str.len_chars().sum()) / len(values) / _CHARACTERS_IN_A_CELL
    return 5 if column.type in ("date", "datetime") else 1
