"""Looking into a workbook's XML before it is parsed. The parser holds a sheet as a full rectangle, in memory."""

import io
import re
import zipfile
from collections.abc import Iterator

import numpy as np
import polars as pl

from modelyard.tables.formats.archive import Archive, Member
from modelyard.tables.options import Limits
from modelyard.tables.schema import TableError
from modelyard.tables.wording import size

_BYTES_A_CELL = 32
_HEAD_BYTES = 2 * 2**20
_CHUNK_BYTES = 8 * 2**20
# The start of a cell that is not empty, with its value if that comes first.
_CELL = r"<(?:\w+:)?c\s[^<>]*[^/<>]>(?:\s*<(?:\w+:)?v>[0-9]+<)?"
_ROW_END = re.compile(rb"</(\w+:)?row>")


def _parts(archive: Archive) -> Iterator[tuple[str, bytes]]:
    """Each entry with its first bytes. A sheet is known by what it holds, since the workbook can call it anything."""
    for name, entry in archive.entries.items():
        if not entry.is_dir():
            yield name, Member(archive, name).start(2**16)


def pieces(archive: Archive, name: str, end: bytes) -> Iterator[str]:
    """An entry in pieces that are cut after `end`."""
    rest = b""
    for chunk, _ in Member(archive, name).chunks(_CHUNK_BYTES):
        whole, found, rest = (rest + chunk).rpartition(end)
        yield (whole + found).decode("latin-1")
    yield rest.decode("latin-1")


def check_sheets(archive: Archive, limits: Limits) -> None:
    """Refuses a small file that would fill the memory: with two cells far apart, or one long text used many times."""
    names = [name for name, start in _parts(archive) if start.lstrip(b"\xef\xbb\xbf \r\n\t").startswith(b"<")]
    lengths = np.zeros(1, np.int64)
    for name in names:
        if name.lower().endswith("sharedstrings.xml"):
            texts = (pl.Series([piece]).str.split("si>").explode() for piece in pieces(archive, name, b"si>"))
            found = [text.filter(text.str.contains(r"</(\w+:)?$")).str.len_chars().to_numpy() for text in texts]
            lengths = np.concatenate([*found, lengths])
    for name in names:
        rows, columns, text = list[float](), list[int](), 0
        for piece in pieces(archive, name, b"c>"):
            cells = pl.Series([piece]).str.extract_all(_CELL).explode().drop_nulls()
            if cells.is_empty():
                continue
            places = cells.str.extract_groups(r"""\sr\s*=\s*["']([A-Za-z]+)([0-9]+)""").struct.unnest().drop_nulls()
            numbers = places.to_series(1).cast(pl.Float64).to_numpy()
            rows += [numbers.max()] if len(numbers) else []
            columns += map(column_number, places.to_series(0).unique())
            shared = cells.str.extract(r"""\st\s*=\s*["']s["'].*>([0-9]{1,9})<""").drop_nulls().cast(pl.Int64)
            text += int(lengths.take(shared.to_numpy(), mode="clip").sum())
        width, height = max(columns, default=0) - min(columns, default=1) + 1, int(max(rows, default=0))
        limits.check_columns(width)
        if max(width * height * _BYTES_A_CELL, text) > limits.workbook_bytes:
            raise TableError(
                f"A sheet of {height:,} rows and {width:,} columns would take more than {size(limits.workbook_bytes)}, "
                "the limit for a workbook. Delete any cell far from the table, or save the table as CSV."
            )


def column_number(letters: str) -> int:
    number = 0
    for letter in letters[:8].upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number


def shortened(archive: Archive) -> bytes | None:
    """The workbook with only the first rows of each long sheet, or None if it has no such sheet."""
    heads = {}
    for name, start in _parts(archive):
        if archive.entries[name].file_size > 2 * _HEAD_BYTES and b"sheetData" in start:
            head = Member(archive, name).start(_HEAD_BYTES)
            if ends := list(_ROW_END.finditer(head)):
                prefix = ends[-1][1] or b""
                heads[name] = head[: ends[-1].end()] + b"</%bsheetData></%bworksheet>" % (prefix, prefix)
    if not heads:
        return None
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as copy:
        for name in archive.entries:
            if name.lower().endswith((".xml", ".rels")):
                copy.writestr(name, heads.get(name) or Member(archive, name).whole())
    return data.getvalue()
