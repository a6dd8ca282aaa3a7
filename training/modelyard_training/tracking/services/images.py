"""Pictures logged at a step. Only their headers are read here; a browser decodes them."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, NamedTuple

from django.db import transaction
from PIL import JpegImagePlugin, PngImagePlugin

from modelyard.core.errors import Invalid
from modelyard.storage import files
from modelyard_training.tracking.models import Image, TrackedRun
from modelyard_training.tracking.services import checks, logging

_MOST_PIXELS = 50_000_000


class Picture(NamedTuple):
    name: str
    step: int
    content: bytes


def add(run: TrackedRun, pictures: Sequence[Picture]) -> None:
    """Call it outside a transaction. The same picture at the same step is kept once."""
    with stored(run, pictures) as rows:
        record(run, rows)


@contextmanager
def stored(run: TrackedRun, pictures: Sequence[Picture]) -> Iterator[list[Image]]:
    """Gives rows for `record`. The files of those that are not recorded go at the end."""
    rows = [describe(run, name, step, io.BytesIO(content)) for name, step, content in pictures]
    pending = files.scratch()
    try:
        for row, picture in zip(rows, pictures, strict=True):
            row.key = files.store(run.project_id, io.BytesIO(picture.content), holder=pending)
        yield rows
    finally:
        if rows:
            files.release(pending)


def record(run: TrackedRun, rows: Sequence[Image]) -> None:
    if rows:
        with transaction.atomic():
            files.hold(run.project_id, run.holder, (row.key for row in rows))
            logging.touch(run)
            Image.objects.bulk_create(rows, ignore_conflicts=True)


def describe(run: TrackedRun, name: str, step: int, content: IO[bytes]) -> Image:
    """A row that lacks only its key."""
    what = f"The image {checks.quoted(checks.name(name, 'an image'))}"
    size = content.seek(0, io.SEEK_END)
    content.seek(0)
    is_png = content.read(4) == b"\x89PNG"
    content.seek(0)
    try:
        width, height = (PngImagePlugin.PngImageFile if is_png else JpegImagePlugin.JpegImageFile)(content).size
    except (OSError, SyntaxError, ValueError) as error:
        raise Invalid(f"{what} is neither a PNG nor a JPEG file.") from error
    if width * height > _MOST_PIXELS:
        raise Invalid(f"{what} has {width:,}×{height:,} pixels, over the limit of {_MOST_PIXELS:,}.")
    content_type = "image/png" if is_png else "image/jpeg"
    return Image(run=run, name=name, step=step, size=size, content_type=content_type, width=width, height=height)
