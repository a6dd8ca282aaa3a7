"""What every format gives the rest of the reader: named columns of stripped text, in batches, as often as asked."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from modelyard.tables.options import Limits, ReadOptions
from modelyard.tables.results import Format
from modelyard.tables.tally import Integers, Mask

# What a typed format says that a column holds. "verbatim" is text in which no word means anything special.
Kind = Literal["numbers", "dates", "words", "verbatim"]


class Restart(Exception):
    """A late row changed how the file is read. The source has adjusted, and its batches must be read again."""


@dataclass(frozen=True)
class Request:
    """How a file is to be read."""

    options: ReadOptions
    limits: Limits
    # Read only the start.
    head: bool = False
    # The file is only the start of the real one.
    truncated: bool = False
    # A model's inputs. They show which row is the header, and a row of empty cells is then still a row.
    wanted: Sequence[str] | None = None
    # With `wanted`: the file may have no header.
    headerless: bool = False


@dataclass(frozen=True)
class Batch:
    """An empty cell is null or "". The series are unnamed, because Polars takes some names for patterns.

    `lines` numbers each row as an editor shows it. `short` gives the true width of each row that was padded.
    """

    columns: list[pl.Series]
    lines: Integers
    short: dict[int, int] = field(default_factory=dict)

    @property
    def height(self) -> int:
        return len(self.lines)

    def row(self, index: int) -> list[str]:
        return [column[index] or "" for column in self.columns]

    def where(self, keep: Mask) -> "Batch":
        mask, dropped = pl.Series(keep), set(self.lines[~keep].tolist())
        short = {line: width for line, width in self.short.items() if line not in dropped}
        return Batch([column.filter(mask) for column in self.columns], self.lines[keep], short)

    def rows_equal_to(self, cells: list[str]) -> Mask:
        equal = None
        for column, cell in zip(self.columns, cells, strict=True):
            same = (column == cell).fill_null(not cell)
            equal = same if equal is None else equal & same
            if not equal.any():
                break
        assert equal is not None
        return equal.to_numpy()


class Source(ABC):
    format: Format | None = None
    separator: str | None = None
    # Whether numbers were stored as numbers, so that 1.234 has one meaning.
    typed = False

    def __init__(self, request: Request) -> None:
        self.request = request
        self.detected = ReadOptions()
        self.sheets: list[str] = []
        # The names as written, with "" where there is none. None if the table has no header.
        self.header: list[str] | None = None
        self.width = 0
        self.kinds: dict[int, Kind] = {}
        self.raw_lines: list[str] = []
        # What was assumed on opening the file, and what the latest pass over its rows found.
        self.warnings: list[str] = []
        self.findings: list[str] = []
        self.share = 0.0
        self.complete = True

    @abstractmethod
    def batches(self) -> Generator[Batch, None, None]:
        """None of them is empty. May raise Restart."""
