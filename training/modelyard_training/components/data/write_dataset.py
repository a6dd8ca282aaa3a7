import unicodedata

from pydantic import Field, field_validator

from modelyard import tables
from modelyard.datasets.reading.table import reading_of
from modelyard.tables.wording import count, quote
from modelyard_training.components._outgoing import require_plain
from modelyard_training.graph.declare import Draft, Step, component
from modelyard_training.graph.params import Fault, Params
from modelyard_training.graph.results import TableResult
from modelyard_training.graph.rows import Rows, TableSketch

_BATCH_ROWS = 100_000


class WriteDatasetParams(Params):
    name: str = Field(
        min_length=1,
        max_length=100,
        title="Dataset name",
        description="The dataset of this project that gets a new version. It is made if there is none.",
    )

    @field_validator("name")
    @classmethod
    def _is_a_name(cls, name: str) -> str:
        if not name.strip() or any(unicodedata.category(character) == "Cc" for character in name):
            raise ValueError("must be one line of text")
        return name.strip()


def _preview(draft: Draft, params: WriteDatasetParams, table: TableSketch | None) -> None:
    require_plain(table)
    draft.summary = f"→ {params.name}"


@component("Write dataset", "Data", preview=_preview, methods="Parquet, typed and profiled as an upload is")
def write_dataset(step: Step, params: WriteDatasetParams, table: Rows) -> None:
    """Saves the table as a new version of a dataset: one version for each run that succeeds."""
    if not table.rows:
        raise Fault("The table has no rows, and a dataset needs at least one. Check the steps before this one.")
    parquet, description = step.output_file("parquet"), step.output_file("json")
    stored = tables.ingest_frames(table.frame.iter_slices(_BATCH_ROWS), parquet, tables.Limits())
    description.write_text(reading_of(stored, parquet).model_dump_json(), encoding="utf-8")
    step.results.tables.append(TableResult(node=step.node, file=parquet.name, reading=description.name))
    step.log(f"{count(table.rows, 'row')} become a version of {quote(params.name)} when the run succeeds.")
