from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import polars as pl
from pydantic import Field

from modelyard.bundle.recipe import canonical
from modelyard.bundle.transforms.projection import Axis, Projection, chunks
from modelyard.tables.wording import count, quote
from modelyard_training.components.features._columns import (
    QUANTITIES,
    Excluded,
    at_most,
    check_free,
    chosen,
    require,
    without,
)
from modelyard_training.components.features._numbers import Numbers, mean_and_deviation, present
from modelyard_training.graph.declare import Draft, Step, component
from modelyard_training.graph.params import ADVANCED, NUMBERS, ColumnNames, Fault, Params
from modelyard_training.graph.rows import Derivation, NewColumn, Rows, TableSketch

# Up to this width, the covariance matrix is formed and decomposed whole.
_NARROW = 1500
_MAX_WIDE_ROWS = 50_000
_MAX_WEIGHTS = 1_000_000


class PcaParams(Params):
    columns: ColumnNames = Field(
        [],
        title="Columns",
        description="Numbers, or the results of TF-IDF, One-hot encoding or Hash. Leave it empty for all numbers.",
    )
    exclude: Excluded = Field([])
    components: int = Field(
        10, ge=1, le=500, title="Components", description="How many columns to make, if there are that many to combine."
    )
    standardise: bool = Field(
        True, title="Standardise first", description="Without it, the columns with the largest numbers dominate."
    )
    name: Annotated[str, ADVANCED] = Field(
        "pc", min_length=1, max_length=100, title="Name", description="With pc, the new columns are pc_1, pc_2…"
    )
    keep: bool = Field(False, title="Keep the originals", description="Otherwise the components replace them.")


def _plan(params: PcaParams, table: Rows | TableSketch) -> tuple[list[str], list[str], list[NewColumn]]:
    """The columns of numbers, the sparse blocks, and the results."""
    columns = chosen(table, params.columns, QUANTITIES, params.exclude)
    require(columns, "numbers")
    for column in columns:
        block = table.blocks.get(column.name)
        if block.kind != "sparse" if block else column.type not in NUMBERS:
            raise Fault(
                f"{quote(column.name)} has the type {block.kind if block else column.type}, and PCA takes numbers. "
                "Leave it out, or put it through One-hot encoding or TF-IDF first.",
                param="columns",
            )
    numbers = [column.name for column in columns if column.name not in table.blocks]
    blocks = [column.name for column in columns if column.name in table.blocks]
    width = len(numbers) + sum(table.blocks[name].width for name in blocks)
    writes = [NewColumn(f"{params.name}_{place + 1}") for place in range(min(params.components, width))]
    if width * len(writes) > _MAX_WEIGHTS:
        message = f"With {width:,} numbers in a row, the limit is {count(_MAX_WEIGHTS // width, 'component')}."
        raise Fault(message, param="components")
    check_free(table, (new.name for new in writes), "name")
    return numbers, blocks, writes


def _preview(draft: Draft, params: PcaParams, table: TableSketch | None) -> TableSketch | None:
    if table is None:
        return None
    numbers, blocks, writes = _plan(params, table)
    draft.summary = f"{count(len(numbers + blocks), 'column')} → {len(writes)}"
    table = table.derive(numbers + blocks, writes)
    return table if params.keep else without(table, numbers + blocks)


@component(
    "PCA",
    "Features",
    preview=_preview,
    role="fitted",
    methods="Principal component analysis, by the eigenvectors of the covariance matrix. Beyond 1,500 numbers a row, "
    "by Lanczos iteration on at most 50,000 rows, which keeps sparse columns sparse.",
)
def pca(step: Step, params: PcaParams, table: Rows) -> Rows:
    """Condenses many numbers into the few combinations of them that vary most. A missing value counts as the mean."""
    numbers, blocks, writes = _plan(params, table)
    if table.rows < 2:
        raise Fault(f"PCA needs at least 2 rows, and {count(table.rows, 'row')} reached it.")
    moments = [mean_and_deviation(present(table, name)) for name in numbers]
    axes = [Axis(centre=mean, scale=(params.standardise and deviation) or 1) for mean, deviation in moments]
    widths = [table.blocks[name].width for name in blocks]
    columns = [canonical(table.values(name)) for name in numbers + blocks]
    solve = _narrow if len(axes) + sum(widths) <= max(_NARROW, 2 * len(writes)) else _wide
    variances, vectors, mean, total = solve(columns, axes, widths, len(writes))

    order = np.argsort(-variances, kind="stable")[: len(writes)]
    variances, weights = variances[order], vectors.T[order]
    weights *= np.sign(weights[np.arange(len(weights)), np.abs(weights).argmax(axis=1)])[:, None]
    # Beyond the rank of the rows there is only rounding noise, which later scaling would blow up.
    weights[variances <= 1e-13 * max(total, 1e-300)] = 0
    if total > 0:
        step.log(f"kept {min(variances.sum() / total, 1):.1%} of the variance in {count(len(writes), 'component')}.")
    else:
        step.warn("None of these columns varies, so every component is 0.")
    transform = Projection(axes=axes, widths=widths, weights=weights.tolist(), offsets=(-weights @ mean).tolist())
    table = table.derive(step.node, [Derivation(transform, numbers + blocks, writes)])
    return table if params.keep else without(table, numbers + blocks)


# Variances, the directions that have them, the mean row and the total variance.
Solution = tuple[Numbers, Numbers, Numbers, float]


def _narrow(columns: Sequence[pl.Series], axes: list[Axis], widths: list[int], wanted: int) -> Solution:
    width, rows = len(axes) + sum(widths), len(columns[0])
    products, mean = np.zeros((width, width)), np.zeros(width)
    for _, x in chunks(columns, axes, widths):
        products += (x.T @ x).toarray() if widths else x.T @ x
        mean += x.sum(axis=0)
    mean /= rows
    covariance = products / rows - np.outer(mean, mean)
    variances, vectors = np.linalg.eigh(covariance)
    return variances, vectors, mean, float(covariance.trace())


def _wide(columns: Sequence[pl.Series], axes: list[Axis], widths: list[int], wanted: int) -> Solution:
    from scipy.sparse import vstack
    from scipy.sparse.linalg import LinearOperator, eigsh

    parts = [x for _, x in chunks([at_most(column, _MAX_WIDE_ROWS) for column in columns], axes, widths)]
    x: Any = vstack(parts, format="csr") if widths else np.vstack(parts)
    (rows, width), mean = x.shape, x.mean(axis=0)
    total = float((x * x).sum() / rows - mean @ mean)
    if total <= 1e-12 * (mean @ mean):
        return np.zeros(wanted), np.zeros((width, wanted)), mean, 0.0
    covariance = LinearOperator((width, width), lambda v: x.T @ (x @ v) / rows - mean * (mean @ v), dtype=np.float64)
    variances, vectors = eigsh(covariance, wanted, which="LA", v0=np.random.default_rng(0).normal(size=width))
    return variances, vectors, mean, total
