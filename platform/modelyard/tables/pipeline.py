"""From a source's cells to typed rows, the same way for three rows as for a hundred million.

Each batch is converted by the plans that the rows so far suggest, while the surveys go on. If a later row overturns a
plan, the output is given up, the surveys finish, and the file is read again under plans that have seen every row.
"""

from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import repeat
from typing import Protocol

import polars as pl

from modelyard.tables.columns.plan import Plan
from modelyard.tables.columns.reader import ColumnReader, habits_of
from modelyard.tables.columns.roles import role
from modelyard.tables.formats.source import Restart, Source
from modelyard.tables.header import column_names, default_names, for_columns
from modelyard.tables.options import ReadOptions
from modelyard.tables.profiling.census import Census
from modelyard.tables.results import Progress
from modelyard.tables.schema import Ambiguity, Column, TableError
from modelyard.tables.serials import numbered_dates
from modelyard.tables.wording import count, quote
from modelyard.tables.workers import ahead, each

MAX_WARNINGS = 50


class Sink(Protocol):
    def write(self, frame: pl.DataFrame) -> None: ...

    def discard(self) -> None:
        """Forget every frame so far."""


@dataclass(frozen=True)
class Outcome:
    columns: list[Column]
    warnings: list[str]
    ambiguities: list[Ambiguity]
    options: ReadOptions
    census: Census


def run(source: Source, sink: Sink, progress: Progress | None = None) -> Outcome:
    meter = _Meter(progress)
    while True:
        try:
            return _Reading(source, sink, meter).finish()
        except Restart:
            sink.discard()


class _Meter:
    """A share that never goes back, although a file may be read again. Each pass takes most of what is left."""

    def __init__(self, progress: Progress | None) -> None:
        self._progress, self._start, self._reached = progress, 0.0, 0.0

    def start_pass(self) -> None:
        self._start = self._reached

    def report(self, share: float) -> None:
        self._reached = max(self._reached, self._start + (1 - self._start) * 0.95 * min(share, 1))
        if self._progress:
            self._progress(self._reached)


class _Reading:
    def __init__(self, source: Source, sink: Sink, meter: _Meter) -> None:
        self._source, self._sink, self._meter = source, sink, meter
        self._warnings: list[str] = []
        names = column_names(source.header, self._warnings) if source.header else default_names(source.width)
        options = for_columns(source.request.options, names)
        self._readers = [
            ColumnReader(name, options, source.kinds.get(index), typed=source.typed) for index, name in enumerate(names)
        ]

    def finish(self) -> Outcome:
        while (done := self._pass()) is None:
            self._sink.discard()
            for reader in self._readers:
                reader.rewind()
        return self._describe(*done)

    def _plans(self) -> dict[ColumnReader, Plan]:
        """A column with no name and no values has no plan, and is left out."""
        habits = habits_of(self._readers, self._source.separator)
        named = zip(self._readers, self._source.header or repeat(""), strict=False)
        kept = [reader for reader, name in named if name or reader.has_values] or self._readers
        return {reader: reader.plan(habits) for reader in kept}

    def _pass(self) -> tuple[dict[ColumnReader, Plan], Census] | None:
        """None if what was written does not stand."""
        plans: dict[ColumnReader, Plan] | None = None
        census, stands = Census(0), True
        self._meter.start_pass()
        with closing(ahead(self._source.batches())) as batches:
            for batch, last in batches:
                observe = partial(ColumnReader.observe, lines=batch.lines, last=last)
                each(observe, self._readers, batch.columns, rows=batch.height)
                if stands:
                    earlier, plans = plans, self._plans()
                    if earlier is None:
                        census = Census(len(plans))
                    else:
                        stands = earlier.keys() == plans.keys() and all(
                            earlier[r].stands_under(plans[r]) for r in plans
                        )
                if stands and plans:
                    values = each(ColumnReader.convert, plans, plans.values(), rows=batch.height)
                    self._sink.write(pl.DataFrame({r.name: column for r, column in zip(plans, values, strict=True)}))
                    census.add(values)
                self._meter.report(self._source.share)
        if plans is None:
            raise TableError("The file has a header but no rows.")
        return (plans, census) if stands and all(reader.is_settled for reader in self._readers) else None

    def _describe(self, plans: dict[ColumnReader, Plan], census: Census) -> Outcome:
        source, columns = self._source, list[Column]()
        warnings = [*source.warnings, *source.findings, *self._warnings]
        if unused := len(self._readers) - len(plans):
            warnings.append(f"Left out {count(unused, 'column')} with no name and no values.")
        sample = census.sample()
        for (reader, plan), counts, values in zip(plans.items(), census.columns, sample, strict=True):
            type = reader.chosen_type or role(reader.name, plan.storage, counts, values, len(columns), len(plans))
            columns.append(
                Column(
                    name=reader.name,
                    type=type,
                    missing=counts.missing,
                    distinct=counts.distinct,
                    notation=plan.notation,
                    spellings=reader.spellings,
                    unit=plan.unit,
                    markers=source.request.options.missing,
                )
            )
            warnings += reader.warnings(plan, type)
            if plan.storage in ("integer", "number") and not reader.chosen_type:
                warnings += filter(None, [numbered_dates(reader.name, counts.min, counts.max)])
        if source.format == "csv" and source.separator is None and _may_be_several(sample[0]):
            warnings.append(
                f"The file was read as one column, {quote(columns[0].name)}. If it has more, choose the separator."
            )
        if len(warnings) > MAX_WARNINGS:
            warnings[MAX_WARNINGS:] = [f"There are {count(len(warnings) - MAX_WARNINGS, 'more warning')} like these."]

        markers = sorted({marker for reader, plan in plans.items() for marker in reader.markers(plan)} - {""})[:100]
        options = source.detected.model_copy(
            update={
                "missing": markers if source.request.options.missing is None else source.request.options.missing,
                "types": {column.name: column.type for column in columns},
                "notations": {column.name: column.notation for column in columns if column.notation},
            }
        )
        ambiguities = [plan.ambiguity for plan in plans.values() if plan.ambiguity]
        return Outcome(columns, warnings, ambiguities, options, census)


def _may_be_several(values: pl.Series) -> bool:
    return values.dtype == pl.String and values.count() > 0 and values.str.contains(r"\S[ :^~,;|]+\S").all()
