"""What each part of the SDK, such as `client.jobs`, is built from."""

from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from pydantic import BaseModel, ConfigDict

from modelyard.client.api import Api

if TYPE_CHECKING:
    import polars as pl


class Result(BaseModel):
    """An answer of the API. Fields that a newer site adds are ignored."""

    model_config = ConfigDict(frozen=True, defer_build=True, protected_namespaces=())

    def _repr_html_(self) -> str | None:
        from modelyard.client import cards

        return cards.card(self)


R = TypeVar("R", bound=Result)


class Listing(list[R]):
    """A list of results, which a notebook shows as a table."""

    def to_polars(self) -> "pl.DataFrame":
        """That table, with every row and column."""
        import polars as pl

        from modelyard.client.facts import facts_of

        return pl.DataFrame([facts_of(result).row for result in self], infer_schema_length=None)

    def _repr_html_(self) -> str | None:
        from modelyard.client import cards

        return cards.table(self)


class Project(Result):
    id: str
    name: str
    personal: bool
    created_at: datetime


class Scope:
    """A site and one of its projects, which is looked up when it is first needed."""

    def __init__(self, api: Api, project: str | None) -> None:
        self.api, self._name_or_id = api, project

    @cached_property
    def project(self) -> Project:
        return Project.model_validate(self.api.project(self._name_or_id))


class Resource:
    def __init__(self, scope: Scope) -> None:
        self._scope, self._api = scope, scope.api

    @property
    def _home(self) -> str:
        """The project's path in the API."""
        return f"/projects/{self._scope.project.id}"
