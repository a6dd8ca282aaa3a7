"""Names that users give to columns."""

from collections.abc import Container
from itertools import count
from typing import Annotated

from pydantic import AfterValidator, Field


def _shows(name: str) -> str:
    if name != name.strip() or not name.isprintable():
        raise ValueError("should have no space at either end, and no tab or line break")
    return name


NewName = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_shows)]


def free_name(name: str, taken: Container[str]) -> str:
    """`name` itself, or else `name_2`, `name_3`…"""
    return name if name not in taken else next(new for n in count(2) if (new := f"{name}_{n}") not in taken)
