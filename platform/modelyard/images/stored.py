"""Reading a stored version of images or arrays."""

from collections.abc import Iterable
from functools import cached_property, lru_cache

import numpy as np
import polars as pl

from modelyard import media
from modelyard.core.errors import Conflict
from modelyard.datasets.models import DatasetVersion
from modelyard.images.models import ImageVersion
from modelyard.images.vectors import UNLABELLED, Vector
from modelyard.storage import files


@lru_cache(maxsize=6)
def _frame(key: str) -> pl.DataFrame:
    """A key's content never changes."""
    with files.reading(key) as stored:
        return pl.read_parquet(stored)


class StoredImages:
    def __init__(self, version: DatasetVersion) -> None:
        row = ImageVersion.objects.defer("profile").filter(version=version).first()
        if row is None:
            raise Conflict(f"{version} is a table, and holds no images or arrays.")
        self.version, self.row = version, row
        self.manifest = media.Manifest.model_validate(row.manifest)

    @cached_property
    def index(self) -> pl.DataFrame:
        return _frame(self.version.parquet_key)

    @cached_property
    def previews(self) -> pl.DataFrame:
        """Sorted by digest."""
        return _frame(self.row.previews_key)

    @cached_property
    def contents(self) -> media.Contents:
        return media.Contents(self.manifest, self.index, _frame(self.row.others_key))

    def labels(self) -> Vector:
        """Each image's place in the manifest's classes."""
        numbers = self.index["label"].cast(pl.Enum(self.manifest.classes)).to_physical().cast(pl.Int32)
        return numbers.fill_null(UNLABELLED).to_numpy().astype(np.int32)

    def keys(self, digests: Iterable[str]) -> dict[str, str]:
        wanted = set(digests)
        found = files.find(self.version.dataset.project_id, wanted)
        if len(found) < len(wanted):
            raise Conflict(f"{self.version} has been deleted meanwhile.")
        return {sha256: file.key for sha256, file in found.items()}
