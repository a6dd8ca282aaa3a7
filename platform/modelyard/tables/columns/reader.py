"""One column on its way through a file: its surveys, its plan and its conversion."""

from collections import Counter
from typing import Any

import numpy as np
import polars as pl

from modelyard.tables.columns.date_survey import DateSurvey
from modelyard.tables.columns.markers import without_markers
from modelyard.tables.columns.number_survey import NumberSurvey
from modelyard.tables.columns.numbers import Numbers, positions
from modelyard.tables.columns.plan import DTYPES, Habits, Plan
from modelyard.tables.columns.roles import is_named_like_an_id
from modelyard.tables.columns.survey import Survey
from modelyard.tables.columns.words import WordSurvey, usual_markers, word_values
from modelyard.tables.formats.source import Kind
from modelyard.tables.options import ReadOptions
from modelyard.tables.schema import ColumnType
from modelyard.tables.serials import without_serials
from modelyard.tables.tally import Integers, Tally
from modelyard.tables.values import is_missing_quantity, spell
from modelyard.tables.wording import count, quote

MAX_SPELLINGS = 32
# A kind that fits less than half of this many values is not surveyed further.
_SAMPLE = 200
_KINDS: dict[ColumnType, Kind] = {
    "integer": "numbers",
    "number": "numbers",
    "date": "dates",
    "datetime": "dates",
    "boolean": "words",
    "category": "words",
    "text": "words",
    "id": "words",
}


class ColumnReader:
    """For each batch, call `observe`, `plan` and then `convert`. A later pass over the file begins with `rewind`."""

    def __init__(self, name: str, options: ReadOptions, kind: Kind | None, *, typed: bool) -> None:
        self.name = name
        self.chosen_type = options.types.get(name)
        self._notation = options.notations.get(name)
        self._chosen_markers = options.missing
        self._verbatim = kind == "verbatim" and not self.chosen_type
        kind = _KINDS[self.chosen_type] if self.chosen_type else kind
        self._surveys: list[Survey[Any]] = []
        if kind in (None, "numbers"):
            self._surveys.append(NumberSurvey(name, typed=typed))
        if kind in (None, "dates"):
            self._surveys.append(DateSurvey(name, self._notation))
        self._sample: list[str] | None = [] if kind is None else None
        self._surveyed = False
        self._words = self._new_words()
        self.has_values = False
        self._start_pass()

    def _new_words(self) -> WordSurvey:
        return WordSurvey(self.name, frozenset() if self._verbatim else usual_markers(self._chosen_markers))

    def _start_pass(self) -> None:
        self._words_skipped = False
        self._lost = Tally()
        self._spellings: dict[str, str] | None = {}

    def rewind(self) -> None:
        self._surveyed = True
        if self._words_skipped:
            self._words = self._new_words()
        self._start_pass()

    @property
    def quantities(self) -> Survey[Any] | None:
        """The survey whose kind the column is, or None for words."""
        if self.chosen_type:
            return next(iter(self._surveys), None)
        for survey in self._surveys:
            if survey.holds():
                # An id that is not a number must not become a missing value.
                return None if survey.strays and is_named_like_an_id(self.name) else survey
            if isinstance(survey, NumberSurvey) and survey.is_code:
                return None
        return None

    @property
    def is_settled(self) -> bool:
        """False if the column turned out to be words after some batches were surveyed as quantities only."""
        return not self._words_skipped or self.quantities is not None

    def observe(self, cells: pl.Series, lines: Integers, *, last: bool) -> None:
        self._cells, self._lines = without_markers(cells, self._chosen_markers), lines
        if self.chosen_type in ("date", "datetime"):
            self._cells = without_serials(self._cells)
        self.has_values = self.has_values or (cells.null_count() < len(cells) and bool((cells != "").any()))
        self._parsed: dict[Survey[Any], Any] = {}
        if not self._surveyed:
            self._screen(last)
            for survey in self._surveys:
                self._parsed[survey] = survey.parse(self._cells)
                survey.observe(self._parsed[survey], lines)
        if self.quantities is None:
            self._words.observe(self._cells, lines)
        else:
            self._words_skipped = True

    def _screen(self, last: bool) -> None:
        """Keep only the kinds that the first values could be. Those that remain are checked on every row."""
        if self._sample is None:
            return
        present = self._cells.drop_nulls()
        texts = present.head(_SAMPLE).to_list()
        fresh = [text for text in texts if not is_missing_quantity(text)]
        if len(fresh) < len(texts) < len(present):
            markers = [text for text in present.unique(maintain_order=True).head(1000) if is_missing_quantity(text)]
            fresh = present.filter(~present.is_in(markers)).head(_SAMPLE).to_list()
        self._sample += fresh
        if len(self._sample) >= _SAMPLE or last:
            tally, total = Counter(self._sample), len(self._sample)
            fitting = (s for s in self._surveys if 2 * sum(n for text, n in tally.items() if s.fits(text)) > total)
            survey = next(fitting, None)
            if isinstance(survey, NumberSurvey):
                survey.prime(list(tally))
            self._surveys, self._sample = [survey] if survey else [], None

    def plan(self, habits: Habits) -> Plan:
        survey = self.quantities
        if survey is None:
            if self.chosen_type == "boolean":
                return Plan("boolean")
            plan = self._words.plan(booleans=not (self.chosen_type or self._verbatim), verbatim=self._verbatim)
            plan.warnings += filter(None, (survey.objection() for survey in self._surveys))
            return plan
        plan = survey.plan(habits, self._notation)
        if self.chosen_type in ("integer", "number", "date", "datetime"):
            plan.storage = self.chosen_type
        return plan

    def convert(self, plan: Plan) -> pl.Series:
        """The values of the batch that was observed last."""
        cells, survey = self._cells, self.quantities
        if survey is None:
            values = word_values(cells, plan)
            if self.chosen_type == "boolean":
                unread = positions(values.is_null() & cells.is_not_null())
                words = [not is_missing_quantity(text) for text in cells.gather(unread)]
                self._lost.add(cells, self._lines, unread[np.array(words, bool)])
        else:
            parsed = self._parsed.get(survey) or survey.parse(cells)
            values = parsed.values(DTYPES[plan.storage], plan.notation)
            if isinstance(survey, NumberSurvey) and isinstance(parsed, Numbers):
                self._lost.add(cells, self._lines, survey.lost(parsed, values))
        if plan.storage != "words":
            self._note_spellings(cells, values)
        self._parsed = {}
        return values

    def _note_spellings(self, cells: pl.Series, values: pl.Series) -> None:
        if self._spellings is None:
            return
        first = values.arg_unique().head(MAX_SPELLINGS + 2)
        for value, cell in zip(values.gather(first).to_list(), cells.gather(first).to_list(), strict=True):
            if value is not None:
                self._spellings.setdefault(spell(value), cell)
        if len(self._spellings) > MAX_SPELLINGS:
            self._spellings = None

    @property
    def spellings(self) -> dict[str, str] | None:
        """How the file wrote each of a few values, if that is not their standard spelling."""
        differ = any(standard != written for standard, written in (self._spellings or {}).items())
        return self._spellings if differ else None

    def markers(self, plan: Plan) -> set[str]:
        survey = self.quantities
        return survey.markers if survey else self._words.markers if plan.storage == "boolean" else set(plan.markers)

    def warnings(self, plan: Plan, type: ColumnType) -> list[str]:
        warnings = [plan.ambiguity.message] if plan.ambiguity else []
        warnings += plan.warnings
        if lost := self._lost:
            warnings.append(
                f"Column {quote(self.name)} has {count(lost.count, 'cell')} that the type {type} cannot hold, "
                f"read as missing: {lost.examples()}."
            )
        if plan.storage == "words" and not warnings and not self.chosen_type and not self._verbatim:
            warnings += filter(None, [self._words.units()])
        if type == "category" and (lookalikes := self._words.lookalikes(plan)):
            warnings.append(lookalikes)
        return warnings


def habits_of(readers: list[ColumnReader], separator: str | None) -> Habits:
    surveys = [reader.quantities for reader in readers]
    marks = (survey.marks for survey in surveys if isinstance(survey, NumberSurvey) and len(survey.marks) == 1)
    orders = (survey.order for survey in surveys if isinstance(survey, DateSurvey))
    return Habits(separator, frozenset().union(*marks), frozenset(filter(None, orders)))
