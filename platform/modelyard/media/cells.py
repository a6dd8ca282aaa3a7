"""Images as a table's cells. A cell is text: a file in base64, or `sha256:` and the digest of a dataset's image.

A digest is looked up only among the datasets that this process has `offer`ed, so no cell can name a file. Tables of
digests stay small whatever the images weigh, and mean the same on every node.
"""

import base64
import io
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl
from numpy.typing import NDArray
from PIL import Image

from modelyard.media import examining, pictures
from modelyard.media.image_set import ImageSet
from modelyard.media.limits import Limits
from modelyard.media.pictures import Fit, Unreadable
from modelyard.tables import Column, ColumnType, Table

_DIGEST = "sha256:"
_FEW = 4
# By the name that a pipeline sees: the index's column, and the type. As an id, the split never becomes a feature.
_COLUMNS: dict[str, tuple[str, ColumnType]] = {
    "image": ("sha256", "image"),
    "label": ("label", "category"),
    "path": ("path", "id"),
    "split": ("split", "id"),
}


class BadImage(ValueError):
    def __init__(self, index: int, reason: str) -> None:
        super().__init__(reason)
        self.index = index


class _Shelf:
    """A dataset is opened when a digest is first sought in it."""

    def __init__(self) -> None:
        self.unopened: list[Callable[[], ImageSet]] = []
        self._places: dict[str, tuple[ImageSet, int]] = {}
        self._lock = threading.Lock()

    def add(self, images: ImageSet) -> None:
        digests = images.to_polars().get_column("sha256")
        self._places.update((digest, (images, number)) for number, digest in enumerate(digests.to_list()))

    def find(self, digest: str) -> Path | Image.Image:
        with self._lock:
            while digest not in self._places and self.unopened:
                self.add(self.unopened.pop()())
        if digest not in self._places:
            raise Unreadable("It names a dataset's image, which is not here. Send the file in base64.")
        images, number = self._places[digest]
        return images.source(number)


_shelf = _Shelf()


def offer(opener: Callable[[], ImageSet]) -> None:
    """Lets this process decode the cells that name that dataset's images."""
    _shelf.unopened.append(opener)


def columns_of(index: Sequence[Column]) -> list[Column]:
    """The columns of `table_of`, from the descriptions of a version's index. There are none without images."""
    known = {column.name: column for column in index}
    if "sha256" not in known or not known["sha256"].distinct:
        return []
    return [
        known[source].model_copy(update={"name": name, "type": type})
        for name, (source, type) in _COLUMNS.items()
        if name != "split" or known[source].distinct
    ]


def table_of(images: ImageSet, warnings: Sequence[str] = ()) -> Table:
    """A row for each image. Nothing is decoded."""
    _shelf.add(images)
    index = images.to_polars()
    described = [
        Column(name=name, type=type, missing=index[name].null_count(), distinct=index[name].drop_nulls().n_unique())
        for name, type in _COLUMNS.values()
    ]
    columns = columns_of(described)
    frame = index.with_columns(image=_DIGEST + pl.col("sha256")).select(column.name for column in columns)
    return Table(frame, columns, list(warnings))


def pixels(cells: pl.Series, shape: tuple[int, int, int], fit: Fit) -> NDArray[np.uint8]:
    """`[count, height, width, channels]`. A missing image is black. Raises BadImage."""
    height, width, channels = shape
    size, mode = (width, height), "L" if channels == 1 else "RGB"
    values, decoded = cells.to_list(), np.zeros((len(cells), *shape), np.uint8)

    def decode(index: int) -> None:
        if values[index] is None:
            return
        try:
            with _opened(values[index]) as source:
                if isinstance(source, Image.Image):
                    image = pictures.fitted(pictures.plain(source).convert(mode), size, fit)
                else:
                    image = pictures.load(source, size, mode, fit)
        except Unreadable as error:
            raise BadImage(index, str(error)) from error
        decoded[index] = np.asarray(image).reshape(shape)

    places = range(len(values))
    for _ in map(decode, places) if len(places) <= _FEW else examining.in_threads(decode, places):
        pass
    return decoded


def file_of(cell: str) -> bytes:
    """The image's own file, or a PNG of one that a dataset keeps as pixels. Raises Unreadable."""
    with _opened(cell) as source:
        if isinstance(source, Path):
            return source.read_bytes()
        if isinstance(source, Image.Image):
            source.save(file := io.BytesIO(), "PNG")
            return file.getvalue()
        source.seek(0)
        return source.read()


def pixel_count(sent: bytes | str) -> int:
    """Of a file, or of a cell that holds one, by its header. It is 0 for one that `pixels` would refuse unread."""
    pictures.allow(Limits().pixels)
    try:
        with Image.open(
            io.BytesIO(sent) if isinstance(sent, bytes) else _file(sent), formats=pictures.FORMATS
        ) as image:
            return image.width * image.height
    except Exception:
        return 0


def thumbnail(cell: str | None, side: int = 64) -> str | None:
    """A `data:` URL of the image at up to `side` pixels each way, or None if it is missing or unreadable."""
    if cell is None:
        return None
    try:
        with _opened(cell) as source:
            if isinstance(source, Image.Image):
                return data_url(pictures.shrunk(pictures.plain(source), side))
            return data_url(pictures.preview(source, side))
    except Unreadable:
        return None


def data_url(image: Image.Image) -> str:
    encoded = pictures.encode(image)
    return f"data:{pictures.media_type(encoded)};base64,{base64.b64encode(encoded).decode()}"


@contextmanager
def _opened(cell: str) -> Iterator[Path | IO[bytes] | Image.Image]:
    """Whatever fails while the image is decoded becomes Unreadable."""
    try:
        yield _shelf.find(cell.removeprefix(_DIGEST)) if cell.startswith(_DIGEST) else _sent(cell)
    except (Unreadable, MemoryError):
        raise
    except Exception as error:
        raise pictures.unreadable(error) from error


def _file(cell: str) -> IO[bytes]:
    text = "".join((cell.partition(",")[2] if cell.startswith("data:") else cell).split())
    try:
        return io.BytesIO(base64.b64decode(text + "=" * (-len(text) % 4), altchars=b"-_", validate=True))
    except ValueError:
        raise Unreadable("It is not base64. Send the file's content, and not its name or address.") from None


def _sent(cell: str) -> IO[bytes]:
    """A file that nobody has checked yet."""
    file, most = _file(cell), Limits().pixels
    pictures.allow(most)
    try:
        with Image.open(file, formats=pictures.FORMATS) as image:
            fits = image.width * image.height <= most
    except Image.DecompressionBombError:
        fits = False
    if not fits:
        raise Unreadable(f"It has more than {most / 10**6:g} megapixels, the limit. Send a smaller one.")
    return file
