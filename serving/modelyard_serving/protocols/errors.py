"""What a caller can get wrong, and the words for it."""

from collections.abc import Sequence

from modelyard.tables.wording import quote


class BadInput(ValueError):
    """The message is for the caller."""


class TooLarge(BadInput):
    pass


def shown(value: object) -> str:
    """A value out of a request, short whatever its size."""
    if isinstance(value, str):
        return quote(value)
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**30):
        return repr(value)
    return {int: "a huge number", list: "a list", bytes: "binary data"}.get(type(value), "an object")


def shown_shape(shape: Sequence[int]) -> str:
    return f"[{', '.join(map(shown, shape[:16]))}{', …' * (len(shape) > 16)}]"
