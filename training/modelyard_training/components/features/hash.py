from typing import Literal

from pydantic import Field

from modelyard.bundle.transforms.categories import Hash
from modelyard.tables import Column
from modelyard.tables.wording import count
from modelyard_training.components._plan import MAX_CATEGORIES
from modelyard_training.components.features._columns import KeyColumns, chosen, sparse, summary
from modelyard_training.graph.declare import Draft, Step, component
from modelyard_training.graph.params import Params
from modelyard_training.graph.rows import Derivation, NewColumn, Rows, TableSketch


class HashParams(Params):
    columns: KeyColumns = Field(min_length=1, title="Columns", description="Each gets buckets of its own.")
    buckets: int = Field(
        1024, ge=2, le=50_000, title="Buckets", description="With more, fewer values have to share a bucket."
    )
    output: Literal["one_hot", "category"] = Field(
        "one_hot",
        title="Result",
        description="A 0 or 1 for each bucket, or the bucket's number as a category, for trees and embeddings.",
    )


def _new_column(column: Column, params: HashParams) -> NewColumn:
    return sparse(column.name, params.buckets) if params.output == "one_hot" else NewColumn(column.name, "category")


def _preview(draft: Draft, params: HashParams, table: TableSketch | None) -> TableSketch | None:
    draft.summary = f"{summary(params.columns)} · {count(params.buckets, 'bucket')}"
    if table is None:
        return None
    columns = chosen(table, params.columns, ())
    if params.output == "category" and min(params.buckets, max(c.distinct for c in columns)) > MAX_CATEGORIES:
        message = f"Prepare features keeps the {MAX_CATEGORIES} commonest values of a category. Use that many buckets."
        draft.warn(message, param="buckets")
    for column in columns:
        distinct, missing = min(params.buckets, column.distinct), column.missing * (params.output == "category")
        table = table.derive([column.name], [_new_column(column, params)], distinct=distinct, missing=missing)
    return table


@component(
    "Hash",
    "Features",
    preview=_preview,
    role="columns",
    methods="The hashing trick: the 64-bit BLAKE2b digest of a value's spelling, modulo the number of buckets.",
)
def hash(step: Step, params: HashParams, table: Rows) -> Rows:
    """Spreads a column of very many values, such as product codes, over a fixed number of buckets. It learns nothing,
    and a value has the same bucket on every machine and in every version.
    """
    transform = Hash(buckets=params.buckets, as_category=params.output == "category")
    columns = chosen(table, params.columns, ())
    return table.derive(step.node, [Derivation(transform, [c.name], [_new_column(c, params)]) for c in columns])
