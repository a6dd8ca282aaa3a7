"""The SDK's entry point."""

import os
from functools import cached_property
from typing import Self

from modelyard.client import login
from modelyard.client.api import Api
from modelyard.client.batches import Batches
from modelyard.client.connections import Connections
from modelyard.client.datasets import Datasets
from modelyard.client.endpoints import Endpoints
from modelyard.client.environments import Environments
from modelyard.client.experiments import Experiments
from modelyard.client.git import Git
from modelyard.client.jobs import Jobs
from modelyard.client.logs import Logs
from modelyard.client.models import Models
from modelyard.client.monitoring import Monitoring
from modelyard.client.notebooks import Notebooks
from modelyard.client.pipelines import Pipelines
from modelyard.client.resource import Project, Scope
from modelyard.client.runs import Runs
from modelyard.client.schedules import Schedules
from modelyard.client.secrets import Secrets
from modelyard.client.sweeps import Sweeps
from modelyard.client.volumes import Folder, SharedFolder


class Client:
    """One project of a site.

    What is left out comes from MODELYARD_URL, MODELYARD_TOKEN and MODELYARD_PROJECT, which a workload has, and then
    from what `modelyard login` saved. `project` is a name or an id; by default it is the user's personal project.
    """

    def __init__(self, url: str | None = None, token: str | None = None, project: str | None = None) -> None:
        current = login.current(url, token)
        self.api = Api(current.url, current.token)
        self._scope = Scope(self.api, project or os.environ.get("MODELYARD_PROJECT"))

    @property
    def project(self) -> Project:
        return self._scope.project

    @cached_property
    def connections(self) -> Connections:
        return Connections(self._scope)

    @cached_property
    def datasets(self) -> Datasets:
        return Datasets(self._scope)

    @cached_property
    def environments(self) -> Environments:
        return Environments(self._scope)

    @cached_property
    def jobs(self) -> Jobs:
        return Jobs(self._scope)

    @cached_property
    def notebooks(self) -> Notebooks:
        return Notebooks(self._scope)

    @cached_property
    def git(self) -> Git:
        return Git(self._scope)

    @cached_property
    def logs(self) -> Logs:
        return Logs(self._scope)

    @cached_property
    def secrets(self) -> Secrets:
        return Secrets(self._scope)

    @cached_property
    def pipelines(self) -> Pipelines:
        return Pipelines(self._scope)

    @cached_property
    def runs(self) -> Runs:
        return Runs(self._scope)

    @cached_property
    def schedules(self) -> Schedules:
        return Schedules(self._scope)

    @cached_property
    def experiments(self) -> Experiments:
        return Experiments(self._scope)

    @cached_property
    def sweeps(self) -> Sweeps:
        return Sweeps(self._scope)

    @cached_property
    def models(self) -> Models:
        return Models(self._scope)

    @cached_property
    def endpoints(self) -> Endpoints:
        return Endpoints(self._scope)

    @cached_property
    def batches(self) -> Batches:
        return Batches(self._scope)

    @cached_property
    def monitoring(self) -> Monitoring:
        return Monitoring(self._scope)

    @cached_property
    def shared(self) -> SharedFolder:
        return SharedFolder(self.api, f"/projects/{self.project.id}/shared", "shared")

    def home(self, notebook: str) -> Folder:
        """The files of one of your notebooks, by its name or id, whether it is running or not."""
        found = self.notebooks.get(notebook)
        return Folder(self.api, f"/notebooks/{found.id}", f"notebook-{found.id}")

    def close(self) -> None:
        self.api.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Client({self.api.url!r})"
