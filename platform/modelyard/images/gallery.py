"""Pages of images. The web app decodes no user's file: previews are made at import, by the reader's own process."""

import base64
from contextlib import ExitStack
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modelyard.core.errors import NotFound
from modelyard.images import schemas
from modelyard.images.stored import StoredImages
from modelyard.images.vectors import Vector
from modelyard.media import array_images, arrays, pictures
from modelyard.media.folders import SPLITS
from modelyard.storage import files, responses


def matching(stored: StoredImages, labels: Vector, wanted: schemas.Filter) -> NDArray[np.intp]:
    """The positions of the images that pass."""
    passes = np.ones(len(labels), bool) if wanted.label is None else labels == wanted.label
    if wanted.split:
        passes &= stored.index["split"].eq_missing(wanted.split).to_numpy()
    if wanted.search:
        passes &= stored.index["path"].str.to_lowercase().str.contains(wanted.search.lower(), literal=True).to_numpy()
    return np.flatnonzero(passes)


def page(
    stored: StoredImages, classes: list[str | None], labels: Vector, query: schemas.GalleryQuery
) -> dict[str, Any]:
    """The classes are counted among the images that pass the other filters."""
    among = matching(stored, labels, query.model_copy(update={"label": None}))
    found = among if query.label is None else among[labels[among] == query.label]
    positions = found[query.offset : query.offset + query.limit]
    shown = stored.index[positions]
    counts = np.bincount(labels[among] + 1, minlength=len(classes) + 1).tolist()
    items = [
        row | {"position": position, "label": label, "thumbnail": _as_address(thumbnail)}
        for row, position, label, thumbnail in zip(
            shown.to_dicts(), positions.tolist(), labels[positions].tolist(), _previews(stored, shown), strict=True
        )
    ]
    return {
        "items": items,
        "count": len(found),
        "classes": [{"id": id, "name": name, "count": counts[id + 1]} for id, name in enumerate(classes) if name],
        "unlabelled": counts[0],
        "splits": [split for split in SPLITS if (stored.index["split"] == split).any()],
    }


def large(stored: StoredImages, position: int) -> tuple[responses.Blocks, str]:
    """With its media type, which is always one of a few that no browser runs."""
    if not 0 <= position < stored.index.height:
        raise NotFound(f"{stored.version} has no image {position}; it has {stored.index.height:,}, from 0.")
    shown = stored.index[position]
    if made := _previews(stored, shown, large=True)[0]:
        return (block for block in [made]), pictures.media_type(made)
    return responses.stored_blocks(stored.keys(shown["sha256"]).values()), pictures.BROWSER_FORMATS[shown["format"][0]]


def _previews(stored: StoredImages, shown: pl.DataFrame, large: bool = False) -> list[bytes]:
    if shown.is_empty():
        return []
    if stored.manifest.arrays:
        return _drawn(stored, shown, pictures.LARGE if large else pictures.THUMBNAIL)
    places = stored.previews[stored.previews["sha256"].search_sorted(shown["sha256"])]
    with ExitStack() as stack:
        packs = {pack: stack.enter_context(files.reading(key)) for pack, key in stored.keys(places["pack"]).items()}
        previews = []
        for pack, offset, small, big in places.select("pack", "offset", "thumbnail", "large").iter_rows():
            packs[pack].seek(offset + small if large else offset)
            previews.append(packs[pack].read(big if large else small))
        return previews


def _drawn(stored: StoredImages, shown: pl.DataFrame, side: int) -> list[bytes]:
    """Rows of arrays are bare pixels, and need no decoder."""
    described = {array.name: array for array in stored.manifest.arrays if array.name in shown["array"]}
    keys = stored.keys(array.sha256 for array in described.values())
    with ExitStack() as stack:
        paths = {sha256: stack.enter_context(files.on_disk(key)) for sha256, key in keys.items()}
        values = {name: arrays.mapped(paths[array.sha256]) for name, array in described.items()}
        rows = shown.select("array", "row").iter_rows()
        images = (array_images.image_at(values[name], described[name], row) for name, row in rows)
        return [pictures.encode(pictures.shrunk(pictures.plain(image), side)) for image in images]


def _as_address(encoded: bytes) -> str:
    return f"data:{pictures.media_type(encoded)};base64,{base64.b64encode(encoded).decode()}"
