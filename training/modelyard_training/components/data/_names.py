"""Names that users give to columns."""

from typing import Annotated

from pydantic import AfterValidator, Field


def _shows(name: str) -> str:
    if name != name.strip() or not name.isprintable():
        raise ValueError("should have no space at either end, and no tab or line break")
    return name


NewName = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_shows)]
