"""A version's images and arrays on this machine, as Polars, NumPy or `keel.data`."""

import copy
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
import polars as pl
from numpy.typing import NDArray
from PIL import Image

from modelyard.media import array_images, arrays, examining, pictures
from modelyard.media.limits import MediaError
from modelyard.media.manifest import FORMAT, INDEX, OTHERS, Contents, Manifest
from modelyard.media.pictures import Fit
from modelyard.tables.wording import quote, quote_all

if TYPE_CHECKING:
    from keel import data

# The layout of a staged version.
MANIFEST, INDEX_FILE, FILES = "manifest.json", "index.parquet", "files"

Size = int | tuple[int, int] | None
Dtype = Literal["float32", "uint8"]


class ImageSet:
    """A label's number is its place in `classes`, or -1 for an image without one."""

    def __init__(self, contents: Contents, locate: Callable[[str], Path]) -> None:
        """`locate` gives the file that holds a digest."""
        self.classes = list(contents.manifest.classes)
        self._index, self._locate = contents.index, locate
        self._arrays = {array.name: array for array in contents.manifest.arrays}
        self._mapped: dict[str, NDArray[Any]] = {}
        # These follow from the whole version, so that all of its subsets give the same shape.
        self._grey = bool(self._index["mode"].is_in(list(pictures.GREY_MODES)).all())
        self._sizes = self._index.select("height", "width").unique(maintain_order=True).head(2).rows()
        pictures.allow(max((self._index["width"] * self._index["height"]).to_list(), default=0))

    @classmethod
    def open(cls, folder: Path | str) -> "ImageSet":
        """A version that was staged for a workload."""
        home = Path(folder)
        manifest = Manifest.model_validate_json((home / MANIFEST).read_bytes())
        if manifest.format > FORMAT:
            raise MediaError("This dataset was written by a later release of Modelyard. Upgrade to read it.")
        index = pl.read_parquet(home / INDEX_FILE, columns=INDEX.names(), glob=False)
        return cls(Contents(manifest, index, OTHERS.to_frame()), lambda sha256: home / FILES / sha256)

    def __len__(self) -> int:
        return self._index.height

    def __repr__(self) -> str:
        return f"<ImageSet of {len(self):,} images in {len(self.classes):,} classes, {len(self._arrays)} arrays>"

    def filter(self, *conditions: pl.Expr | pl.Series, **equal: str) -> "ImageSet":
        """The images whose rows of the index pass, as in Polars: `filter(split="train")`. The classes stay."""
        subset = copy.copy(self)
        subset._index = self._index.filter(*conditions, **equal)
        return subset

    def labelled(self) -> "ImageSet":
        return self.filter(pl.col("label").is_not_null())

    def to_polars(self) -> pl.DataFrame:
        """The index: a row for each image, in the order in which the other methods give them."""
        return self._index.select(INDEX.names())

    def labels(self) -> NDArray[np.int32]:
        numbers = {name: number for number, name in enumerate(self.classes)}
        return np.array([numbers.get(label, -1) for label in self._index["label"].to_list()], np.int32)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Every array by name, memory-mapped and read-only."""
        return {name: arrays.mapped(self._locate(array.sha256)) for name, array in self._arrays.items()}

    def source(self, number: int) -> Path | Image.Image:
        """An image's file or, for a row of an array, its pixels."""
        if (array := self._index["array"][number]) is None:
            return self._locate(self._index["sha256"][number])
        if array not in self._mapped:
            self._mapped[array] = arrays.mapped(self._locate(self._arrays[array].sha256))
        return array_images.image_at(self._mapped[array], self._arrays[array], self._index["row"][number])

    def to_numpy(
        self, size: Size = None, *, channels: int | None = None, fit: Fit = "crop", dtype: Dtype = "float32"
    ) -> tuple[NDArray[Any], NDArray[np.int32]]:
        """All the images in memory, `[count, height, width, channels]`, and their labels."""
        load, shape = self._loader(size, channels, fit, dtype)
        images = np.empty((len(self), *shape), dtype)
        for row, image in enumerate(examining.in_threads(load, range(len(self)))):
            images[row] = image
        return images, self.labels()

    def to_keel(
        self,
        size: Size = None,
        *,
        channels: int | None = None,
        fit: Fit = "crop",
        dtype: Dtype = "float32",
        workers: int | None = None,
    ) -> "data.Dataset":
        """Pairs of an image and its label. Only what is asked for is decoded, so shuffling and resuming cost nothing.

        `size` is a side, or a height and a width; it can be left out if all images have the same. `fit` says how an
        image of another shape gets there. `channels` is 1 or 3, by default 1 if all images are grey. Floats run from
        0 to 1. `workers` are threads, by default one for each core.
        """
        from keel import data

        load, _ = self._loader(size, channels, fit, dtype)
        if workers is None:
            # Rows of arrays are too little work to hand to a thread.
            workers = 1 if self._arrays else examining.threads()
        rows = data.from_arrays((np.arange(len(self)), self.labels()))
        return rows.map(lambda pair: (load(int(pair[0])), pair[1]), workers)

    def _loader(
        self, size: Size, channels: int | None, fit: Fit, dtype: Dtype
    ) -> tuple[Callable[[int], NDArray[Any]], tuple[int, int, int]]:
        height, width = self._size(size)
        channels = channels or (1 if self._grey else 3)
        for name, value, choices in (
            ("channels", channels, (1, 3)),
            ("fit", fit, get_args(Fit)),
            ("dtype", dtype, get_args(Dtype)),
        ):
            if value not in choices:
                raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
        mode, values = "L" if channels == 1 else "RGB", self.arrays()
        places = self._index.select("sha256", "array", "row").rows()

        def load(number: int) -> NDArray[Any]:
            sha256, array, row = places[number]
            if array is None:
                image = pictures.load(self._locate(sha256), (width, height), mode, fit)
            else:
                image = array_images.image_at(values[array], self._arrays[array], row)
                image = pictures.fitted(pictures.plain(image).convert(mode), (width, height), fit)
            pixels = np.asarray(image).reshape(height, width, channels)
            return pixels if dtype == "uint8" else np.divide(pixels, 255, dtype=np.float32)

        return load, (height, width, channels)

    def _size(self, size: Size) -> tuple[int, int]:
        if not self._sizes:
            raise MediaError(f"None of {quote_all(list(self._arrays))} holds images. Use arrays().")
        if size is None:
            if len(self._sizes) > 1:
                first, second = (quote(f"{width} × {height}") for height, width in self._sizes)
                raise MediaError(f"The images have different sizes, such as {first} and {second}. Pass size=224, say.")
            return self._sizes[0][0], self._sizes[0][1]
        sides = (size, size) if isinstance(size, int) else tuple(size)
        if len(sides) != 2 or not all(isinstance(side, int) and side > 0 for side in sides):
            raise ValueError(f"size must be a number of pixels, or a height and a width, not {size!r}.")
        return sides[0], sides[1]
