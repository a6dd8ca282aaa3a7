"""Shapes that the apps' schemas are built from."""

import unicodedata
from typing import Annotated, Any, Generic, TypeVar

from django.db.models import QuerySet
from ninja import Schema
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

T = TypeVar("T")

MAX_OFFSET = 2**31 - 1


def _one_line(text: str) -> str:
    if any(unicodedata.category(character) == "Cc" for character in text):
        raise ValueError("a name cannot hold line breaks or other control characters")
    return text


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100), AfterValidator(_one_line)]


class Input(BaseModel):
    """A request body. A misspelt field is refused, not ignored."""

    model_config = ConfigDict(extra="forbid")


class Page(Schema, Generic[T]):
    items: list[T]
    count: int


class Listing(BaseModel):
    """The query string of a list."""

    search: str = Field("", max_length=200, description="Part of a name, in any case.")
    name: str | None = Field(None, max_length=200, description="An exact name.")
    id: str | None = Field(None, max_length=200, description="An exact id.")
    limit: int = Field(50, ge=1, le=200)
    offset: int = Field(0, ge=0, le=MAX_OFFSET)

    def page(self, rows: QuerySet[Any], name_field: str = "name") -> dict[str, Any]:
        if self.search:
            rows = rows.filter(**{f"{name_field}__icontains": self.search})
        if self.name is not None:
            rows = rows.filter(**{name_field: self.name})
        if self.id is not None:
            rows = rows.filter(pk=self.id)
        return {"items": list(rows[self.offset : self.offset + self.limit]), "count": rows.count()}
