"""Scoring a whole file through an endpoint."""

import polars as pl

from modelyard import tables
from modelyard.bundle import Manifest
from modelyard.client.api import Api, Json
from modelyard.client.errors import ModelyardError

# A request repeats every column's name in every row, so its size is bounded by characters rather than by rows.
_CHARACTERS_PER_REQUEST = 1_000_000
_CHARACTERS_PER_VALUE = 30


def predict_file(
    api: Api,
    endpoint_id: str,
    content: bytes,
    options: tables.ReadOptions | None = None,
    warnings: list[str] | None = None,
) -> pl.DataFrame:
    """The file is read here, whole, so that an error names its row in the file and not in one request."""
    manifest = Manifest.model_validate(api.get(f"/endpoints/{endpoint_id}")["manifest"])
    frame = tables.read_inputs(content, manifest.inputs, manifest.layout, options=options, warnings=warnings)
    row_size = sum(len(field.name) + _CHARACTERS_PER_VALUE for field in manifest.inputs)

    predictions: list[Json] = []
    versions = set()
    for part in frame.iter_slices(max(1, _CHARACTERS_PER_REQUEST // row_size)):
        answer = api.post(f"/endpoints/{endpoint_id}/predict", rows=tables.to_rows(part))
        predictions += answer["predictions"]
        versions.add(answer["version"])
    if len(versions) > 1:
        raise ModelyardError("The endpoint changed its version partway through the file. Run this again.")

    if not predictions:
        return pl.DataFrame({name: [] for name in manifest.output_names()})
    # While an endpoint is being updated, the version that answers may have other classes than the manifest's.
    first = {name: value for name, value in predictions[0].items() if value is not None}
    columns = {name: [item[name] for item in predictions] for name in first if name != "probabilities"}
    for label in first.get("probabilities", {}):
        columns[f"probability_{label}"] = [item["probabilities"][label] for item in predictions]
    return pl.DataFrame(columns)
