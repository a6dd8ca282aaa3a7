"""What a sheet of an xlsx workbook shows that its cells' values do not say, and that the parser leaves out."""

import re
from pathlib import PurePosixPath
from xml.etree import ElementTree

import numpy as np
import polars as pl

from modelyard.tables.formats.archive import Archive, Member
from modelyard.tables.formats.sheet_xml import column_number, pieces
from modelyard.tables.tally import Tally

_LARGEST_PART = 32 * 2**20
_SECONDS_A_DAY = 86_400
_ZEROS = re.compile(r"(0{2,40})(;.*)?")
_ELAPSED = re.compile(r"\[(h+|m+|s+)\]", re.IGNORECASE)
_BUILT_IN = {"46": "[h]:mm:ss"}
_PLACE = r'\sr="([A-Z]{1,3})([0-9]{1,7})"'
_FORMULA = r"<(?:\w+:)?f(?:\s[^<>]*)?(?:/>|>[^<]*</(?:\w+:)?f>)"
_STYLED = r'<(?:\w+:)?c\s[^<>]*\bs="(?:{styles})"[^<>]*>(?:' + _FORMULA + r")?<(?:\w+:)?v>[0-9.Ee+-]+<"
_UNCALCULATED = rf"<(?:\w+:)?c\s[^<>]*>{_FORMULA}(?:<(?:\w+:)?v\s*/>|<(?:\w+:)?v></(?:\w+:)?v>)?</(?:\w+:)?c>"
_FRACTION = re.compile(r"v>-?[0-9]+\.[0-9]")
_MERGED = re.compile(r'mergeCell\s+ref="([A-Z]{1,3})([0-9]{1,7}):[A-Z]{1,3}([0-9]{1,7})"')


class Display:
    """`columns` maps a column's number in the sheet, from 1, to its cells as text, and is changed in place."""

    def __init__(self, archive: Archive, columns: dict[int, pl.Series]) -> None:
        self._archive, self._columns = archive, columns
        self._entries = {name.lower().replace("\\", "/"): name for name in archive.entries}
        self._durations, self._uncalculated, self._filled = Tally(), Tally(), Tally()
        # If no fraction is stored as a number, then 1.234 is text, and may mean a thousand times as much.
        self.stores_fractions = False

    def apply(self, sheet: str) -> list[str]:
        """Returns warnings."""
        formats = self._formats()
        zeros = {style: len(match[1]) for style, code in formats.items() if (match := _ZEROS.fullmatch(code))}
        elapsed = [style for style, code in formats.items() if _ELAPSED.search(code)]
        merged: list[tuple[str, str, str]] = []
        entry = self._entry_of(sheet)
        self.stores_fractions = entry is None
        for piece in pieces(self._archive, entry, b"c>") if entry else ():
            self.stores_fractions = self.stores_fractions or bool(_FRACTION.search(piece))
            if zeros or elapsed:
                self._restyle(_cells(piece, _STYLED.format(styles="|".join([*zeros, *elapsed]))), zeros)
            if "f>" in piece:
                for row in _cells(piece, _UNCALCULATED)["row"]:
                    self._uncalculated.note(row)
            merged += _MERGED.findall(piece)
        self._fill(merged)
        remarks = [
            (self._durations, "Durations were read as seconds, in {}."),
            (self._filled, "A cell that is merged over several rows was repeated in each, from {}."),
            (
                self._uncalculated,
                "Formulas that were saved without a value were read as missing, in {}. "
                "Open the workbook in a spreadsheet and save it again.",
            ),
        ]
        return [message.format(tally.rows()) for tally, message in remarks if tally]

    def _part(self, path: str) -> ElementTree.Element:
        name = self._entries.get(path)
        if name and self._archive.entries[name].file_size <= _LARGEST_PART:
            try:
                return ElementTree.fromstring(Member(self._archive, name).whole())
            except (ElementTree.ParseError, LookupError, ValueError):
                pass  # The parser of the values is more forgiving, and has already accepted the workbook.
        return ElementTree.Element("")

    def _entry_of(self, sheet: str) -> str | None:
        sheets = (each for each in self._part("xl/workbook.xml").iterfind(".//{*}sheet") if each.get("name") == sheet)
        ids = [value for each in sheets for key, value in each.items() if key.endswith("}id")]
        for link in self._part("xl/_rels/workbook.xml.rels"):
            if link.get("Id") in ids:
                return self._entries.get(str(PurePosixPath("/xl", link.get("Target", ""))).lower().lstrip("/"))
        return None

    def _formats(self) -> dict[str, str]:
        """The number format of each style, by the style's number."""
        styles = self._part("xl/styles.xml")
        own = {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
        ids = (each.get("numFmtId", "") for each in styles.iterfind("{*}cellXfs/*"))
        return {str(style): own.get(id) or _BUILT_IN.get(id, "") for style, id in enumerate(ids)}

    def _restyle(self, cells: pl.DataFrame, zeros: dict[str, int]) -> None:
        """The format 00000 shows 2116 as 02116, and [h]:mm shows 1.5 as 36:00."""
        number = pl.col("xml").str.extract(r">([^<>]+)<$").cast(pl.Float64, strict=False)
        digits = pl.col("xml").str.extract(r'\bs="([0-9]+)"').replace_strict(zeros, default=None, return_dtype=pl.Int64)
        padded = pl.when(number == number.floor()).then(number.cast(pl.Int64, strict=False).cast(pl.String))
        seconds = (number * _SECONDS_A_DAY).round(3).cast(pl.String).str.strip_suffix(".0")
        shown = pl.when(digits.is_null()).then(seconds).otherwise(padded.str.zfill(digits.fill_null(0)))
        cells = cells.with_columns(shown=shown, elapsed=digits.is_null()).drop_nulls()
        for row in cells.filter("elapsed")["row"].unique(maintain_order=True):
            self._durations.note(row)
        for (letters,), group in cells.group_by("column"):
            if (column := self._columns.get(column_number(letters))) is not None:
                inside = group.filter(pl.col("row").is_between(1, len(column)))
                column.scatter(inside["row"] - 1, inside["shown"])

    def _fill(self, merged: list[tuple[str, str, str]]) -> None:
        """Only downwards: across columns, a merged cell is a title or a heading."""
        sources: dict[int, np.ndarray] = {}
        for letters, top, bottom in sorted(merged, key=lambda each: int(each[1])):
            column, first = self._columns.get(number := column_number(letters)), int(top) - 1
            if column is not None and 0 <= first < min(int(bottom), len(column)) - 1 and column[first]:
                if number not in sources:
                    sources[number] = np.arange(len(column))
                sources[number][first : int(bottom)] = first
                self._filled.note(first + 1)
        for number, rows in sources.items():
            self._columns[number] = self._columns[number].gather(rows)


def _cells(piece: str, pattern: str) -> pl.DataFrame:
    """The cells that match, less those of text, with their places."""
    xml = pl.Series("xml", [piece]).str.extract_all(pattern).explode().drop_nulls()
    xml = xml.filter(~xml.str.contains(r'\st="(s|str|inlineStr|b|e)"'))
    places = {"column": xml.str.extract(_PLACE, 1), "row": xml.str.extract(_PLACE, 2).cast(pl.Int64)}
    return xml.to_frame().with_columns(**places).drop_nulls()
