"""Keeps secrets out of text that arrives in pieces. Free of Django."""

import base64
import json
from collections.abc import Iterable, Iterator
from urllib.parse import quote, quote_plus

MASK = "***"

# What is only derived from a secret, and is shorter than this, would hide innocent text.
_SHORTEST_FORM = 8
_AT_ONCE = 256 * 1024


class Masker:
    """One stream's. An end that may be a secret's beginning is held back until more is known."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self._forms = {form for secret in secrets if secret.strip() for form in _forms(secret)}
        self._held = ""
        self._hidden = 0  # So much of what is held belongs to a secret whose mask has been given out.

    def feed(self, text: str) -> str:
        released = []
        for start in range(0, len(text), _AT_ONCE):
            known = self._held + text[start : start + _AT_ONCE]
            cut = min((_open_from(known, form) for form in self._forms), default=len(known))
            released.append(self._release(known, cut, self._places(known)))
        return "".join(released)

    def finish(self, text: str = "") -> str:
        """A process can be killed halfway through writing a secret, so a long beginning is masked too."""
        released = self.feed(text)
        text = self._held
        places = [(0, len(text))] if len(text) >= 2 * _SHORTEST_FORM else self._places(text)
        return released + self._release(text, len(text), places)

    def _places(self, text: str) -> list[tuple[int, int]]:
        places = []
        for form in self._forms:
            at = -1
            while (at := text.find(form, at + 1)) >= 0:
                places.append((at, at + len(form)))
        return sorted(places)

    def _release(self, text: str, cut: int, places: list[tuple[int, int]]) -> str:
        """Secrets that overlap get one mask, so that no part of either shows."""
        parts, at = [], self._hidden
        for start, end in places:
            if start >= cut:
                break
            if start >= at:
                parts += [text[at:start], MASK]
            at = max(at, end)
        self._held, self._hidden = text[cut:], max(0, at - cut)
        return "".join([*parts, text[at:cut]])


def masked(text: str, secrets: Iterable[str]) -> str:
    return Masker(secrets).finish(text)


def _open_from(text: str, form: str) -> int:
    """Where the longest end of the text starts that the form begins with, without being all of it."""
    at = max(0, len(text) - len(form) + 1)
    while (at := text.find(form[0], at)) >= 0:
        if form.startswith(text[at:]):
            return at
        at += 1
    return len(text)


def _forms(secret: str) -> set[str]:
    """The ways in which programs print a secret by accident: in a dump, an address, a header, or line by line."""
    data = secret.encode(errors="replace")
    derived = {json.dumps(secret)[1:-1], json.dumps(secret, ensure_ascii=False)[1:-1], repr(secret)[1:-1]}
    derived |= {repr(data)[2:-1], quote(data), quote(data, safe=""), quote_plus(data), *_in_base64(data)}
    derived |= {line.strip() for line in secret.splitlines()}
    return {secret.strip()} | {form for form in derived if len(form) >= _SHORTEST_FORM}


def _in_base64(data: bytes) -> Iterator[str]:
    """By itself, and the characters that it alone decides at each of the three places that it can have in a text."""
    yield base64.b64encode(data).decode()
    for shift in range(3):
        encoded = base64.b64encode(bytes(shift) + data).decode()
        yield encoded[-(-8 * shift // 6) : 8 * (shift + len(data)) // 6]
