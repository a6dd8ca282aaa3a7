"""Working out from its first lines how a text is separated."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from modelyard.tables.formats.records import NO_SEPARATOR, ROW_COUNT, SPACES, Dialect, Record, Splitter, is_blank
from modelyard.tables.header import is_quantity, is_rule, names_found
from modelyard.tables.tally import Tally

# In order of preference: a file that splits evenly on semicolons and on commas has decimal commas.
_SEPARATORS = "\t;|,"
_RARE_SEPARATORS = "\x01\x1f^~，"
_SAMPLE_ROWS = 200
_UNDERLINES = re.compile(r" *(?=.*[-=]{3})[-=]{2,}( +[-=]{2,})+\s*")
_NUMBERS_APART = re.compile(r"[0-9.] {2,}-?[0-9]")
_DECLARED = re.compile(r'"?sep=([^\r\n"]|\\t)"?[,;\t]*\s*', re.IGNORECASE)


def declared_separator(line: str) -> str | None:
    """From Excel's first line, `sep=;`."""
    return match[1].replace("\\t", "\t") if (match := _DECLARED.fullmatch(line)) else None


def sample(lines: list[str], dialect: Dialect, limit: int = _SAMPLE_ROWS) -> list[Record]:
    """The first records, whatever is wrong with them."""
    records = Splitter(lines, 1, dialect, None, Tally()).records(final=True)
    return list(islice((record for record in records if not is_blank(record[1])), limit))


def detect(lines: list[str], separator: str | None, wanted: Sequence[str] | None) -> Dialect:
    if separator and separator != SPACES:
        return Dialect(separator)
    text = "".join(lines[:_SAMPLE_ROWS])
    candidates = [] if separator else [Dialect(mark) for mark in _SEPARATORS + _RARE_SEPARATORS if mark in text]
    if SPACES in text:
        candidates += _aligned(lines)
    rows = {dialect: _table_rows(lines, dialect) for dialect in candidates}
    scores = {dialect: _score(dialect, rows[dialect], insist=bool(separator)) for dialect in candidates}
    if wanted:
        for dialect, found in rows.items():
            if any(len(cells) > 1 and names_found(cells, wanted) == len(wanted) for cells in found[:30]):
                scores[dialect] += 1
    if scores.get(Dialect(SPACES)) and _are_aligned_numbers(rows.get(Dialect("\t"), []), rows[Dialect(SPACES)]):
        return Dialect(SPACES)
    best = max(scores, key=scores.__getitem__, default=None)
    if separator:
        return best or Dialect(SPACES)
    if best is None or not scores[best] or _is_one_column(lines, best, rows[best]):
        return Dialect(NO_SEPARATOR)
    return best


def _table_rows(lines: list[str], dialect: Dialect) -> list[list[str]]:
    rows = [cells for _, cells in sample(lines, dialect) if not is_rule(cells)]
    return [cells for cells in rows if cells[0] != "#"] if dialect.separator == SPACES else rows


def _score(dialect: Dialect, rows: list[list[str]], *, insist: bool) -> float:
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    if not widths:
        return 0
    width, agreeing = widths.most_common(1)[0]
    start = next(index for index, cells in enumerate(rows) if len(cells) > 1)
    # A few rows that hold this character, under a first row that does not, are one column of text.
    if len(rows[0]) == 1 and (start > 30 or widths.total() < 0.7 * (len(rows) - start) or widths.total() < 2):
        return 0
    if len(rows[0]) == 1 and start * 2 > widths.total() and any(map(is_quantity, rows[start])):
        return 0
    # A stray quote left at a cell's end is a sign that some other character separates the cells.
    broken = sum(any(cell.count('"') == 1 and cell.strip()[-1] == '"' for cell in cells) for cells in rows[:50])
    score = agreeing / len(rows) + (len(rows[0]) == width) / 10 - min(broken, 5) / 100
    if dialect.separator in _RARE_SEPARATORS:
        return score - 0.01 if agreeing >= 0.9 * len(rows) and len(rows[0]) == width else 0
    if dialect.separator == SPACES and not insist:
        table = [cells for cells in rows if len(cells) == width]
        spaced_cells = any(re.search(r"[;|\t]$|^[;|\t]|,$", cell.strip()) for cell in table[0])
        if agreeing < max(2, 0.7 * len(rows)) or spaced_cells or not (dialect.gap > 1 or _has_numbers(table)):
            return 0
        return score - 0.12
    return score


def _has_numbers(rows: list[list[str]]) -> bool:
    """Single spaces part the words of names and sentences too. A column of numbers shows that they part cells."""
    columns = list(zip(*rows[1:], strict=True))
    numeric = [sum(map(is_quantity, column)) >= 0.7 * len(column) for column in columns]
    return any(numeric)


def _are_aligned_numbers(by_tabs: list[list[str]], by_spaces: list[list[str]]) -> bool:
    """Whether a tab is only one more kind of gap, in a table that is aligned with spaces."""
    runs = [any(_NUMBERS_APART.search(cell) for cell in cells) for cells in by_tabs]
    return sum(runs) * 2 > len(runs) and len(set(map(len, by_spaces))) == 1


def _aligned(lines: list[str]) -> list[Dialect]:
    dialects = [Dialect(SPACES)]
    # Dashes under each name show the columns, even where one space parts them.
    if rule := next(filter(_UNDERLINES.fullmatch, lines[:30]), None):
        stops = tuple(match.end() for match in re.finditer("(?<=[-=]) +(?=[-=])", rule))
        return [Dialect(SPACES, gap=2, stops=stops), *dialects]
    filled = [line.rstrip() for line in lines[: 5 * _SAMPLE_ROWS] if line.strip() and not is_rule([line])]
    filled = [line for line in filled if not ROW_COUNT.fullmatch(line.strip())]
    if sum("  " in line.strip() for line in filled) * 2 < len(filled):
        return dialects
    by_gaps = Dialect(SPACES, gap=2)
    counts = [{len(cells) for _, cells in sample(filled, dialect)} for dialect in (Dialect(SPACES), by_gaps)]
    if len(counts[0]) == 1 and any("\t" in line for line in filled):
        return dialects
    # Where every line splits alike, the widest such split is the table's. Otherwise some cell is empty or has a space.
    if len(counts[1]) == 1:
        return [by_gaps]
    placed = [Dialect(SPACES, gap=2, stops=stops) for skip in range(4) if (stops := _stops(filled[skip:]))]
    # A title runs across the columns' gaps and hides them, so lines are passed over until the plain gaps all show.
    widest = sorted(placed, key=lambda dialect: -min(len(dialect.stops) + 1, max(counts[1])))[:1]
    if len(counts[0]) == 1 and not any({len(dialect.stops) + 1} == counts[0] for dialect in widest):
        return dialects
    return [*widest, by_gaps, *dialects]


def _stops(lines: list[str]) -> tuple[int, ...]:
    """Where columns begin: after each position that is blank in every line, unless that is a space inside cells."""
    if len(lines) < 2 or max(map(len, lines)) > 2000:
        return ()
    used = {index for line in lines for index, char in enumerate(line) if char != " "}
    starts = [index for index in sorted(used) if index - 1 not in used]
    stops = [0]
    for start, end in zip(starts[1:], [*starts[2:], None], strict=False):
        pieces = [line[start:end].strip() for line in lines]
        left = [line[stops[-1] : start].strip() for line in lines]
        if start - 2 not in used or (pieces[0] and any(pieces[1:]) and (left[0] or all(left[1:]))):
            stops.append(start)
    return tuple(stops[1:])


def _is_one_column(lines: list[str], dialect: Dialect, rows: list[list[str]]) -> bool:
    """Whether the lines are single values that hold the separator: 1,5 or 31 Mar 2024 under one name."""
    if dialect.separator not in (",", SPACES) or (dialect.separator == "," and len(rows[0]) > 1):
        return False
    below = [line.strip() for line in lines[1:_SAMPLE_ROWS] if line.strip()]
    if dialect.separator == SPACES and len(rows[0]) > 1 and not is_quantity(lines[0].strip()):
        below = [line for line in below if not line.replace(" ", "").isdigit()] or [""]
    return bool(below) and sum(map(is_quantity, below)) >= 0.9 * len(below)
