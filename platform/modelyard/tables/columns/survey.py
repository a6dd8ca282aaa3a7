"""What the surveys of numbers and of dates have in common."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

import polars as pl

from modelyard.tables.columns.plan import Habits, Plan, are_few
from modelyard.tables.schema import Notation
from modelyard.tables.tally import Integers, Tally
from modelyard.tables.values import MISSING
from modelyard.tables.wording import count, quote

Parsed = TypeVar("Parsed")

MAX_MARKERS = 20


class Survey(ABC, Generic[Parsed]):
    """Evidence for one kind of quantity. `present` counts the cells that are not missing, strays among them."""

    noun: str

    def __init__(self, name: str) -> None:
        self.name = name
        self.present = 0
        self.strays = Tally()
        self.markers: set[str] = set()
        self._unusual_markers = Tally()

    @abstractmethod
    def fits(self, text: str) -> bool:
        """Whether one cell could be of this kind."""

    @abstractmethod
    def parse(self, cells: pl.Series) -> Parsed: ...

    @abstractmethod
    def observe(self, parsed: Parsed, lines: Integers) -> None: ...

    @abstractmethod
    def plan(self, habits: Habits, chosen: Notation | None) -> Plan: ...

    def holds(self) -> bool:
        """Whether the column is of this kind, going by the cells so far."""
        return self.present > self.strays.count and are_few(self.strays.count, self.present)

    def objection(self) -> str | None:
        """Why a column that looks like this kind was read as words."""
        if not self.strays or self.strays.count * 2 >= self.present:
            return None
        return f"Column {quote(self.name)} looks like {self.noun} but was read as words: {self.strays.examples()}."

    def remarks(self) -> list[str]:
        column, remarks = f"Column {quote(self.name)}", []
        if strays := self.strays:
            remarks.append(
                f"{column} holds {self.noun}, except for {count(strays.count, 'cell')} read as missing: "
                f"{strays.examples()}."
            )
        if unusual := self._unusual_markers:
            remarks.append(f"{column} has {count(unusual.count, 'cell')} such as {unusual.example()}, read as missing.")
        return remarks

    def _count(self, cells: pl.Series, lines: Integers, markers: Integers, strays: Integers) -> None:
        self.present += len(cells) - cells.null_count() - len(markers)
        self.strays.add(cells, lines, strays)
        if len(markers):
            written = cells.gather(markers)
            distinct = set(written.unique().head(MAX_MARKERS))
            self.markers |= distinct
            if distinct - MISSING:
                self._unusual_markers.add(cells, lines, markers[~written.is_in(list(MISSING)).to_numpy()])
