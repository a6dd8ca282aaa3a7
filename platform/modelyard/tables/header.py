"""Whether the first row names the columns, and what they are called."""

import re
import unicodedata
from collections import Counter
from itertools import pairwise

from modelyard.tables.grid import Grid
from modelyard.tables.values import MISSING, Ambiguous, is_missing_quantity, parse_moment, parse_number
from modelyard.tables.wording import quote

MAX_NAME_CHARACTERS = 200
_SAMPLE_ROWS = 200


def has_header(grid: Grid) -> bool:
    """Compare the first row with those below it. Without evidence either way, it is a header."""
    first = grid.row(0)
    below = grid.where(~grid.rows_equal_to(first)) if grid.height > 1 else grid.without_first_row()
    if below.height == 0:
        return not any(_is_quantity(cell) for cell in first)

    like_data = like_names = 0
    for cell, column in zip(first, below.columns, strict=True):
        if cell in MISSING:
            continue
        values = [value for value in column.head(_SAMPLE_ROWS) if not is_missing_quantity(value)]
        if values and sum(n for value, n in Counter(values).items() if _is_quantity(value)) >= 0.8 * len(values):
            if not _is_quantity(cell) and not is_missing_quantity(cell):
                return True
            like_data += 1
        elif (column == cell).any():
            like_data += 1
        elif len(values) >= 10 and (len(set(values)) * 5 <= len(values) or _is_word_above_prose(cell, values)):
            like_names += 1
    return like_data == 0 or like_names >= like_data or _counts_columns(first, below)


def _is_quantity(text: str) -> bool:
    for parse in (parse_number, parse_moment):
        try:
            if parse(text) is not None:
                return True
        except Ambiguous:
            return True
        except ValueError:
            continue
    return False


def _is_word_above_prose(cell: str, values: list[str]) -> bool:
    return " " not in cell and sum(value.count(" ") for value in values) > 3 * len(values)


def _counts_columns(first: list[str], below: Grid) -> bool:
    """Whether the row's numbers are names: a run of years, or the 0, 1, 2… of an unnamed array."""
    cells = [cell for cell in first if _is_quantity(cell)]
    if len(cells) < 2 or not all(re.fullmatch(r"[0-9]{1,4}", cell) for cell in cells):
        return False
    numbers = [int(cell) for cell in cells]
    if any(after != before + 1 for before, after in pairwise(numbers)):
        return False
    if numbers[0] == 0:
        return len(numbers) > 2 or any("." in cell for cell in below.row(0))
    return 1800 <= numbers[0] <= 2100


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
