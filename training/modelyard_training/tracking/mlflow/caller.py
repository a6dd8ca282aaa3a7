"""Who is asking, and what they may reach. Every call finds its rows here, and so through `projects.access`."""

from collections.abc import Sequence
from functools import cached_property
from typing import cast

from django.db.models import Model, Q, QuerySet
from django.http import HttpRequest

from modelyard.accounts.auth import TokenAuth, UserRequest
from modelyard.audit import services as audit
from modelyard.audit.trail import Target
from modelyard.cluster.auth import WorkloadAuth
from modelyard.core.errors import Conflict, Invalid, NotFound, Unauthenticated
from modelyard.projects import access
from modelyard.projects import services as projects
from modelyard.projects.models import Project
from modelyard.teams.models import Role
from modelyard_training.tracking import callers
from modelyard_training.tracking.models import Experiment, LoggedModel, TrackedRun
from modelyard_training.tracking.services import checks, experiments, runs
from modelyard_training.tracking.vocabulary import MODEL_PREFIX

# What clients send when their script has named no experiment.
DEFAULT_ID = "0"

# No browser's session counts, so no page of another site can call in its user's name. Every call is about contents.
_TOKENS = (WorkloadAuth(lambda request: True), TokenAuth())


class Caller:
    def __init__(self, request: HttpRequest, project: str | None) -> None:
        """`project` is the id or the name in the tracking address."""
        user = next(filter(None, (token(request) for token in _TOKENS)), None)
        if user is None:
            raise Unauthenticated("Set MLFLOW_TRACKING_TOKEN to an API token, from your account's page in Modelyard.")
        self.request = cast(UserRequest, request)
        self.request.auth = self.user = user
        self.workload = callers.workload_of(request)
        self._named = project

    def project(self, role: Role | None = None) -> Project:
        """The one in which experiments are listed, named and made. Ids reach any that the caller can see."""
        return access.find_project(self.request, self._project_id, role=role)

    @cached_property
    def _project_id(self) -> str:
        if self._named is None:
            return self.workload.project_id if self.workload else projects.personal_project(self.user).pk
        ids = list(access.visible(self.request).filter(name=self._named).values_list("pk", flat=True))
        if len(ids) > 1:
            raise Invalid(f"Several projects are called {checks.quoted(self._named)}. Use an id: {', '.join(ids)}.")
        return ids[0] if ids else self._named

    def experiment(self, experiment_id: str, role: Role | None = None) -> Experiment:
        if experiment_id != DEFAULT_ID:
            return access.find(self.request, Experiment.objects.all(), experiment_id, role=role)
        project = self.project(role)
        if found := Experiment.objects.filter(self._default(), deleted_at=None).first():
            return found
        if not access.standing_in(project).role.covers(Role.MEMBER):
            raise NotFound(f"{checks.quoted(project.name)} has no default experiment yet.")
        return runs.default_experiment(project.pk, self.workload)

    def experiments(self, ids: Sequence[str]) -> QuerySet[Experiment]:
        """For a search. Those that the caller cannot see are left out."""
        wanted = Q(pk__in=ids) | self._default() if DEFAULT_ID in ids else Q(pk__in=ids)
        return Experiment.objects.filter(wanted, project__in=access.visible(self.request))

    def _default(self) -> Q:
        project = self.project(Role.VIEWER)
        if self.workload and not runs.has_own_run(self.workload):
            return Q(project=project, name=checks.as_name(self.workload.name, self.workload.kind))
        if self.workload:
            return Q(pk__in=self.workload.tracked_runs.filter(own=True).values("experiment"))
        return Q(project=project, name=experiments.DEFAULT)

    def run(self, run_id: str) -> TrackedRun:
        return access.find(self.request, TrackedRun.objects.all(), run_id)

    def live_run(self, run_id: str) -> TrackedRun:
        return callers.run_to_log_to(self.request, run_id)

    def live_experiment(self, experiment_id: str) -> Experiment:
        experiment = self.experiment(experiment_id)
        if experiment.deleted_at:
            raise Conflict(f"The experiment {checks.quoted(experiment.name)} has been deleted. Restore it first.")
        return experiment

    def model(self, model_id: str, beside: TrackedRun | None = None) -> LoggedModel:
        """With `beside`, only one in that run's project, whose readers will see it."""
        models = LoggedModel.objects.select_related("run")
        models = models.filter(run__project=beside.project_id) if beside else models
        return access.find(self.request, models, model_id.removeprefix(MODEL_PREFIX), project="run__project")

    def record(self, action: str, row: Model) -> None:
        audit.record_repeatable(self.user, action, Target.of(row))
