from pydantic import Field

from modelyard.tables import Table
from modelyard.tables.wording import count, quote
from modelyard_training.graph.context import Context
from modelyard_training.graph.declare import Draft, Step, TableSketch, component
from modelyard_training.graph.params import DatasetId, Fault, Params


class DatasetParams(Params):
    dataset: DatasetId = Field(
        min_length=1, max_length=200, title="Dataset", description="The dataset of this project to read."
    )
    version: int | None = Field(
        None, ge=1, le=2**31 - 1, title="Version", description="Leave it empty to read the latest version."
    )


def _preview(draft: Draft, params: DatasetParams) -> TableSketch:
    info = draft.datasets(params.dataset, params.version)
    if info is None:
        latest = draft.datasets(params.dataset, None)
        if latest is None:
            raise Fault(f"There is no dataset {quote(params.dataset)} in this project. Pick another.", param="dataset")
        message = f"{quote(latest.name)} has no version {params.version}; its latest is {latest.version}."
        raise Fault(message, param="version")
    if not info.columns:
        message = f"{quote(info.name)} holds no images, and a pipeline reads only tables and images. Pick another."
        raise Fault(message, param="dataset")
    draft.summary = f"{info.name} v{info.version} · {count(info.rows, 'row' if info.kind == 'table' else 'image')}"
    return TableSketch(info.columns, info.rows)


def _fingerprint(context: Context, params: DatasetParams) -> str:
    return context.dataset_digest(params.dataset, params.version)


@component(
    "Dataset",
    "Data",
    preview=_preview,
    fingerprint=_fingerprint,
    methods="Parquet. Images are decoded only when a later step needs them.",
)
def dataset(step: Step, params: DatasetParams) -> Table:
    """Reads one version of a dataset. Images become a table with the columns image, label and path."""
    table = step.context.load_dataset(params.dataset, params.version)
    step.log(f"read {count(table.rows, 'row')} and {count(len(table.columns), 'column')}.")
    for warning in table.warnings:
        step.log(f"warning: {warning}")
    return table
