"""What the reader and the site pass each other, besides the index. Free of Django."""

import polars as pl
from pydantic import BaseModel

from modelyard import media, tables
from modelyard.datasets.reading.contract import Reading

# In an import's inputs, if the dataset has a version already: its images, and its other files by digest.
PREVIOUS_IMAGES, PREVIOUS_FILES = "previous.parquet", "previous"
# In its outputs. FILES holds the new files, by digest.
DETAILS, OTHERS, PREVIEWS, FILES = "details.json", "others.parquet", "previews.parquet", "files"

# Previews lie end to end in packs, so that a page of them is one file to open and a version stores few.
# An image's thumbnail starts at `offset`, and its large view, if it needs one, follows.
PREVIEW_SCHEMA = pl.Schema(
    {"sha256": pl.String, "pack": pl.String, "offset": pl.Int64, "thumbnail": pl.Int64, "large": pl.Int64}
)

_TYPES: dict[str, tables.ColumnType] = {
    "path": "id", "label": "category", "split": "category", "width": "integer", "height": "integer",
    "mode": "category", "format": "category", "size": "integer", "sha256": "id", "array": "category", "row": "integer",
}  # fmt: skip


class Details(BaseModel):
    manifest: media.Manifest
    profile: media.ImageProfile


def describe(contents: media.Contents, warnings: list[str]) -> tuple[Reading, Details]:
    index, profile = contents.index, media.profile(contents)
    columns = [
        tables.Column(
            name=name, type=kind, missing=index[name].null_count(), distinct=index[name].drop_nulls().n_unique()
        )
        for name, kind in _TYPES.items()
    ]
    reading = Reading(
        kind=contents.manifest.kind,
        digest=contents.digest(),
        rows=contents.rows,
        columns=columns,
        warnings=warnings + profile.warnings(),
        summary={
            "images": profile.images,
            "classes": len(profile.classes),
            "unlabelled": profile.unlabelled,
            "arrays": len(profile.arrays),
            "bytes": profile.bytes,
        },
    )
    return reading, Details(manifest=contents.manifest, profile=profile)
