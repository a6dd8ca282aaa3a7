import math
from itertools import pairwise
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from modelyard.bundle.transforms.numbers import Bin
from modelyard.tables import Column
from modelyard.tables.wording import count, quote
from modelyard_training.components.features._columns import (
    QUANTITIES,
    Excluded,
    QuantityColumns,
    check_free,
    chosen,
    require,
    summary,
)
from modelyard_training.components.features._numbers import Numbers, present
from modelyard_training.graph.declare import Draft, Step, component
from modelyard_training.graph.params import Fault, Params, When
from modelyard_training.graph.rows import Derivation, NewColumn, Rows, TableSketch

_MAX_BINS = 200


class BinParams(Params):
    columns: QuantityColumns = Field([], title="Columns", description="Leave it empty for every column of numbers.")
    exclude: Excluded = Field([])
    method: Literal["equal_counts", "equal_widths", "edges"] = Field(
        "equal_counts", title="Method", description="Where one bin ends and the next begins."
    )
    bins: Annotated[int, When(method=["equal_counts", "equal_widths"])] = Field(
        10, ge=2, le=_MAX_BINS, title="Bins", description="A column with many equal values may get fewer."
    )
    edges: Annotated[str, When(method=["edges"])] = Field(
        "",
        max_length=5000,
        title="Edges",
        description="Rising numbers between commas, such as 18, 35, 65. A value on an edge is in the bin above it.",
    )
    output: Literal["category", "number"] = Field(
        "category", title="Result", description="A category such as [18, 35), or the bin's number, from 0."
    )
    keep: bool = Field(False, title="Keep the original", description="The bins then go in a column such as age_bin.")


def _given_edges(text: str) -> list[float]:
    edges = []
    for part in text.replace("，", ",").split(","):
        try:
            edges.append(float(part))
        except ValueError:
            edges.append(math.nan)
        if not math.isfinite(edges[-1]):
            raise Fault(f"{quote(part.strip())} is not a number. Give edges such as 18, 35, 65.", param="edges")
    if len(edges) >= _MAX_BINS:
        raise Fault(f"These edges make {len(edges) + 1:,} bins; the limit is {_MAX_BINS}.", param="edges")
    for earlier, later in pairwise(edges):
        if later <= earlier:
            raise Fault(f"The edges must rise, but {later:g} follows {earlier:g}.", param="edges")
    return edges


def _new_column(column: Column, params: BinParams) -> NewColumn:
    name = f"{column.name}_bin" if params.keep else column.name
    return NewColumn(name, "category" if params.output == "category" else "integer")


def _preview(draft: Draft, params: BinParams, table: TableSketch | None) -> TableSketch | None:
    bins = len(_given_edges(params.edges)) + 1 if params.method == "edges" else params.bins
    if table is None:
        return None
    columns = chosen(table, params.columns, QUANTITIES, params.exclude)
    require(columns, "numbers")
    draft.summary = f"{summary(columns)} · {count(bins, 'bin')}"
    if params.keep:
        check_free(table, (_new_column(column, params).name for column in columns), "keep")
    for column in columns:
        distinct = min(bins, column.distinct)
        table = table.derive([column.name], [_new_column(column, params)], distinct=distinct, missing=column.missing)
    return table


@component(
    "Bin",
    "Features",
    preview=_preview,
    role="fitted",
    methods="Discretisation at quantiles, at equal widths, or at given edges.",
)
def bin(step: Step, params: BinParams, table: Rows) -> Rows:
    """Sorts numbers into ranges, so that a linear model can follow a curve. The first and the last range are open,
    and a missing value stays missing.
    """
    derivations = []
    for column in chosen(table, params.columns, QUANTITIES, params.exclude):
        given = params.method == "edges"
        edges = _given_edges(params.edges) if given else _learnt_edges(present(table, column.name), params)
        if not given and len(edges) + 1 < params.bins:
            step.log(f"{quote(column.name)} has too many equal values for more than {count(len(edges) + 1, 'bin')}.")
        transform = Bin(edges=edges, labels=_labels(edges) if params.output == "category" else None)
        derivations.append(Derivation(transform, [column.name], [_new_column(column, params)]))
    return table.derive(step.node, derivations)


def _learnt_edges(numbers: Numbers, params: BinParams) -> list[float]:
    if len(numbers) == 0 or (lowest := numbers.min()) == numbers.max():
        return []
    shares = np.arange(1, params.bins) / params.bins
    edges = np.quantile(numbers, shares) if params.method == "equal_counts" else lowest + np.ptp(numbers) * shares
    # An edge on the lowest value would have nothing below it. Moved up, it parts a heap of zeros from the rest.
    return [float(edge) for edge in np.unique(np.where(edges > lowest, edges, numbers[numbers > lowest].min()))]


def _labels(edges: list[float]) -> list[str]:
    """With as few digits as keep the edges apart."""
    spellings = ([f"{edge:.{digits}g}" for edge in edges] for digits in range(6, 18))
    spelt = next(texts for texts in spellings if len(set(texts)) == len(texts))
    return [f"{'(' if low == '-∞' else '['}{low}, {high})" for low, high in pairwise(["-∞", *spelt, "∞"])]
