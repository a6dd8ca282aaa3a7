"""Zip archives, which workbooks are too. Nothing is ever extracted to disk."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from modelyard.tables.formats.content import DAMAGE, Content, Packed, check_unpacked
from modelyard.tables.schema import TableError
from modelyard.tables.wording import quote

_TABLES = re.compile(r"\.(csv|tsv|tab|psv|xlsx|xlsm|xls|parquet|pq|json|jsonl|ndjson|data|dat)(\.gz)?$", re.IGNORECASE)
_TEXT = re.compile(r"(\.txt|^[^.]*|\.train|\.test)(\.gz)?$", re.IGNORECASE)
_CLUTTER = re.compile(r"^(\.|~\$)|^(readme|licen[cs]e|index$|thumbs\.db|desktop\.ini)", re.IGNORECASE)
_OUTSIDE = re.compile(r"^([/\\]|[A-Za-z]:)|(^|[/\\])\.\.([/\\]|$)")
_ENTRY = b"PK\x01\x02"


class Archive:
    """Opening one checks its directory. `zipfile` then never gives more of an entry than the directory declares."""

    def __init__(self, content: Content) -> None:
        self.content = content
        self.data = content.whole()
        limits = content.limits
        try:
            self._check_count()
            with self.open() as archive:
                self.entries = {_name_of(entry): entry for entry in archive.infolist()}
                listed = archive.infolist()
        except TableError:
            raise
        except (*DAMAGE, ValueError) as error:
            raise TableError("The zip archive or workbook is damaged or incomplete.") from error
        if len(listed) > limits.archive_entries:
            raise self._too_many()
        for name, entry in self.entries.items():
            if _OUTSIDE.search(name) or (entry.external_attr >> 16) & 0o170000 == 0o120000:
                raise TableError(f"The archive's entry {quote(name)} points outside its folder.")
            if entry.flag_bits & 1:
                raise TableError("The zip archive is protected by a password. Upload it without one.")
        if len(self.entries) < len(listed):
            raise TableError("The archive has two entries of the same name.")
        self.unpacked = sum(entry.file_size for entry in listed)
        check_unpacked("workbook" if self.is_workbook else "zip archive", self.unpacked, content.size, limits)

    def _check_count(self) -> None:
        """Listing millions of entries is slow, so their signatures are counted first. They lie at the very end."""
        limit, found = self.content.limits.archive_entries, 0
        with Content(self.data, "", self.content.limits).open() as stream:
            stream.seek(max(stream.seek(0, io.SEEK_END) - (limit + 1) * 1024, 0))
            while chunk := stream.read(2**22):
                if (found := found + chunk.count(_ENTRY)) > 2 * limit + 100:
                    raise self._too_many()

    def _too_many(self) -> TableError:
        return TableError(f"The archive has more than {self.content.limits.archive_entries:,} entries, the limit.")

    def open(self) -> zipfile.ZipFile:
        return zipfile.ZipFile(self.data if isinstance(self.data, Path) else io.BytesIO(self.data))

    @property
    def is_workbook(self) -> bool:
        return any(name.lower().replace("\\", "/") == "xl/workbook.xml" for name in self.entries)

    def tables(self) -> list[str]:
        return likely_tables({name: entry.file_size for name, entry in self.entries.items() if not entry.is_dir()})


def likely_tables(sizes: Mapping[str, int]) -> list[str]:
    """The files that may be tables, the likeliest first: those named like one, and then the largest."""
    bases = {name: PurePosixPath(name).name for name in sizes if "__MACOSX" not in name}
    files = {name: base for name, base in bases.items() if not _CLUTTER.search(base)}
    found = [name for name, base in files.items() if _TABLES.search(base) or _TEXT.search(base) or len(files) == 1]
    return sorted(found, key=lambda name: (not _TABLES.search(name), -sizes[name]))


class Member(Packed):
    def __init__(self, archive: Archive, name: str) -> None:
        super().__init__(archive.content, "zip archive", name)
        self._archive, self._entry = archive, archive.entries[name]

    @contextmanager
    def unpack(self) -> Iterator[tuple[Any, Callable[[], float]]]:
        with self._archive.open() as archive, archive.open(self._entry) as stream:
            yield stream, lambda: stream.tell() / max(self._entry.file_size, 1)


def _name_of(entry: zipfile.ZipInfo) -> str:
    """Without the UTF-8 flag a name is in the code page of whoever made the archive."""
    if entry.flag_bits & 0x800 or entry.filename.isascii():
        return entry.filename
    for encoding in ("utf-8", "gbk"):
        try:
            return entry.filename.encode("cp437").decode(encoding)
        except UnicodeError:
            continue
    return entry.filename
