"""Images and arrays in the SDK: loading a version through a cache on this machine."""

import tempfile
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from modelyard import media
from modelyard.client.api import Api
from modelyard.client.errors import ModelyardError
from modelyard.client.file_cache import FileCache
from modelyard.media import zips
from modelyard.media.entries import Workroom
from modelyard.media.image_set import Size
from modelyard.media.limits import Budget
from modelyard.media.manifest import OTHERS

if TYPE_CHECKING:
    from keel import data
    from modelyard.client.datasets import DatasetVersion


class ImageLoader:
    def __init__(self, api: Api, version: "DatasetVersion") -> None:
        self._api, self._version = api, version

    def images(self, split: str | None = None, labelled: bool | None = None) -> media.ImageSet:
        """Fetches those of the chosen images that the cache lacks."""
        manifest = media.Manifest.model_validate(self._api.get(f"{self._version.path}/manifest"))
        index, cache = self._version.to_polars(), FileCache(self._api, f"{self._version.path}/files")
        sizes = {array.sha256: array.size for array in manifest.arrays} or dict(index.select("sha256", "size").rows())
        images = media.ImageSet(
            media.Contents(manifest, index, OTHERS.to_frame()), lambda sha256: cache.find(sha256, sizes[sha256])
        )
        if split is not None:
            if split not in (splits := index["split"].drop_nulls().unique().sort().to_list()):
                has = f"It has: {', '.join(splits)}." if splits else "It has none."
                raise ModelyardError(f'"{self._version.name}" has no split "{split}". {has}')
            images = images.filter(split=split)
        if labelled is not None:
            images = images.filter(pl.col("label").is_not_null() == labelled)
        cache.fill(sizes if manifest.arrays else {sha256: sizes[sha256] for sha256 in images.to_polars()["sha256"]})
        return images

    def to_numpy(
        self, size: Size = None, *, split: str | None = None, labelled: bool | None = None, **options: Any
    ) -> Any:
        """`(images, labels)`, or where no array holds images, the arrays by name."""
        images = self._for_training(split, labelled)
        return images.to_numpy(size, **options) if self._version.summary["images"] else images.arrays()

    def to_keel(
        self, size: Size = None, *, split: str | None = None, labelled: bool | None = None, **options: Any
    ) -> "data.Dataset":
        from keel import data

        images = self._for_training(split, labelled)
        return images.to_keel(size, **options) if self._version.summary["images"] else data.from_arrays(images.arrays())

    def download(self, path: Path) -> Path:
        """A zip if the name says so, and otherwise a new folder."""
        if path.suffix.lower() == ".zip":
            return self._api.download(f"{self._version.path}/zip", path)
        try:
            if path.exists() and (not path.is_dir() or any(path.iterdir())):
                raise ModelyardError(f"{path} exists already. Name a new folder, or a file that ends in .zip.")
            with tempfile.TemporaryDirectory(prefix=".modelyard-", dir=path.absolute().parent) as name:
                scratch = Path(name)
                archive = self._api.download(f"{self._version.path}/zip", scratch / "all.zip")
                size = archive.stat().st_size
                limits = media.Limits(archive_entries=size, unpacked_bytes=size)
                for entry in zips.unpack(archive, Workroom(scratch, Budget(limits, size))):
                    if entry.damage or not (path / entry.name).is_relative_to(path):
                        raise ModelyardError(f"{entry.name} arrived damaged, or cannot be saved here.")
                    (path / entry.name).parent.mkdir(parents=True, exist_ok=True)
                    entry.path.rename(path / entry.name)
        except OSError as error:
            raise ModelyardError(f"{path} cannot be written: {error.strerror}.") from error
        except media.MediaError as error:
            raise ModelyardError(str(error)) from error
        return path

    def _for_training(self, split: str | None, labelled: bool | None) -> media.ImageSet:
        images = self.images(split, labelled)
        if labelled is None and 0 < (missing := images.to_polars()["label"].null_count()) < len(images):
            message = f"{missing:,} of these {len(images):,} images have no label, and get -1."
            warnings.warn(f"{message} Pass labelled=True to leave them out.", stacklevel=4)
        return images
