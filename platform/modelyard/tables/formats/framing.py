"""Where the table begins among a file's first rows, and how wide it is."""

from collections import Counter
from dataclasses import dataclass

from modelyard.tables.formats.records import SPACES, Record
from modelyard.tables.formats.source import Request
from modelyard.tables.header import has_header, is_quantity, is_rule, names_found, resembles_data
from modelyard.tables.schema import TableError
from modelyard.tables.wording import count, quote

_MAX_TITLE_ROWS = 40
EMPTY = "The file is empty: it has no cell with a value."


@dataclass(frozen=True)
class Frame:
    """`line` is the header's, or else the first row's. A row has `written` cells, of which `width` are columns."""

    line: int
    header: list[str] | None
    width: int
    written: int
    # Whether a row with extra empty cells cannot be one that an unquoted separator has shifted.
    last_is_filled: bool
    warnings: list[str]


def find_frame(records: list[Record], request: Request, separator: str | None) -> Frame:
    stripped = [(line, [cell.strip() for cell in cells]) for line, cells in records]
    rows = [(line, cells) for line, cells in stripped if any(cells) and not is_rule(cells)]
    if separator == SPACES:
        _uncomment_header(rows)
    chosen = request.options.header_row
    warnings: list[str] = []
    if not rows and not (request.headerless and stripped):
        raise TableError(EMPTY)

    if chosen:
        start = next((index for index, (line, _) in enumerate(rows) if line >= chosen), None)
        if start is None or rows[start][0] != chosen:
            raise TableError(f"Row {chosen:,} is empty or lies past the end, so it cannot be the header.")
        headed = True
    elif request.wanted and chosen is None and (named := _naming(rows, request)) is not None:
        start, headed = named, True
    elif request.headerless:
        rows, start, headed = stripped, 0, False
    else:
        start = _first_table_row(rows)
        headed = chosen is None and (
            bool(request.wanted) or has_header(rows[start][1], [cells for _, cells in rows[start + 1 :]])
        )
        if chosen is None and not headed:
            warnings.append("The first row looks like data, so the columns are named column_1, column_2 and so on.")
        elif headed and not request.wanted and resembles_data(rows[start][1], [row for _, row in rows[start + 1 :]]):
            warnings.append(
                f"Row {rows[start][0]:,} was taken as the header, although it looks like the rows below. "
                "If it is data, set the header row to 0."
            )
    if start:
        title = quote(next(filter(None, rows[0][1]), ""))
        warnings.insert(0, f"Skipped {count(start, 'line')} above the table, beginning with {title}.")

    line, first = rows[start]
    below = [cells for _, cells in rows[start + 1 :]]
    if headed and _lacks_first_name(first, below, separator):
        first = ["", *first]
        warnings.append("The header has one name fewer than the rows have cells, so the first column has no name.")
    width = written = len(first)
    # Some programs end every row but the header with a separator, or the header alone.
    if headed and below:
        longer = [first] if len(below[0]) < width else below
        if not any(any(cells[min(width, len(below[0])) :]) for cells in longer):
            written = len(below[0])
    request.limits.check_columns(max(width, written))
    last_is_filled = all(len(cells) < width or cells[width - 1] for cells in below)
    return Frame(line, first if headed else None, width, written, last_is_filled, warnings)


def _uncomment_header(rows: list[Record]) -> None:
    """NumPy and gnuplot write the names in a comment above the numbers: # x y z."""
    first = next((index for index, (_, cells) in enumerate(rows) if cells[0] != "#"), 0)
    if first and len(rows[first - 1][1]) == len(rows[first][1]) + 1 and all(map(is_quantity, rows[first][1])):
        del rows[first - 1][1][0]


def _naming(rows: list[Record], request: Request) -> int | None:
    found = [names_found(cells, request.wanted or ()) for _, cells in rows[:_MAX_TITLE_ROWS]]
    return found.index(max(found)) if any(found) else None


def _lacks_first_name(header: list[str], below: list[list[str]], separator: str | None) -> bool:
    """R and pandas write each row's label, but no name above the labels."""
    if len(below) < 2 or any(len(cells) != len(header) + 1 for cells in below) or not any(c[-1] for c in below):
        return False
    labels = [cells[0] for cells in below]
    # After a comma, the extra cell is more likely the decimals of a number that needed quotes.
    return separator != "," and len(set(labels)) == len(labels)


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _first_table_row(rows: list[Record]) -> int:
    """Pass over titles, comments and details of an export, but never over a row that could be the header or data."""
    cells = [row for _, row in rows]
    widths = Counter(map(len, cells[-max(len(cells) * 2 // 3, 1) :]))
    width = max(widths, key=lambda width: (widths[width] * min(width, 3), width))
    table = [row for row in cells if len(row) == width]
    used = sum(any(column) for column in zip(*table, strict=True))
    gaps = [index for index in range(1, len(rows)) if rows[index][0] > rows[index - 1][0] + 1]

    def is_plain_header(index: int) -> bool:
        row = cells[index]
        return sum(map(is_quantity, row)) * 2 < _filled(row) and has_header(row, cells[index + 1 :], default=False)

    def holds_data(above: list[list[str]]) -> bool:
        """Whether the rows above an empty line are a header and its first rows, and not pairs such as `Date:,2024`."""
        full = [row for row in above if len(row) == width and _filled(row) * 3 > used * 2]
        return (
            bool(full) if used > 2 else has_header(above[0], cells[1:], default=False) and not above[0][0].endswith(":")
        )

    def is_title(row: list[str]) -> bool:
        commented = row[0].startswith("#") and len(row) != width
        return commented or (_filled(row) == 1 and (used > 2 or len(row) == 1 < width))

    limit = min(_MAX_TITLE_ROWS, len(cells) - 1)
    plain = next((index for index in range(limit) if not is_title(cells[index])), max(limit, 0))
    # Fuller rows are passed over only for a header beyond doubt, or if an empty line sets them apart.
    for index in range(1, limit):
        row, above = cells[index], cells[:index]
        if abs(len(row) - width) > 1 or _filled(row) * 2 <= used:
            continue
        apart = index in gaps and len(gaps) * 3 < len(rows) + 3
        sparse = all(_filled(other) * 3 <= used * 2 or len(other) != len(row) for other in above)
        if not any(map(is_quantity, row)) and apart and all(_filled(other) * 2 <= used for other in above):
            return index
        if (sparse or (apart and not holds_data(above))) and is_plain_header(index):
            return index
        if not sparse and not any(gap > index for gap in gaps[:3]):
            break
    if plain and _filled(cells[plain]) * 2 > used:
        # A first row of data may have one value. Below a title comes a header, or the title has no separators.
        looks_like_data = any(is_quantity(next(filter(None, row))) for row in cells[:plain] if len(row) == width)
        return 0 if looks_like_data and not is_plain_header(plain) else plain
    return 0
