"""Images and arrays on this machine: reading them without a site, and choosing what an upload has to send."""

import tempfile
from collections.abc import Callable, Collection
from pathlib import Path

import polars as pl

from modelyard import media
from modelyard.client import payloads
from modelyard.client.api import Json
from modelyard.client.errors import ModelyardError
from modelyard.datasets.reading import limits
from modelyard.datasets.reading.contract import Job, Reading
from modelyard.images import results
from modelyard.images.reader import Options
from modelyard.media import examining, sources
from modelyard.media.entries import Entry
from modelyard.media.limits import Budget
from modelyard.media.tars import STORED


def inspect(path: Path, labels: Path | None, options: Json) -> tuple[Reading, pl.DataFrame, media.ImageProfile]:
    """As an import would read it, with this machine's limits."""
    try:
        job = Job(filename=path.name, options=options, limits=limits.from_variables())
        column = job.options_as(Options).label_column
        with tempfile.TemporaryDirectory(prefix="modelyard-") as scratch:
            bounds = media.Limits.of(job.limits)
            found = media.read(path, Path(scratch), label_file=labels, label_column=column, limits=bounds)
    except ValueError as error:
        raise ModelyardError(f"{payloads.readable(path.name)}: {error}") from error
    reading, details = results.describe(found.contents, found.warnings)
    return reading, found.contents.index, details.profile


def payload_of(
    path: Path,
    labels: Path | None,
    stored: Callable[[], Collection[str]],
    progress: Callable[[str, float | None], None],
) -> payloads.Payload:
    """A folder, or a file with its labels, goes as a tar in which the files that are `stored` are only named."""
    try:
        # The site applies its own limits.
        entries = sources.local(path, labels, Budget(media.Limits(archive_entries=2**62, unpacked_bytes=2**62)))
        if not path.is_dir() and len(entries) == 1:
            return payloads.payload_of(path)
        if not entries:
            raise ModelyardError(f"{path} holds no files.")
        entries.sort(key=lambda entry: entry.name)
        known = set(stored()) if path.is_dir() else set()
        if known:
            hashed = examining.in_threads(Entry.hashed, list(entries))
            for done, entry in enumerate(hashed):
                entries[done] = entry
                progress("Looking for changes", done / len(entries))
    except media.MediaError as error:
        raise ModelyardError(str(error)) from error
    members = [(each.name, each.path, {STORED: each.sha256} if each.sha256 in known else {}) for each in entries]
    return payloads.tar_of(default_name(path), members)


def default_name(path: Path) -> str:
    return payloads.readable(path.resolve().name if path.is_dir() else path.name.partition(".")[0]) or "images"
