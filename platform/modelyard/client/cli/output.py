"""Results go to standard output; progress and errors go to standard error."""

import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NoReturn

from rich.console import Console
from rich.table import Table

# Names and cells come from other people, and must not be able to steer the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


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
        print(plain(f"{name:<{width}}  {value}"))


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*headings, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(plain(str(cell)) for cell in row))
    Console(markup=False, emoji=False, highlight=False).print(table)
