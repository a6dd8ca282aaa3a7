"""What a user can tell the reader, and what an operator can limit."""

import codecs
from dataclasses import dataclass

import pydantic

from modelyard.tables.schema import CellType, Notation, TableError
from modelyard.tables.wording import quote

# A space stands for any run of spaces, as in aligned text.
_SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|", "space": " ", "spaces": " "}
# Spreadsheets write Microsoft's extensions of these encodings under the plain names.
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932", "big5": "cp950", "euc_kr": "cp949"}
_NOT_FOR_FILES = {"idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape", "utf-7"}


class ReadOptions(pydantic.BaseModel):
    """Whatever is left unset is detected."""

    model_config = pydantic.ConfigDict(extra="forbid")

    encoding: str | None = None
    separator: str | None = None
    # The line or the sheet's row that holds the names, from 1, or 0 if there is none.
    header_row: int | None = pydantic.Field(default=None, ge=0, le=10_000)
    # These replace the usual markers among words, and add to them among numbers and dates.
    missing: list[str] | None = pydantic.Field(default=None, max_length=100)
    # A workbook's sheet, or a file in a zip archive.
    sheet: str | None = None
    types: dict[str, CellType] = {}
    notations: dict[str, Notation] = {}

    @pydantic.field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        if not name:
            return None
        try:
            known = codecs.lookup(name).name
            "".encode(known)  # Codecs such as zlib's are not for text, and fail here.
        except (LookupError, ValueError):
            known = None
        if known is None or known in _NOT_FOR_FILES:
            raise ValueError(f"{quote(name)} is not an encoding. Try utf-8, utf-16, windows-1252 or gb18030.")
        return _SUPERSETS.get(known, known)

    @pydantic.field_validator("separator")
    @classmethod
    def _one_character(cls, text: str | None) -> str | None:
        if not text:
            return None
        separator = _SEPARATOR_NAMES.get(text.lower(), text)
        if len(separator) != 1 or separator in '"\r\n\0':
            raise ValueError(f"{quote(text)} is not a separator. Give one character, or tab or spaces.")
        return separator


@dataclass(frozen=True)
class Limits:
    """Past any of these a file is refused, with a message that names the limit."""

    unpacked_bytes: int = 20 * 2**30
    columns: int = 10_000
    cell_length: int = 1_000_000
    archive_entries: int = 10_000
    # For what is read in memory: a workbook, unpacked, and JSON that is not a list of rows.
    workbook_bytes: int = 2**30
    # How many times its own size an archive may unpack to, once that is more than 100 MB.
    expansion: int = 300

    def check_columns(self, columns: int) -> None:
        if columns > self.columns:
            raise TableError(f"The table has {columns:,} columns; the limit is {self.columns:,}.")

    def long_cell(self, row: int, hint: str = "") -> TableError:
        return TableError(f"Row {row:,} has a cell of more than {self.cell_length:,} characters, the limit.{hint}")
