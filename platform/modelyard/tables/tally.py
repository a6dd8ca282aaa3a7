"""Counting the rows that have some fault, and keeping the first few to show."""

from dataclasses import dataclass, field

import numpy as np
import numpy.typing as npt
import polars as pl

from modelyard.tables.wording import listed, quote

Integers = npt.NDArray[np.int64]
Mask = npt.NDArray[np.bool_]

_SHOWN = 10


@dataclass
class Tally:
    count: int = 0
    first: list[tuple[int, str]] = field(default_factory=list)

    def __bool__(self) -> bool:
        return self.count > 0

    def note(self, line: int, text: str = "") -> None:
        self.count += 1
        if len(self.first) < _SHOWN:
            self.first.append((line, text[:200]))

    def add(self, cells: pl.Series, lines: Integers, positions: Integers) -> None:
        self.count += len(positions)
        for position in positions[: _SHOWN - len(self.first)].tolist():
            self.first.append((int(lines[position]), (cells[position] or "")[:200]))

    @property
    def text(self) -> str:
        return self.first[0][1]

    @property
    def line(self) -> int:
        return self.first[0][0]

    def example(self) -> str:
        return f"{quote(self.text)} in row {self.line:,}"

    def examples(self) -> str:
        return listed([f"row {line:,} has {quote(text, 30)}" for line, text in self.first], self.count)

    def rows(self) -> str:
        return f"row{'s' * (self.count > 1)} {listed([f'{line:,}' for line, _ in self.first], self.count)}"
