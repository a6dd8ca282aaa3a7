"""What an upload seems to hold, from its names alone."""

import contextlib
import tempfile
import time
from collections import Counter
from pathlib import Path

from pydantic import BaseModel

from modelyard.media import arrays, compression, folders, labels, names, pictures, tars, zips
from modelyard.media.entries import Workroom
from modelyard.media.limits import Budget, Limits
from modelyard.media.profiling import Tally

_PATIENCE_SECONDS = 5
_SHOWN = 50


class Outline(BaseModel):
    """`classes` are the folders'; one of `tables` may overrule them. All is empty if listing would take long."""

    images: int = 0
    classes: list[Tally] = []
    class_count: int = 0
    tables: list[str] = []
    arrays: list[str] = []


class _TooSlow(Exception):
    pass


def outline(path: Path, filename: str, limits: Limits) -> Outline:
    """Raises `MediaError` for an archive that reading would refuse by its names or its sizes."""
    listed = _names(path, filename, limits)
    images = [name for name in listed if pictures.has_image_name(name)]
    counts = Counter(place.label for place in folders.places(images, [], []) if place.label)
    return Outline(
        images=len(images),
        classes=[Tally(name=name, count=counts[name]) for name in sorted(counts, key=names.natural)[:_SHOWN]],
        class_count=len(counts),
        tables=[name for name in listed if labels.is_table(name) and names.suffix(name) != "txt"][:_SHOWN],
        arrays=[arrays.name_of(name) for name in listed if arrays.has_array_name(name)][:_SHOWN],
    )


def _names(path: Path, filename: str, limits: Limits) -> list[str]:
    deadline = time.monotonic() + _PATIENCE_SECONDS

    def watch(stage: str, done: int, total: int) -> None:
        if time.monotonic() > deadline:
            raise _TooSlow

    room = Workroom(Path(tempfile.gettempdir()), Budget(limits, path.stat().st_size), watch)
    start = compression.start_of(path)
    with contextlib.suppress(_TooSlow):
        if zips.is_zip(start):
            return zips.listing(path, room)
        return tars.listing(path, room) if tars.is_tar(start) else [names.tidy(filename)]
    return []
