"""The rows behind a report: those of one cell of its confusion matrix, its largest errors, a cluster's typical rows."""

from typing import Any

import polars as pl
from ninja import Schema
from pydantic import BaseModel, Field

from modelyard import tables
from modelyard.core.errors import NotFound
from modelyard.core.schemas import MAX_OFFSET
from modelyard.storage import files
from modelyard.tables.wording import quote
from modelyard_training.graph import Report
from modelyard_training.runs.models import Run

MAX_COLUMNS = 100
MAX_TEXT = 500
_MEASURES = {"clustering": "distance", "anomaly": "score"}


class ExampleListing(BaseModel):
    actual: str | None = Field(None, description="Only the rows of this class.")
    predicted: str | None = Field(None, description="Only the rows that were given this class or cluster.")
    limit: int = Field(50, ge=1, le=200)
    offset: int = Field(0, ge=0, le=MAX_OFFSET)


class ExampleOut(Schema):
    row: int = Field(description="Its place in the predictions, from 1.")
    actual: str | float | None
    predicted: str | float
    measure: float | None = Field(description="The predicted class's probability, a distance or an anomaly score.")
    thumbnail: str | None = Field(description="A `data:` address.")
    values: list[str | bool | int | float | None] = Field(description="One for each of `columns`. Long text is cut.")


class ExamplePage(Schema):
    columns: list[str]
    items: list[ExampleOut]
    count: int


def page_of(run: Run, node: str, listing: ExampleListing) -> dict[str, Any]:
    found = (Report.model_validate(report) for report in run.results.get("reports", []) if report["node"] == node)
    report = next(found, None)
    if report is None:
        raise NotFound(f"This run has no finished evaluation called {quote(node)}.")
    if report.examples_file is None:
        raise NotFound("An earlier release made this evaluation, and kept no examples. Run the pipeline again.")
    with files.on_disk(run.files[report.examples_file]) as path:
        examples = pl.scan_parquet(path, glob=False)
        for name, value in (("actual", listing.actual), ("predicted", listing.predicted)):
            examples = examples if value is None else examples.filter(pl.col(name).cast(pl.String) == pl.lit(value))
        count = examples.select(pl.len()).collect().item()
        page = examples.slice(listing.offset, listing.limit).collect().to_dicts()
    with files.on_disk(run.files[report.predictions_file]) as path:
        scan = pl.scan_parquet(path, glob=False)
        names = scan.collect_schema().names()
        places = sorted(example["row"] for example in page)
        chosen = scan.filter(pl.int_range(pl.len()).is_in(places)).collect(engine="streaming")
    rows = dict(zip(places, tables.to_rows(chosen), strict=True))
    # The model's outputs come last, from `prediction` on.
    columns = [name for name in names[: names.index("prediction")] if name != report.target][:MAX_COLUMNS]
    items = [_example(report, example, rows[example["row"]], columns) for example in page]
    return {"columns": columns, "items": items, "count": count}


def _example(report: Report, example: dict[str, Any], row: dict[str, Any], columns: list[str]) -> dict[str, Any]:
    predicted = row["prediction"]
    return {
        "row": example["row"] + 1,
        "actual": example["actual"],
        "predicted": predicted,
        "measure": row.get(_MEASURES.get(report.task, f"probability_{predicted}")),
        "thumbnail": example["thumbnail"],
        "values": [_cut(row[name]) for name in columns],
    }


def _cut(value: Any) -> Any:
    return value[:MAX_TEXT] + "…" if isinstance(value, str) and len(value) > MAX_TEXT else value
