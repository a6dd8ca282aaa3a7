"""What a terminal would make of a line that a program printed."""

import re

# Control sequences, such as colours, even where a live log ends in the middle of one; commands, such as links and
# titles; and the short escapes. Rust's `regex` reads it too.
ESCAPE = r"\x1b(?:\[[0-?]*[ -/]*(?:[@-~]|$)|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])"

_ESCAPE = re.compile(ESCAPE)
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]")
_BACKSPACES = re.compile("(\b+)")


def plain(text: str) -> str:
    """Without escape sequences and control characters, except tabs."""
    return _CONTROL.sub("", _ESCAPE.sub("", text))


def colours_only(text: str) -> str:
    """Like `plain`, but what sets a colour or a style stays."""
    kept, at = [], 0
    for escape in _ESCAPE.finditer(text):
        is_style = escape[0].startswith("\x1b[") and escape[0].endswith("m")
        kept += [_CONTROL.sub("", text[at : escape.start()]), escape[0] if is_style else ""]
        at = escape.end()
    return "".join([*kept, _CONTROL.sub("", text[at:])])


def last_drawn(line: str) -> str:
    """A progress bar draws its line again and again, after a carriage return or backspaces. This is the last of it."""
    drawn = next((each for each in reversed(line.split("\r")) if plain(each).strip()), line.rpartition("\r")[2])
    if "\b" not in drawn:
        return drawn
    typed: list[str] = []
    for part in _BACKSPACES.split(_ESCAPE.sub("", drawn).rstrip("\b")):
        if part.startswith("\b"):
            del typed[-len(part) :]
        else:
            typed += part
    return "".join(typed)
