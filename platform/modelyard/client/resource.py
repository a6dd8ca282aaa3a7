"""What each part of the SDK, such as `client.jobs`, is built from."""

from datetime import datetime
from functools import cached_property

from pydantic import BaseModel, ConfigDict

from modelyard.client.api import Api


class Result(BaseModel):
    """An answer of the API. Fields that a newer site adds are ignored."""

    model_config = ConfigDict(frozen=True, defer_build=True, protected_namespaces=())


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
