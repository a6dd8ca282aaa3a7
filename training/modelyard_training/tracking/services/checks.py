"""What the store accepts as a name, a text or a path. The limits are no lower than MLflow's."""

import re

from modelyard.core.errors import Invalid

LONGEST_NAME = 250
LONGEST_TEXT = 20_000
_LONGEST_PATH = 1000

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


def quoted(text: str) -> str:
    """For a message, which must stay short and printable whatever it quotes."""
    return '"' + _CONTROL.sub("?", text[:80]) + ('…"' if len(text) > 80 else '"')


def name(given: str, what: str, longest: int = LONGEST_NAME) -> str:
    if not given.strip():
        raise Invalid(f"The name of {what} cannot be empty.")
    if len(given) > longest:
        raise Invalid(f"The name of {what} can have {longest} characters, and {quoted(given)} has {len(given):,}.")
    if _CONTROL.search(given):
        raise Invalid(f"The name of {what} cannot hold line breaks or other control characters: {quoted(given)}.")
    return given


def as_name(text: str, fallback: str) -> str:
    """For a name that comes from elsewhere, and must not be refused."""
    return _CONTROL.sub(" ", text).strip()[:LONGEST_NAME] or fallback


def text(given: str, what: str, longest: int = LONGEST_TEXT) -> str:
    if len(given) > longest:
        raise Invalid(f"The value of {what} has {len(given):,} characters, over the limit of {longest:,}.")
    if _UNSTORABLE.search(given):
        raise Invalid(f"The value of {what} holds a NUL character, or half of a surrogate pair.")
    return given


def pairs(given: dict[str, str], what: str) -> dict[str, str]:
    return {name(key, f"a {what}"): text(value, f"the {what} {quoted(key)}") for key, value in given.items()}


def path(given: str) -> str:
    """It must be safe to join to a folder on the machine of whoever downloads it."""
    parts = re.split(r"[/\\]", given)
    if _CONTROL.search(given) or {"", ".", ".."} & set(given.split("/")) or ".." in parts or not parts[0]:
        raise Invalid(f'{quoted(given)} is no path of an artifact. Give a relative one, such as "plots/loss.png".')
    if len(given.encode()) > _LONGEST_PATH:
        raise Invalid(f"The path {quoted(given)} is longer than {_LONGEST_PATH:,} bytes.")
    return given
