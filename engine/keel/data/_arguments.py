"""Checks of arguments, made when a pipeline is described and not when it first runs."""

import operator
from typing import Any

LARGEST = 2**63 - 1


def whole(what: str, value: Any, least: int = 0) -> int:
    """`value` as an int from `least` to `LARGEST`."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{what} must be a whole number, but is {value!r}. Pass an int, such as {max(least, 1)}.")
    number = operator.index(value)
    if not least <= number <= LARGEST:
        bound = f"at least {least}" if number < least else "less than 2**63"
        raise ValueError(f"{what} must be {bound}, but is {number}.")
    return number


def function(what: str, value: Any, example: str) -> None:
    if not callable(value):
        raise TypeError(f"{what} needs a function, such as `{example}`, but got a {type(value).__name__}.")
