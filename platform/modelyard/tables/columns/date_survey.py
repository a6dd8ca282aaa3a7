"""Whether a column holds dates, and in which order they put the day and the month."""

import polars as pl

from modelyard.tables.columns.dates import Dates
from modelyard.tables.columns.plan import Habits, Plan, are_few
from modelyard.tables.columns.survey import Survey
from modelyard.tables.moments import CENTURY_START, dissect, parse_moment
from modelyard.tables.numerals import ASCII_FORMS
from modelyard.tables.schema import Ambiguity, Choice, Notation
from modelyard.tables.tally import Integers, Mask, Tally
from modelyard.tables.wording import quote

_LABELS: dict[Notation, str] = {"day_first": "Day first", "month_first": "Month first", "year_first": "Year first"}


class DateSurvey(Survey[Dates]):
    noun = "dates"

    def __init__(self, name: str, chosen: Notation | None = None) -> None:
        super().__init__(name)
        self._chosen = chosen if chosen in _LABELS else None
        self._shown: dict[Notation, Tally] = {"day_first": Tally(), "month_first": Tally()}
        self._doubts, self._short_years, self._zoned = Tally(), Tally(), Tally()
        self._times = False
        self._only_dots = True

    def fits(self, text: str) -> bool:
        # 20240331 is a date only where the user or a model's signature says so.
        return not text.isdigit() and dissect(text.translate(ASCII_FORMS)) is not None

    def parse(self, cells: pl.Series) -> Dates:
        return Dates(cells)

    def observe(self, dates: Dates, lines: Integers) -> None:
        def record(tally: Tally, mask: Mask) -> None:
            tally.add(dates.cells, lines, dates.at[mask & valid])

        _, valid = dates.read(self._chosen)
        self._count(dates.cells, lines, dates.at[dates.missing], dates.at[~(valid | dates.missing)])
        forms = [form for form in dates.forms if form]
        self._times = self._times or bool((dates.having(lambda form: "hour" in form.spans) & valid).any())
        if any(form.mark for form in forms):
            record(self._shown["day_first"], dates.day_first)
            record(self._shown["month_first"], dates.month_first)
            record(self._doubts, dates.doubtful)
            self._only_dots = self._only_dots and all(form.mark in ("", ".") for form in forms)
        if any(form.short_year for form in forms):
            record(self._short_years, dates.having(lambda form: form.short_year))
        if any("zone_hours" in form.spans for form in forms):
            record(self._zoned, dates.outside_utc)

    @property
    def is_mixed(self) -> bool:
        """Whether both orders are too common for either to settle the dates that show neither."""
        fewer, more = sorted(tally.count for tally in self._shown.values())
        return not self._chosen and fewer > 0 and not are_few(fewer, fewer + more)

    @property
    def order(self) -> Notation | None:
        commoner = max(self._shown, key=lambda order: self._shown[order].count)
        return commoner if self._shown[commoner] and not self.is_mixed else None

    def holds(self) -> bool:
        return super().holds() and not (self.is_mixed and self._doubts)

    def objection(self) -> str | None:
        if super().holds():
            return f"Column {quote(self.name)} was not read as dates: {self._both_orders()}. Write dates as 2024-03-31."
        return super().objection()

    def _both_orders(self) -> str:
        day, month = (tally.example() for tally in self._shown.values())
        return f"{day} puts the day first, and {month} the month"

    def plan(self, habits: Habits, chosen: Notation | None) -> Plan:
        plan = Plan("datetime" if self._times else "date", self._chosen or self.order)
        column = f"Column {quote(self.name)}"
        # Nobody writes the month first with dots.
        if self._doubts and plan.notation is None and not self._only_dots:
            continental = habits.separator == ";" or habits.marks == {","}
            usual: Notation = "day_first" if continental else "month_first"
            plan.notation = next(iter(habits.orders)) if len(habits.orders) == 1 else usual
            plan.ambiguity = self._ambiguity(plan.notation)
        if self._doubts:
            plan.relies_on["month first"] = plan.notation == "month_first"
        if self._chosen != "year_first":
            if all(self._shown.values()):
                plan.warnings.append(f"{column} has dates in both orders: {self._both_orders()}.")
            elif self._chosen and self.order not in (None, self._chosen):
                other = self._shown[self.order or self._chosen]
                plan.warnings.append(f"{column} has dates that can only be in the other order: {other.examples()}.")
        if short := self._short_years:
            plan.warnings.append(
                f"{column} has years of two digits, taken to lie from {CENTURY_START} to {CENTURY_START + 99}: "
                f"{short.example()} was read as {_in_words(short.text, plan.notation or 'day_first')}."
            )
        if zoned := self._zoned:
            plan.warnings.append(f"{column} has times with a zone, which were converted to UTC: {zoned.example()}.")
        plan.warnings += self.remarks()
        return plan

    def _ambiguity(self, assumed: Notation) -> Ambiguity:
        text = self._doubts.text
        orders = list(_LABELS)[: 3 if self._short_years else 2]
        meanings = {order: meaning for order in orders if (meaning := _in_words(text, order))}
        return Ambiguity(
            column=self.name,
            message=f"Column {quote(self.name)} is ambiguous: its dates may put the day or the month first. "
            f"{self._doubts.example()} was read as {meanings[assumed]}.",
            choices=[
                Choice(notation=order, label=_LABELS[order], example=f"{text} is {meaning}")
                for order, meaning in meanings.items()
            ],
            assumed=assumed,
        )


def _in_words(text: str, order: Notation) -> str | None:
    try:
        moment = parse_moment(text, order)
    except ValueError:
        return None
    return f"{moment.day} {moment:%B} {moment.year}" if moment else None
