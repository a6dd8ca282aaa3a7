"""Results go to standard output; progress and errors go to standard error."""

import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import Any, NoReturn

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table

# Names and cells come from other people, and must not be able to steer the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# A longer word goes on in the next line.
_WIDEST_WORD = 60


def plain(text: str) -> str:
    return _CONTROL.sub("\ufffd", text)


def progress(text: str, end: str = "\n") -> None:
    print(plain(text), end=end, file=sys.stderr, flush=True)


def fail(message: str) -> NoReturn:
    progress(f"Error: {message}")
    sys.exit(1)


def show(result: Mapping[str, Any], *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(result))
        return
    facts = {name: value for name, value in result.items() if value not in (None, "", {})}
    facts |= {name: f"{value:.6g}" for name, value in facts.pop("metrics", {}).items()}
    width = max(map(len, facts))
    for name, value in facts.items():
        print(plain(f"{name:<{width}}  {value}").replace("\n", "\n" + " " * (width + 2)))


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Cells wrap between words, and are never cut: a table that cannot fit is wider than the terminal."""
    cells = [[plain(str(cell)) for cell in row] for row in rows]
    least = [_longest_word(column) for column in zip_longest(headings, *cells, fillvalue="")]
    table = Table(box=None, pad_edge=False)
    for heading, width in zip(headings, least, strict=True):
        table.add_column(heading, min_width=width, overflow="fold")
    for row in cells:
        table.add_row(*row)
    console = Console(markup=False, emoji=False, highlight=False)
    console.width = max(console.width, sum(width + 2 for width in least))
    console.print(table, crop=False)


def _longest_word(texts: Iterable[str]) -> int:
    return min(_WIDEST_WORD, max((cell_len(word) for text in texts for word in text.split()), default=1))
