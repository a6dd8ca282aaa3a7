"""Putting users' names and values into messages."""

import difflib
from collections.abc import Iterable, Sequence


def quote(text: str, limit: int = 60) -> str:
    """The text in quotes, shortened, on one line, and safe to store or print."""
    shown = "".join(char if char.isprintable() else " " if char.isspace() else "\ufffd" for char in text[:limit])
    return f'"{shown}…"' if len(text) > limit else f'"{shown}"'


def quote_all(texts: Sequence[str], limit: int = 8) -> str:
    shown = ", ".join(quote(text) for text in texts[:limit])
    return f"{shown} and {len(texts) - limit:,} more" if len(texts) > limit else shown


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest known names, with a space before it, or nothing."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    close = difflib.get_close_matches(name[:200].casefold(), by_folded, n=3)
    return f" Did you mean {' or '.join(quote(by_folded[match]) for match in close)}?" if close else ""
