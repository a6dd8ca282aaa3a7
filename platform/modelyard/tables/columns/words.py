"""A column that is neither numbers nor dates: booleans, or words that stay as they are written."""

import re
import unicodedata

import polars as pl

from modelyard.tables.columns.plan import Plan
from modelyard.tables.hashes import Known, hashes_of
from modelyard.tables.lookalikes import first_lookalikes
from modelyard.tables.tally import Integers
from modelyard.tables.values import BOOLEANS, MISSING, are_booleans
from modelyard.tables.wording import quote

# Past this many different words, a column is not one of categories, and its words are no longer kept.
_MAX_WORDS = 10_000
_NUMBER_WITH_UNIT = re.compile(r"[+-]?[0-9][0-9.,]*( [^\s0-9]{1,6}|[kcm]?[gm]|m?s|ml|°[CF]?)")
_TRUTHS = BOOLEANS | {"1": True, "0": False, "1.0": True, "0.0": False}


class WordSurvey:
    def __init__(self, name: str, markers: frozenset[str]) -> None:
        self.name = name
        self._markers = markers
        self.markers: set[str] = set()
        # Each word with the line on which it first stands.
        self._words: dict[str, int] | None = {}
        self._known = Known()
        self._replacements: dict[str, str] = {}
        self._first: list[tuple[str, int]] = []

    def observe(self, cells: pl.Series, lines: Integers) -> None:
        if not self._first:
            head = zip(cells.head(50).to_list(), lines[:50].tolist(), strict=True)
            self._first = [(text, line) for text, line in head if text and text not in self._markers]
        if self._words is not None:
            hashes = hashes_of(cells)
            new = self._known.learn(hashes, self._known.places(hashes))
            if len(self._known.keys) > _MAX_WORDS:
                self._words, self._known, self._replacements = None, Known(), {}
            elif len(new):
                for word, line in zip(cells.gather(new).to_list(), lines[new].tolist(), strict=True):
                    if word in self._markers:
                        self.markers.add(word)
                    elif word is not None:
                        self._words[word] = line
                self._replacements = _accents(self._words)
        if self._words is None:
            short = cells.filter(cells.str.len_bytes() <= max(map(len, self._markers), default=-1))
            self.markers.update(short.filter(short.is_in(list(self._markers))).unique())

    def plan(self, *, booleans: bool, verbatim: bool = False) -> Plan:
        words = self._words or {}
        if booleans and len(words) <= 20 and are_booleans(words):
            return Plan("boolean")
        plan = Plan("words", markers=frozenset(self.markers))
        if "NA" in self.markers:
            codes = len(words) >= 10 and all(re.fullmatch("[A-Z]{2}", word) for word in words)
            plan.relies_on["NA"] = codes
            if codes:
                plan.markers -= {"NA"}
                plan.warnings.append(f'Column {quote(self.name)} holds two-letter codes, so "NA" was kept as one.')
        if not verbatim:
            plan.replacements = self._replacements
            if plan.replacements:
                plan.relies_on["accents"] = True
            elif self._words is None:
                plan.relies_on["accents"] = False
        return plan

    def units(self) -> str | None:
        """A warning for numbers that each have a unit beside them, such as "12 kg"."""
        with_unit = [(text, line) for text, line in self._first if _NUMBER_WITH_UNIT.fullmatch(text)]
        if not with_unit or len(with_unit) < 0.8 * len(self._first):
            return None
        text, line = with_unit[0]
        return (
            f"Column {quote(self.name)} looks like numbers but was read as words: row {line:,} has {quote(text)}. "
            "Put the unit in the column's name."
        )

    def lookalikes(self, plan: Plan) -> str | None:
        """Only the user knows whether "a" and "A" are one grade or two."""
        words = self._words or {}
        pair = first_lookalikes(word for word in words if word not in plan.replacements)
        if pair is None:
            return None
        first, second = (f"{quote(text)} in row {words[text]:,}" for text in pair)
        return (
            f"Column {quote(self.name)} has {first} and {second}, which were kept apart. "
            "If they mean the same, write them the same."
        )


def word_values(cells: pl.Series, plan: Plan) -> pl.Series:
    if plan.storage == "boolean":
        distinct = cells.unique().drop_nulls()
        truths = pl.Series([_TRUTHS.get(word.casefold()) for word in distinct], dtype=pl.Boolean)
        return cells.replace_strict(distinct, truths, default=None, return_dtype=pl.Boolean)
    if plan.markers:
        cells = cells.set(cells.is_in(list(plan.markers)).fill_null(False), None)
    return cells.replace(plan.replacements) if plan.replacements else cells


def usual_markers(chosen: list[str] | None) -> frozenset[str]:
    return MISSING if chosen is None else frozenset([""])


def _accents(words: dict[str, int]) -> dict[str, str]:
    """An accent can be stored with its letter or after it. Nobody can see which, so both become the first one met."""
    first: dict[str, str] = {}
    usual = {word: first.setdefault(unicodedata.normalize("NFC", word), word) for word in words if not word.isascii()}
    return {word: other for word, other in usual.items() if word != other}
