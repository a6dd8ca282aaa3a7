from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from pydantic import Field

from modelyard.tables.wording import count
from modelyard_training.graph.declare import Draft, Step, TableSketch, component
from modelyard_training.graph.params import Fault, Params
from modelyard_training.graph.rows import Rows


class SplitParams(Params):
    test_fraction: float = Field(
        0.2, ge=0.01, le=0.99, title="Test fraction", description="The share of the rows to hold back for testing."
    )
    seed: int = Field(0, ge=0, le=2**31 - 1, title="Seed", description="The same seed picks the same rows.")


class Parts(NamedTuple):
    train: Rows
    test: Rows


def _test_rows(rows: int, params: SplitParams) -> int:
    if rows < 2:
        raise Fault(f"The table has {count(rows, 'row')}, which is too few to split. Add more rows.")
    return min(max(round(rows * params.test_fraction), 1), rows - 1)


def _preview(draft: Draft, params: SplitParams, table: TableSketch | None) -> tuple[TableSketch, TableSketch] | None:
    if table is None:
        draft.summary = f"{params.test_fraction:.0%} for testing"
        return None
    test = _test_rows(table.rows, params)
    draft.summary = f"{table.rows - test:,} train · {test:,} test"
    return replace(table, rows=table.rows - test), replace(table, rows=test)


@component("Split", "Data", preview=_preview, role="split")
def split(step: Step, params: SplitParams, table: Rows) -> Parts:
    """Divides the rows at random into a part to learn from and a part to test on."""
    test = _test_rows(table.rows, params)
    held = pl.Series(np.random.default_rng(params.seed).permutation(table.rows) < test)
    step.log(f"{count(table.rows - test, 'row')} for training and {test:,} for testing.")
    # Both parts keep the whole table's column descriptions, so a run decides on the same facts as its analysis.
    return Parts(table.take(~held), table.take(held))
