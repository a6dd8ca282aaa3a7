"""The reader of tables."""

import hashlib
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeVar

from modelyard import tables
from modelyard.datasets.reading import members
from modelyard.datasets.reading.contract import SOURCE, TABLE_FILE, Job, Progress, Reader, Reading, Unreadable
from modelyard.datasets.reading.readers import is_plain_text
from modelyard.tables.formats.archive import likely_tables

Found = TypeVar("Found", tables.Preview, tables.Ingested)

_PREVIEWED_BYTES = 8 * 2**20


@dataclass(frozen=True)
class _File:
    """The one file that is read. `siblings` are all the tables of its folder or archive, if there are several."""

    path: Path
    name: str
    options: tables.ReadOptions
    truncated: bool = False
    siblings: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    def noted_in(self, found: Found) -> Found:
        if not self.siblings:
            return found
        # As in a zip, a workbook's sheet follows its name: "2024.xlsx/March".
        own = [f"{self.name}/{sheet}" for sheet in found.sheets] or [self.name]
        sheets = [sheet for name in self.siblings for sheet in (own if name == self.name else [name])]
        chosen = f"{self.name}/{found.options.sheet}" if found.options.sheet else self.name
        options = found.options.model_copy(update={"sheet": chosen})
        notes = {"sheets": sheets, "options": options, "warnings": [*self.warnings, *found.warnings]}
        return found.model_copy(update=notes)


class TableReader(Reader):
    def recognises(self, source: Path, job: Job) -> bool:
        return True

    def preview(self, source: Path, job: Job) -> dict[str, Any]:
        with _file_in(source, job, start_only=True) as file:
            found = tables.preview(
                file.path, file.options, limits_of(job), filename=file.name, truncated=file.truncated
            )
        return file.noted_in(found).model_dump(mode="json")

    def read(self, source: Path, outputs: Path, job: Job, progress: Progress) -> Reading:
        with _file_in(source, job, start_only=False) as file:
            table = tables.ingest(
                file.path,
                outputs / TABLE_FILE,
                file.options,
                limits_of(job),
                filename=file.name,
                progress=lambda share: progress(share, "Reading the table"),
            )
        return reading_of(file.noted_in(table), outputs / TABLE_FILE)


@contextmanager
def _file_in(source: Path, job: Job, *, start_only: bool) -> Iterator[_File]:
    options = job.options_as(tables.ReadOptions)
    if not members.has_members(source):
        yield _File(source, job.filename, options, job.truncated)
        return
    with members.opened(source, job.limits) as files, tempfile.TemporaryDirectory(prefix="modelyard-") as folder:
        names = likely_tables({name: file.size for name, file in files.items()}) or list(files)
        if not names:
            raise Unreadable("It holds no files.")
        name, warnings = names[0], []
        if holder := _holder(options.sheet, files):
            sheet = (options.sheet or "")[len(holder) + 1 :]
            name, options = holder, options.model_copy(update={"sheet": sheet or None})
        elif len(names) > 1 and options.sheet:
            raise Unreadable(f'It holds no file "{options.sheet}". It holds: {", ".join(names[:10])}.')
        elif len(names) > 1:
            warnings.append(f'Only "{name}" was read, of {len(names):,} files. Choose the sheet to read another.')
        path = Path(folder) / SOURCE
        with files[name].open() as content, path.open("wb") as copy:
            copy.write(start := content.read(_PREVIEWED_BYTES))
            if not (truncated := start_only and len(start) == _PREVIEWED_BYTES and is_plain_text(start)):
                shutil.copyfileobj(content, copy, 2**20)
        yield _File(path, name, options, truncated, tuple(names[:1000]) if len(names) > 1 else (), tuple(warnings))


def _holder(chosen: str | None, names: Collection[str]) -> str | None:
    """The file that was chosen: by its path, with or without a sheet after it, or by its name alone."""
    found = [name for name in names if f"{chosen}/".startswith(f"{name}/")]
    found = found or [name for name in names if name.rpartition("/")[2] == chosen]
    return found[0] if chosen and len(found) == 1 else None


def limits_of(job: Job) -> tables.Limits:
    return tables.Limits(
        **{each.name: job.limits[each.name] for each in fields(tables.Limits) if each.name in job.limits}
    )


def reading_of(table: tables.Ingested, parquet: Path) -> Reading:
    with parquet.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return Reading(
        kind="table",
        digest=digest,
        rows=table.rows,
        columns=table.columns,
        warnings=table.warnings,
        ambiguities=table.ambiguities,
        profile=table.profile,
        summary={"format": table.format, "read_as": table.options.model_dump(exclude={"types", "notations"})},
    )
