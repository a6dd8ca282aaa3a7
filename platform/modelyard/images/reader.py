"""The reader of images and arrays, which runs in an import's own process. Free of Django."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import polars as pl
from pydantic import BaseModel, ConfigDict

from modelyard import media
from modelyard.datasets.reading.contract import TABLE_FILE, Job, Progress, Reader, Reading, Unreadable
from modelyard.images import results
from modelyard.media.entries import Entry
from modelyard.media.outline import outline
from modelyard.media.pictures import Facts, Previews
from modelyard.media.versions import keeping_labels

_STEPS = {"unpacking": "Unpacking", "checking": "Checking the images", "reading": "Reading the images"}


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid")

    label_column: str | None = None
    keep_labels: bool = True


class ImageReader(Reader):
    def recognises(self, source: Path, job: Job) -> bool:
        return media.recognises(source, job.filename, media.Limits.of(job.limits))

    def preview(self, source: Path, job: Job) -> dict[str, Any]:
        with _explained():
            return outline(source, job.filename, media.Limits.of(job.limits)).model_dump()

    def read(self, source: Path, outputs: Path, job: Job, progress: Progress) -> Reading:
        options, previous = job.options_as(Options), _Previous(source.parent)
        with _explained(), tempfile.TemporaryDirectory(dir=outputs) as name:
            scratch = Path(name)
            with (scratch / "pack").open("w+b") as file:
                pack = _Pack(file)
                found = media.read(
                    source,
                    scratch,
                    filename=job.filename,
                    label_column=options.label_column or None,
                    limits=media.Limits.of(job.limits),
                    progress=lambda stage, done, total: progress(done / total if done else None, _STEPS[stage]),
                    stored=previous.entries,
                    known=previous.facts,
                    previews=pack.add,
                )
                fresh = pack.finish()
            new = {digest: path for digest, path in found.files.items() if digest not in previous.entries}
            _hand_over(new | dict.fromkeys(fresh["pack"].head(1), scratch / "pack"), scratch, outputs / results.FILES)
        contents = found.contents
        if options.keep_labels and previous.index is not None:
            contents = keeping_labels(contents, previous.index, found.warnings)
        previews = pl.concat([previous.previews, fresh]).join(contents.index, on="sha256", how="semi")
        previews.sort("sha256").write_parquet(outputs / results.PREVIEWS)
        contents.index.write_parquet(outputs / TABLE_FILE)
        contents.others.write_parquet(outputs / results.OTHERS)
        reading, details = results.describe(contents, found.warnings)
        (outputs / results.DETAILS).write_text(details.model_dump_json(), encoding="utf-8")
        return reading


class _Previous:
    """What the dataset's latest version has. Its images are neither decoded nor stored again."""

    def __init__(self, inputs: Path) -> None:
        self.entries: dict[str, Entry] = {}
        self.facts: dict[str, Facts] = {}
        self.index: pl.DataFrame | None = None
        self.previews = results.PREVIEW_SCHEMA.to_frame()
        if not (inputs / results.PREVIOUS_IMAGES).exists():
            return
        images, folder = pl.read_parquet(inputs / results.PREVIOUS_IMAGES, glob=False), inputs / results.PREVIOUS_FILES
        self.index, self.previews = images, images.select(results.PREVIEW_SCHEMA.names()).unique("sha256")
        for sha256, size, *facts in images.select("sha256", "size", "width", "height", "mode", "format").iter_rows():
            self.entries[sha256], self.facts[sha256] = (
                Entry("", folder / sha256, size, sha256, known=True),
                Facts(*facts),
            )
        for path in folder.glob("*"):
            self.entries.setdefault(path.name, Entry("", path, path.stat().st_size, path.name))


class _Pack:
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._digest = file, hashlib.sha256()
        self._rows: list[tuple[str, int, int, int]] = []

    def add(self, sha256: str, previews: Previews) -> None:
        self._rows.append((sha256, self._file.tell(), len(previews.thumbnail), len(previews.large)))
        for part in (previews.thumbnail, previews.large):
            self._file.write(part)
            self._digest.update(part)

    def finish(self) -> pl.DataFrame:
        digest = self._digest.hexdigest()
        return pl.DataFrame(
            [(sha256, digest, *rest) for sha256, *rest in self._rows], results.PREVIEW_SCHEMA, orient="row"
        )


def _hand_over(files: dict[str, Path], scratch: Path, folder: Path) -> None:
    folder.mkdir()
    for sha256, path in files.items():
        if path.parent == scratch:
            path.rename(folder / sha256)
        else:
            shutil.copyfile(path, folder / sha256)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except media.MediaError as error:
        raise Unreadable(str(error)) from error
