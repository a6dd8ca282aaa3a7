"""The reader of tables."""

import hashlib
from dataclasses import fields
from pathlib import Path
from typing import Any

from modelyard import tables
from modelyard.datasets.reading.contract import TABLE_FILE, Job, Progress, Reader, Reading, Unreadable


class TableReader(Reader):
    def recognises(self, source: Path, job: Job) -> bool:
        return True

    def preview(self, source: Path, job: Job) -> dict[str, Any]:
        options = job.options_as(tables.ReadOptions)
        found = tables.preview(source, options, limits_of(job), filename=job.filename, truncated=job.truncated)
        return found.model_dump(mode="json")

    def read(self, source: Path, outputs: Path, job: Job, progress: Progress) -> Reading:
        if source.is_dir():
            raise Unreadable("This is a folder, and a table is one file.")
        table = tables.ingest(
            source,
            outputs / TABLE_FILE,
            job.options_as(tables.ReadOptions),
            limits_of(job),
            filename=job.filename,
            progress=lambda share: progress(share, "Reading the table"),
        )
        return reading_of(table, outputs / TABLE_FILE)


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
