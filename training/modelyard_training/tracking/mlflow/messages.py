"""What messages are built from. They are protobuf's JSON, where a number may be text and an enum a number."""

from collections.abc import Iterable
from itertools import islice
from typing import Annotated, Any, TypeVar

from django.db.models import QuerySet
from pydantic import AliasChoices, BaseModel, BeforeValidator, Field
from typing_extensions import TypedDict

from modelyard.core.schemas import MAX_OFFSET

T = TypeVar("T")

Whole = Annotated[int, Field(ge=-(2**63), lt=2**63)]
DatasetName = Annotated[str, Field(max_length=500)]
Digest = Annotated[str, Field(max_length=64)]
ExperimentIds = Annotated[list[str], Field(max_length=10_000)]


def one_of(*names: str) -> BeforeValidator:
    """An enum whose numbers start at 1."""

    def name_of(given: object) -> object:
        if isinstance(given, int | str) and str(given) in map(str, range(1, len(names) + 1)):
            return names[int(given) - 1]
        if given not in names:
            raise ValueError(f"it must be one of {', '.join(names)}")
        return given

    return BeforeValidator(name_of)


View = Annotated[str, one_of("ACTIVE_ONLY", "DELETED_ONLY", "ALL")]


class Message(BaseModel):
    """Unknown fields are ignored, since later clients add some."""


class Pair(TypedDict):
    key: str
    value: str


class AboutRun(Message):
    run_id: str = Field(validation_alias=AliasChoices("run_id", "run_uuid"))


class Paged(Message):
    max_results: int = Field(1000, ge=1, le=50_000)
    page_token: str = Field("", pattern=r"^[0-9]{0,9}$")

    @property
    def span(self) -> slice:
        start = min(int(self.page_token or 0), MAX_OFFSET)
        return slice(start, start + self.max_results)

    def page(self, rows: Iterable[T]) -> tuple[list[T], dict[str, Any]]:
        """Its rows, and what the answer says about the next."""
        start, stop = self.span.start, self.span.stop
        found = list(rows[start : stop + 1] if isinstance(rows, QuerySet) else islice(rows, start, stop + 1))
        return found[: self.max_results], self.following(start + len(found))

    def following(self, count: int) -> dict[str, Any]:
        return {"next_page_token": str(self.span.stop)} if count > self.span.stop else {}


def in_view(view: str) -> dict[str, bool]:
    """The filter that gives it."""
    return {} if view == "ALL" else {"deleted_at__isnull": view == "ACTIVE_ONLY"}


def as_dict(pairs: Iterable[Pair]) -> dict[str, str]:
    return {pair["key"]: pair["value"] for pair in pairs}
