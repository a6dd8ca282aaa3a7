"""Whether a column holds numbers, and how they are written."""

from collections.abc import Callable

import numpy as np
import polars as pl

from modelyard.tables.columns.numbers import NOWHERE, Numbers, positions
from modelyard.tables.columns.plan import Habits, Plan
from modelyard.tables.columns.roles import is_named_like_an_id
from modelyard.tables.columns.survey import Survey
from modelyard.tables.numerals import Numeral, dissect, parse_number
from modelyard.tables.schema import Ambiguity, Choice, Notation
from modelyard.tables.tally import Integers, Tally
from modelyard.tables.values import spell
from modelyard.tables.wording import count, quote, quote_all

_LONG = 10**15
_PHONE = 10**9
_MAX_LEVELS = 12
# How a spreadsheet shows, and then saves, twelve digits or more.
_SHORTENED = r"^[1-9](?:[.,][0-9]{1,5})?E\+(?:1[1-9]|2[0-9])$"
_LABELS: dict[Notation, str] = {
    "comma_thousands": "1,234.5: a decimal point",
    "decimal_comma": "1.234,5: a decimal comma",
    "point_thousands": "1.234,5: a decimal comma",
}


class NumberSurvey(Survey[Numbers]):
    noun = "numbers"

    def __init__(self, name: str, *, typed: bool = False) -> None:
        """In a `typed` file, such as a workbook, a plain 1.234 was stored as a number and has one meaning."""
        super().__init__(name)
        self._points = typed
        self._plain_points = False
        self.shown = {".": Tally(), ",": Tally()}
        self.doubts = {".": Tally(), ",": Tally()}
        self._has = {".": False, ",": False}
        self._units: dict[str, Tally] = {}
        self._fractions = self._long = self._strays_with_digits = 0
        self._written_as_fraction = False
        self._codes, self._shortened_ids = Tally(), Tally()
        self._levels: set[str] | None = set()

    def fits(self, text: str) -> bool:
        return dissect(text) is not None

    def prime(self, sample: list[str]) -> None:
        self._points = self._points or any("." in text and _shows_point(dissect(text)) for text in sample)

    def parse(self, cells: pl.Series) -> Numbers:
        # Digits are read as integers for as long as possible, since a float holds only fifteen of them.
        if self._points and not self._written_as_fraction:
            whole = Numbers(cells.head(1000))
            if not any(whole.numerals):
                whole = Numbers(cells)
                if not any(whole.numerals):
                    return whole
            numbers = Numbers(cells, points=True)
            return numbers if len(self._plain_fractions(numbers)) else Numbers(cells)
        return Numbers(cells, points=self._points)

    def observe(self, numbers: Numbers, lines: Integers) -> None:
        cells, strays = numbers.cells, numbers.words(missing=False)
        self._count(cells, lines, numbers.words(missing=True), strays)
        if len(strays):
            self._strays_with_digits += int(cells.gather(strays).str.contains("[0-9]").sum())
        if self._levels is not None:
            self._levels.update(cells.unique().head(2 * _MAX_LEVELS).drop_nulls())
            self._levels = self._levels if len(self._levels) <= _MAX_LEVELS else None
        self._observe_plain(numbers, lines)
        if any(numbers.numerals):
            self._observe_shapes(numbers, lines)
        if (numbers.points or any(numbers.numerals)) and is_named_like_an_id(self.name):
            self._shortened_ids.add(cells, lines, positions(cells.str.contains(_SHORTENED)))
        self._points = self._points or bool(self.shown["."])

    @staticmethod
    def _plain_fractions(numbers: Numbers) -> Integers:
        return positions(numbers.cells.str.contains("[.eE]") & numbers.plain.is_not_null())

    def _observe_plain(self, numbers: Numbers, lines: Integers) -> None:
        cells, plain = numbers.cells, numbers.plain
        if plain.null_count() == len(plain):
            return
        values = plain.to_numpy()
        whole = values == np.floor(values)
        if numbers.points:
            self._fractions += len(plain) - plain.null_count() - int(np.count_nonzero(whole))
            if not self._plain_points and len(written := self._plain_fractions(numbers)):
                self.shown["."].add(cells, lines, written[:1])
                self._plain_points = self._written_as_fraction = self._has["."] = True
        integers = cells if whole.all() else cells.gather(np.flatnonzero(whole))
        zeros = integers.str.starts_with("0")
        if zeros.any() and integers.filter(zeros).unique().str.contains(r"^0[0-9]+$").any():
            self._codes.add(cells, lines, positions(cells.str.contains(r"^0[0-9]+$")))
        largest = max(float(np.nanmax(values)), -float(np.nanmin(values)))
        if largest >= _PHONE and cells.str.starts_with("+").any():
            self._codes.add(cells, lines, positions(cells.str.contains(r"^\+[0-9]{10,}$")))
        if largest >= _LONG:
            long = cells.str.contains(r"^-?[0-9]{16,}$") & plain.is_not_null()
            self._long += int(long.sum())
            self._codes.add(cells, lines, positions(long & cells.cast(pl.Int64, strict=False).is_null()))

    def _observe_shapes(self, numbers: Numbers, lines: Integers) -> None:
        def record(tally: Tally, test: Callable[[Numeral], object]) -> None:
            tally.add(numbers.cells, lines, numbers.where(test))

        present = [numeral for numeral in numbers.numerals if numeral]
        for mark in ".,":
            self._has[mark] = self._has[mark] or any(mark in numeral.body for numeral in present)
            record(self.shown[mark], lambda numeral: numeral.shows == mark)  # noqa: B023
            record(self.doubts[mark], lambda numeral: numeral.doubt == mark)  # noqa: B023
        for unit in dict.fromkeys(numeral.unit for numeral in present if numeral.unit):
            record(self._units.setdefault(unit, Tally()), lambda numeral: numeral.unit == unit)  # noqa: B023
        fractions = numbers.where(lambda n: n.exponent or n.unit == "%" or (not n.doubt and n.places(None)))
        self._fractions += len(fractions)
        self._written_as_fraction = self._written_as_fraction or bool(len(fractions))
        record(self._codes, lambda n: not n.exponent and not n.places(None) and sum(map(str.isdigit, n.body)) > 18)

    @property
    def marks(self) -> set[str]:
        return {mark for mark, tally in self.shown.items() if tally}

    @property
    def is_code(self) -> bool:
        """Digits such as 02116, +4930123456 or a card's sixteen name something, and must stay as they are written."""
        long = self._long if self._long * 2 > self.present else 0
        return self._codes.count + long > self._fractions + self.doubts["."].count

    @property
    def _currencies(self) -> list[str]:
        return [unit for unit in self._units if unit != "%"]

    def holds(self) -> bool:
        if not super().holds() or self.is_code or len(self._currencies) > 1:
            return False
        # Many words with digits among integers are codes (85123A), and a common word among a few is a level (3+).
        if self.strays.count > 5:
            levels = self._levels is not None and self.strays.count * 100 > self.present
            return not levels and (self._written_as_fraction or self._strays_with_digits <= 5)
        return True

    def objection(self) -> str | None:
        if self.is_code:
            return None
        if len(self._currencies) > 1 and super().holds():
            first, second = (self._units[unit].example() for unit in self._currencies[:2])
            return f"Column {quote(self.name)} was read as words, as it mixes currencies: {first} and {second}."
        return super().objection()

    def plan(self, habits: Habits, chosen: Notation | None) -> Plan:
        doubt = self.doubts[","] or self.doubts["."]
        if chosen in _LABELS:
            mark = "." if chosen == "comma_thousands" else ","
        elif len(self.marks) == 1:
            (mark,) = self.marks
        elif len(habits.marks) == 1:
            (mark,) = habits.marks
        else:
            mark = "," if habits.separator == ";" and (self.doubts[","] or self.marks) else "."
        notation = self.notation_for(mark)
        decimal_doubts = self.doubts[mark]
        whole = not (self._written_as_fraction or decimal_doubts or self._codes_overflow)
        plan = Plan("integer" if whole else "number", notation, next(iter(self._units), None))
        if self.doubts[","]:
            plan.relies_on["comma"] = mark
        if self._has["."]:
            plan.relies_on["point"] = mark

        # A decimal point is the rule in a comma-separated file, so 1.234 is in doubt only where something says so.
        ordinary = mark == "." and not self.doubts[","] and (habits.separator in (",", None) or "." in habits.marks)
        if doubt and len(self.marks) != 1 and chosen not in _LABELS and not ordinary:
            plan.ambiguity = self._ambiguity(doubt, mark)
        plan.warnings = [*self._remarks(mark), *self.remarks()]
        return plan

    @property
    def _codes_overflow(self) -> bool:
        return any(len(text) > 18 for _, text in self._codes.first)

    def notation_for(self, mark: str) -> Notation | None:
        if mark == ",":
            return "point_thousands" if self._has["."] else "decimal_comma"
        return "comma_thousands" if self._has[","] else None

    def _ambiguity(self, doubt: Tally, mark: str) -> Ambiguity:
        notations = {".": self.notation_for(".") or "comma_thousands", ",": self.notation_for(",") or "decimal_comma"}
        meanings = {key: spell(parse_number(doubt.text, notation)) for key, notation in notations.items()}
        return Ambiguity(
            column=self.name,
            message=f"Column {quote(self.name)} can be read in two ways; {doubt.example()} was read as "
            f"{meanings[mark]}, not {meanings['.' if mark == ',' else ',']}.",
            choices=[
                Choice(notation=notation, label=_LABELS[notation], example=f"{doubt.text} is {meanings[key]}")
                for key, notation in notations.items()
            ],
            assumed=notations[mark],
        )

    def _remarks(self, mark: str) -> list[str]:
        column, remarks = f"Column {quote(self.name)}", []
        if len(self.marks) == 2:
            point, comma = (self.shown[key].example() for key in ".,")
            rule = f"A value such as 1{mark}234 was read as having decimals."
            remarks.append(f"{column} mixes decimal points ({point}) and decimal commas ({comma}). {rule}")
        if percent := self._units.get("%"):
            meaning = spell(parse_number(percent.text, self.notation_for(mark)))
            others = self.present - self.strays.count - percent.count
            rest = f" It also has {count(others, 'number')} without the sign, read as written." if others else ""
            remarks.append(f"{column} holds percentages: {percent.example()} was read as {meaning}.{rest}")
        if len(self._currencies) > 1:
            remarks.append(f"{column} mixes the currencies {quote_all(self._currencies)}, which were not converted.")
        if (self._long or self._codes_overflow) and (self._written_as_fraction or self._codes_overflow):
            remarks.append(f"{column} has numbers of more than 15 digits, which were rounded. As text they stay whole.")
        if shortened := self._shortened_ids:
            remarks.append(
                f"{column} has ids whose last digits a spreadsheet dropped: {shortened.examples()}. "
                "Export them again as text."
            )
        return remarks

    def lost(self, numbers: Numbers, values: pl.Series) -> Integers:
        if values.null_count() == numbers.cells.null_count():
            return NOWHERE
        empty = positions(values.is_null() & numbers.cells.is_not_null())
        return np.setdiff1d(empty, np.concatenate([numbers.words(missing=True), numbers.words(missing=False)]))


def _shows_point(numeral: Numeral | None) -> bool:
    return numeral is not None and numeral.shows == "."
