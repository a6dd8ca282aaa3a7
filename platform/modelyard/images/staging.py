"""Putting a version on a node."""

from pathlib import Path

from modelyard.datasets.models import DatasetVersion
from modelyard.images.stored import StoredImages
from modelyard.media.image_set import FILES, INDEX_FILE, MANIFEST
from modelyard.storage import files


def stage(version: DatasetVersion, folder: Path) -> None:
    """Writes what `media.ImageSet.open(folder)` reads. Files come through the node's cache, so only new ones travel."""
    stored = StoredImages(version)
    files.fetch(version.parquet_key, folder / INDEX_FILE)
    for sha256, key in stored.keys(stored.contents.needed()).items():
        files.fetch(key, folder / FILES / sha256)
    (folder / MANIFEST).write_text(stored.manifest.model_dump_json(), encoding="utf-8")
