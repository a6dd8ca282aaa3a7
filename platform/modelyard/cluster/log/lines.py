"""A log's lines as a terminal would show them, each cut to a size that a page can hold."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from rich.ansi import AnsiDecoder
from rich.color import Color
from rich.style import Style

from modelyard import terminal
from modelyard.cluster.log.reader import Reader

LONGEST = 4000
"""In characters."""

_WINDOW = 128 * 1024
_END = 16 * 1024
_MOST_LOADED = 32 * 2**20
_MOST_PARTS = 100


@dataclass(frozen=True)
class Part:
    text: str
    colour: str | None = None
    background: str | None = None
    bold: bool = False
    dim: bool = False
    underline: bool = False


@dataclass(frozen=True)
class Line:
    number: int
    text: str
    clipped: bool
    parts: list[Part] = field(default_factory=list)


def read(reader: Reader, first: int, count: int) -> list[Line]:
    """From the line with this number, counting from 1. Where lines are megabytes long it gives fewer, but one."""
    found: list[Line] = []
    for number, (raw, clipped) in enumerate(_raw(reader, first - 1), first):
        found.append(_shown(number, raw.decode(errors="ignore"), clipped))
        if len(found) == count or reader.bytes_loaded > _MOST_LOADED:
            break
    return found


def _raw(reader: Reader, line: int) -> Iterator[tuple[bytes, bool]]:
    offset = reader.start_of(line)
    while offset < reader.size:
        window = reader.read(offset, offset + _WINDOW)
        *whole, rest = window.split(b"\n")
        yield from ((each, False) for each in whole)
        line, offset = line + len(whole), offset + len(window) - len(rest)
        if not whole:
            line, following = line + 1, reader.start_of(line + 1)
            yield _abridged(reader, window, offset, following)
            offset = following


def _abridged(reader: Reader, beginning: bytes, start: int, end: int) -> tuple[bytes, bool]:
    """Of a progress bar only the end matters, and of any other long line the beginning is shown."""
    if end - start <= len(beginning):
        return beginning, False
    ending = reader.read(end - _END, end).removesuffix(b"\n")
    if b"\r" in ending.rstrip(b"\r") or b"\b" in ending:
        return ending, False
    return beginning[:_END], True


def _shown(number: int, raw: str, clipped: bool) -> Line:
    drawn = terminal.last_drawn(raw)
    clipped, drawn = clipped or len(drawn) > 4 * LONGEST, drawn[: 4 * LONGEST]
    shown = terminal.plain(drawn)
    if len(shown) > LONGEST or not 0 < drawn.count("\x1b") <= _MOST_PARTS:
        return Line(number, shown[:LONGEST], clipped or len(shown) > LONGEST)
    return Line(number, shown, clipped, _parts(drawn, shown))


def _parts(drawn: str, shown: str) -> list[Part]:
    """Each line starts with no colour, so that it looks the same from wherever one has come to it."""
    styled = AnsiDecoder().decode_line(terminal.colours_only(drawn))
    if not styled.spans or styled.plain != shown:
        return []
    parts, at = [], 0
    for start, end, style in styled.spans:
        assert isinstance(style, Style)
        looks = _name(style.color), _name(style.bgcolor), bool(style.bold), bool(style.dim), bool(style.underline)
        parts += [Part(shown[at:start]), Part(shown[start:end], *looks)]
        at = end
    return [part for part in (*parts, Part(shown[at:])) if part.text]


def _name(colour: Color | None) -> str | None:
    """A terminal chooses the first sixteen for itself, and so does the page."""
    if colour is None or colour.is_default:
        return None
    if colour.number is not None and colour.number < 16:
        return ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")[colour.number % 8]
    return colour.get_truecolor().hex
