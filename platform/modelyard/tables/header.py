"""Whether a row names the columns, and what they are called."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from modelyard.tables import moments, numerals
from modelyard.tables.options import ReadOptions
from modelyard.tables.schema import TableError
from modelyard.tables.values import MISSING, is_missing_quantity
from modelyard.tables.wording import quote, suggest
from modelyard.tables.write import unguarded

MAX_NAME_CHARACTERS = 200
_SAMPLE_ROWS = 200
_ONES = str.maketrans("0123456789", "1" * 10)
# Words that head many columns and are seldom a value.
_USUAL_NAMES = frozenset(
    """id name title label class category type text date time value target sample subject country region city state
    address description comment question answer sentence sentiment review email code key item product group gender sex
    status file filename image path url source user word input output prompt response 名称 姓名 编号 类别 标签 日期 名前
    """.split()  # noqa: SIM905
)
_FENCE = re.compile(r"```\w*")


def has_header(first: list[str], rows: Sequence[list[str]], *, default: bool = True) -> bool:
    """Compare a row with those below it. Without evidence either way, the answer is `default`."""
    below = [row for row in rows if len(row) >= len(first) and row != first]
    if not below:
        return default and not any(map(is_quantity, first))

    like_data = like_names = 0
    for index, cell in enumerate(first):
        if cell in MISSING:
            continue
        column = [row[index] for row in below]
        values = Counter(value for value in column[:_SAMPLE_ROWS] if not is_missing_quantity(value))
        kinds: Counter[str | None] = Counter()
        for value, times in values.items():
            kinds[_kind(value)] += times
        kind, agreeing = next(iter(kinds.most_common(1)), (None, 0))
        if kind and agreeing >= 0.7 * values.total():
            if _kind(cell) != kind and not is_missing_quantity(cell):
                return True
            like_data += 1
        elif index == 0 and cell.casefold() in _USUAL_NAMES and _USUAL_NAMES.isdisjoint(map(str.casefold, values)):
            return True
        elif cell in column or _is_coded_like(cell, values):
            like_data += 1
        elif values.total() >= 10 and (len(values) * 5 <= values.total() or _is_word_above_prose(cell, values)):
            like_names += 1
    if like_data == 0:
        return default
    return like_names >= like_data or _counts_columns(first, below)


def resembles_data(first: list[str], rows: Sequence[list[str]]) -> bool:
    """Whether nothing sets a row of words apart from those below it, so that it may as well be no header."""
    below = [row for row in rows[:_SAMPLE_ROWS] if len(row) == len(first)]
    words = {word for cell in first for word in re.findall(r"[^\W\d_]+", cell.casefold())}
    if len(below) < 2 or words & _USUAL_NAMES or any(len(cell) < 2 for cell in first):
        return False
    for cell, column in zip(first, zip(*below, strict=True), strict=True):
        values = Counter(value for value in column if value not in MISSING)
        repeats = values.total() >= 10 and len(values) * 5 <= values.total()
        if repeats or _look(cell) not in set(map(_look, values)):
            return False
    return True


def _look(text: str) -> tuple[object, ...]:
    return _kind(text), text[0].isupper(), text.isupper(), text.isascii(), "_" in text, min(text.count(" "), 2)


def is_quantity(text: str) -> bool:
    return _kind(text) in ("number", "date")


def _kind(text: str) -> str | None:
    return _kind_of_shape(text.translate(_ONES)) if len(text) <= 80 else None


@lru_cache(maxsize=4096)
def _kind_of_shape(shape: str) -> str | None:
    if numerals.dissect(shape):
        return "number"
    if moments.dissect(shape.translate(numerals.ASCII_FORMS)):
        return "date"
    return "boolean" if shape.casefold() in ("true", "false") else None


def _is_coded_like(cell: str, values: Counter[str]) -> bool:
    """Whether the cell is one of a series such as K17, K18."""
    shape = re.sub("[0-9]+", "1", cell)
    return "1" in shape and len(values) > 1 and all(re.sub("[0-9]+", "1", value) == shape for value in values)


def _is_word_above_prose(cell: str, values: Counter[str]) -> bool:
    return " " not in cell and sum(value.count(" ") for value in values.elements()) > 3 * values.total()


def _counts_columns(first: list[str], below: Sequence[list[str]]) -> bool:
    """Whether the row's numbers are names: rising years, or the 0, 1, 2… of an unnamed array."""
    at = [index for index, cell in enumerate(first) if is_quantity(cell)]
    if len(at) < 2 or not all(re.fullmatch(r"[0-9]{1,4}", first[index]) for index in at):
        return False
    numbers = [int(first[index]) for index in at]
    steps = {after - before for before, after in pairwise(numbers)}
    if numbers[0] == 0:
        return steps == {1} and (len(numbers) > 2 or any("." in cell for cell in below[0]))
    years_below = all(re.fullmatch(r"(1[89]|20)[0-9]{2}", row[at[0]]) for row in below[:20])
    return (min(steps) > 0 or max(steps) < 0) and all(1800 <= year <= 2100 for year in numbers) and not years_below


def is_rule(cells: list[str]) -> bool:
    """Whether a row is a line drawn under a header, or the fence around a pasted table."""
    return any(map(str.strip, cells)) and all(_is_drawn(cell) for cell in map(str.strip, cells) if cell)


def _is_drawn(cell: str) -> bool:
    return (not cell.strip("-=+|: ") and ("---" in cell or "===" in cell)) or bool(_FENCE.fullmatch(cell))


def names_found(cells: Sequence[str], wanted: Sequence[str]) -> int:
    """How many of a model's inputs a row names."""
    names = {loosely(unguarded(cell.strip()))[:MAX_NAME_CHARACTERS] for cell in cells}
    return sum(loosely(name) in names for name in wanted)


def default_names(width: int) -> list[str]:
    return [f"column_{position}" for position in range(1, width + 1)]


def column_names(cells: list[str], warnings: list[str]) -> list[str]:
    """Distinct names on one line each. A blank one is named for its position, and a repeat gets a number."""
    wanted = [
        " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", cell).split())[:MAX_NAME_CHARACTERS].strip() or default
        for cell, default in zip(cells, default_names(len(cells)), strict=True)
    ]
    reserved = set(wanted)
    repeats: dict[str, int] = {}
    names: list[str] = []
    for name in wanted:
        unique = name
        if name in repeats:
            while unique in reserved:
                repeats[name] += 1
                unique = f"{name}_{repeats[name]}"
            reserved.add(unique)
            warnings.append(f"Another column is called {quote(name)}, so column {len(names) + 1} is {quote(unique)}.")
        repeats.setdefault(name, 1)
        names.append(unique)
    return names


def loosely(name: str) -> str:
    """A name without its case and spacing."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name)).casefold()


def for_columns(options: ReadOptions, names: list[str], holder: str = "file") -> ReadOptions:
    """The options with each column under its own name. A name that fits none is a mistake, not something to ignore."""

    def own(name: str) -> str:
        if name in known:
            return name
        fitting = [other for other in names if loosely(other) == loosely(name)]
        if len(fitting) != 1:
            hint = suggest(name, names)
            raise TableError(f"The options name the column {quote(name)}, which the {holder} lacks.{hint}")
        return fitting[0]

    known = set(names)
    types = {own(name): type for name, type in options.types.items()}
    notations = {own(name): notation for name, notation in options.notations.items()}
    return options.model_copy(update={"types": types, "notations": notations})
