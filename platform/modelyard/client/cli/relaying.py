"""Passes a workload's output on to a terminal or a pipe. It comes from other people's code, and may steer neither."""

import re
from types import TracebackType
from typing import Self, TextIO

from modelyard import terminal

_UNFINISHED_ESCAPE = re.compile(r"\x1b(?:\[[0-?]{0,64}|\][^\x07\x1b\n]{0,2048}\x1b?|[ -/]?)\Z")
_LINE_ENDS = re.compile(r"(\r|\n|\x08+)")
_UNUSUAL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_LONGEST_HELD = 64 * 1024
_REDRAW, _RESET = "\r\x1b[K", "\x1b[0m"


class Relay:
    """A terminal gets colours, and progress bars that move. A pipe gets plain lines, and a bar's last drawing."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._is_terminal = stream, stream.isatty()
        self._held = ""
        self._line_is_open = self._returned = self._coloured = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: BaseException | TracebackType | None) -> None:
        if kind is not BrokenPipeError:
            self.end_line()

    def write(self, piece: str) -> None:
        text, self._held = self._held + piece, ""
        if not self._returned and not _UNUSUAL.search(text):
            self._emit(text)
            return
        if unfinished := _UNFINISHED_ESCAPE.search(text, max(0, len(text) - 4096)):
            text, self._held = text[: unfinished.start()], unfinished[0]
        self._emit(self._for_terminal(text) if self._is_terminal else self._for_pipe(text))

    def end_line(self) -> None:
        """So that what is printed next starts a line of its own, in no colour."""
        if self._line_is_open or (self._held and not self._is_terminal):
            self.write("\n")
        if self._coloured:
            print(_RESET, end="", file=self._stream, flush=True)
            self._coloured = False

    def _for_terminal(self, text: str) -> str:
        shown = []
        for part in filter(None, _LINE_ENDS.split(text)):
            # A line is wiped only once something is drawn over it, since Windows programs end each with \r\n.
            if part in ("\r", "\n"):
                self._returned = part == "\r"
                shown.append(part.replace("\r", ""))
            elif part.startswith("\b"):
                shown.append(part)
            else:
                kept = terminal.colours_only(part)
                redraws = self._returned and bool(terminal.plain(kept))
                shown.append(_REDRAW * redraws + kept)
                self._returned &= not redraws
                self._coloured |= "\x1b" in kept
        return "".join(shown)

    def _for_pipe(self, text: str) -> str:
        *lines, rest = text.split("\n")
        if "\r" in rest or "\b" in rest:
            drawings = rest[-_LONGEST_HELD:]
            self._held, rest = drawings + self._held, ""
        shown = [terminal.plain(terminal.last_drawn(line)) for line in lines]
        # What was printed of this line before it turned out to be a bar cannot be taken back.
        if self._line_is_open and lines and shown[0] and "\r" in lines[0].rstrip("\r"):
            shown.insert(0, "")
        return "\n".join([*shown, terminal.plain(rest)])

    def _emit(self, text: str) -> None:
        if text:
            print(text, end="", file=self._stream, flush=True)
            self._line_is_open = not text.endswith("\n")
