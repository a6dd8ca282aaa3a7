"""Reading a file, or its start, into memory."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from modelyard.tables.formats.opening import open_table
from modelyard.tables.formats.source import Request
from modelyard.tables.options import Limits, ReadOptions
from modelyard.tables.pipeline import run
from modelyard.tables.results import Preview
from modelyard.tables.schema import Table
from modelyard.tables.write import to_rows

MAX_UNPACKED_BYTES = 512 * 2**20

_PREVIEW_ROWS = 50
_PREVIEW_CELLS = 30_000
_PREVIEW_CHARACTERS = 1000


class _Memory:
    def __init__(self) -> None:
        self.frames: list[pl.DataFrame] = []

    def write(self, frame: pl.DataFrame) -> None:
        self.frames.append(frame)

    def discard(self) -> None:
        self.frames.clear()


def in_memory(limits: Limits | None, max_unpacked_bytes: int) -> Limits:
    """The caller's limits, or else lower ones than for a table that is streamed."""
    return limits or replace(Limits(), unpacked_bytes=max_unpacked_bytes, workbook_bytes=max(max_unpacked_bytes, 2**28))


def read_table(
    source: Path | bytes,
    options: ReadOptions | None = None,
    limits: Limits | None = None,
    *,
    filename: str = "",
    max_unpacked_bytes: int = MAX_UNPACKED_BYTES,
) -> Table:
    """Read a file of any format. Whatever is guessed or left out is named in the table's warnings."""
    request, memory = Request(options or ReadOptions(), in_memory(limits, max_unpacked_bytes)), _Memory()
    outcome = run(open_table(source, filename, request), memory)
    return Table(pl.concat(memory.frames, rechunk=True), outcome.columns, outcome.warnings, outcome.ambiguities)


def preview(
    path: Path, options: ReadOptions, limits: Limits, *, filename: str = "", truncated: bool = False
) -> Preview:
    """How the start of a file reads. With `truncated`, `path` holds only the start of a text file or of its gzip."""
    source, memory = open_table(path, filename, Request(options, limits, head=True, truncated=truncated)), _Memory()
    outcome = run(source, memory)
    shown = min(_PREVIEW_ROWS, max(_PREVIEW_CELLS // len(outcome.columns), 5))
    assert source.format is not None
    return Preview(
        format=source.format,
        options=outcome.options,
        sheets=source.sheets,
        columns=outcome.columns,
        rows=[
            {name: _short(value) for name, value in row.items()} for row in to_rows(pl.concat(memory.frames)[:shown])
        ],
        raw_lines=source.raw_lines,
        warnings=outcome.warnings,
        ambiguities=outcome.ambiguities,
        complete=source.complete,
    )


def _short(value: object) -> object:
    return f"{value[:_PREVIEW_CHARACTERS]}…" if isinstance(value, str) and len(value) > _PREVIEW_CHARACTERS else value
