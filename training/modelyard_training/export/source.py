"""Pieces of Python source. Whatever a user wrote goes through `literal`, `comment` or `Variables`, and stays inert."""

import builtins
import keyword
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

WIDTH = 100
_INDENT = "    "
_LONGEST_VARIABLE = 24


@dataclass(frozen=True)
class Code:
    """Source that this package wrote, such as a variable's name."""

    text: str


def call(start: str, arguments: Sequence[Any], named: Mapping[str, Any], indent: str = "") -> str:
    """`start(…)`: on one line if it fits, and otherwise with a line for each argument."""
    plain = {name: value for name, value in named.items() if _is_identifier(name)}
    items = [("", value) for value in arguments] + [(f"{name}=", value) for name, value in plain.items()]
    if odd := {name: value for name, value in named.items() if name not in plain}:
        items.append(("**", odd))
    return indent + _bracketed(f"{start}(", items, ")", indent, 0)


def literal(value: Any, indent: str = "", used: int = 0) -> str:
    """`value` is JSON. `used` is how much of the line precedes it, after the indent."""
    if isinstance(value, Code):
        return value.text
    if isinstance(value, str):
        return _text(value)
    if isinstance(value, dict):
        return _bracketed("{", [(f"{_one_line(key)}: ", item) for key, item in value.items()], "}", indent, used)
    if isinstance(value, list):
        return _bracketed("[", [("", item) for item in value], "]", indent, used)
    return repr(value)


def comment(text: str) -> str:
    lines = ("".join(each if each.isprintable() else " " for each in line) for line in text.splitlines())
    return "\n".join(f"# {part}" for line in lines for part in textwrap.wrap(line, WIDTH - 2))


class Variables:
    """Hands out names that are legal, short, and new."""

    def __init__(self, reserved: Iterable[str]) -> None:
        self._taken = {*reserved, *dir(builtins)}

    def fresh(self, *wishes: str) -> str:
        """The first wish that is free, or else the last with a number."""
        names = [re.sub(r"[^a-z0-9]+", "_", wish.lower())[:_LONGEST_VARIABLE].strip("_") for wish in wishes]
        names = [name for name in names if name.isidentifier()] or ["step"]
        numbered = (f"{names[-1]}_{number}" for number in count(2))
        name = next(name for each in (names, numbered) for name in each if self._is_free(name))
        self._taken.add(name)
        return name

    def _is_free(self, name: str) -> bool:
        return name not in self._taken and _is_identifier(name)


def _bracketed(opening: str, items: Sequence[tuple[str, Any]], closing: str, indent: str, used: int) -> str:
    flat = opening + ", ".join(prefix + literal(value, "", -(2**31)) for prefix, value in items) + closing
    if not items or ("\n" not in flat and len(indent) + used + len(flat) < WIDTH):
        return flat
    inner = indent + _INDENT
    parts = [f"{prefix}{literal(value, inner, len(prefix))}," for prefix, value in items]
    lines = _filled(parts, WIDTH - len(inner)) if opening == "[" and not _nests(items) else parts
    return opening + "".join(f"\n{inner}{line}" for line in lines) + f"\n{indent}{closing}"


def _nests(items: Sequence[tuple[str, Any]]) -> bool:
    return any(isinstance(value, dict | list) for _, value in items)


def _filled(parts: Sequence[str], width: int) -> list[str]:
    """Fifty column names make a few lines, and not fifty."""
    lines = [parts[0]]
    for part in parts[1:]:
        if len(lines[-1]) + 1 + len(part) <= width:
            lines[-1] += f" {part}"
        else:
            lines.append(part)
    return lines


def _text(text: str) -> str:
    """SQL and scripts keep their lines, where nothing in them could end the string or be read as an escape."""
    lines = text.split("\n")
    if len(lines) > 1 and all(map(str.isprintable, lines)) and not re.search(r'\\|"""|"\Z| $', text, re.MULTILINE):
        return f'"""\\\n{text}"""'
    return _one_line(text)


def _one_line(text: str) -> str:
    written = repr(text)
    return written if '"' in text else f'"{written[1:-1]}"'


def _is_identifier(name: str) -> bool:
    return name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
