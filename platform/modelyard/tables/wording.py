"""Putting users' names and values into messages."""

import difflib
from collections.abc import Iterable, Sequence

_SIZES = [(2**30, "GB"), (2**20, "MB"), (2**10, "KB"), (1, "bytes")]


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


def listed(items: Sequence[str], total: int) -> str:
    """Gives "a, b and c", or "a, b and 7 more" where the items are the first of a larger total."""
    parts = [*items, f"{total - len(items):,} more"] if total > len(items) else list(items)
    return f"{', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else "".join(parts)


def size(number: int) -> str:
    unit, name = next((unit, name) for unit, name in _SIZES if number >= unit or unit == 1)
    return f"{round(number / unit, 1):,g} {name}"
