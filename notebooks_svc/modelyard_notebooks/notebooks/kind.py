"""A notebook's stay as a workload: what its process is given, and what the scheduler does about it."""

import contextlib
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from modelyard.cluster.kinds import Kind
from modelyard.cluster.models import Workload
from modelyard.cluster.preparation import Equipment, Preparer
from modelyard.core import hooks
from modelyard.environments.building import equipped
from modelyard.environments.offering import packages_offered
from modelyard.secrets import services as project_secrets
from modelyard.volumes import services as volumes
from modelyard.volumes.models import Volume
from modelyard.volumes.mounting import mounted
from modelyard_notebooks.inside import contract
from modelyard_notebooks.notebooks import watcher
from modelyard_notebooks.notebooks.models import Notebook, Stay
from modelyard_notebooks.notebooks.services import git, observing, tending
from modelyard_notebooks.notebooks.tokens import jupyter_token

_JUDGE_EVERY = timedelta(seconds=1)
_REVIEW_EVERY = timedelta(seconds=10)


class NotebookStay(Kind):
    """The agent makes one for each attempt, and each scheduler keeps one."""

    module = contract.MODULE
    serves = users_code = personal = True

    _plan: contract.Plan
    _judged_at: datetime | None = None
    _reviewed_at: datetime | None = None

    @contextlib.contextmanager
    def equip(self, workload: Workload, preparer: Preparer) -> Iterator[Equipment]:
        stays = Stay.objects.select_related("lock", "notebook__owner", "notebook__home", "notebook__project")
        stay = preparer.persist(lambda: stays.get(pk=workload.pk))
        shared = preparer.persist(lambda: volumes.shared_of(stay.notebook.project))
        with (
            mounted(preparer, home=stay.notebook.home, shared=shared) as folders,
            equipped(stay.lock, preparer) as environment,
            packages_offered(preparer) as packages,
        ):
            absent = "" if "shared" in folders.writable else preparer.persist(lambda: _why_absent(shared))
            preparer.persist(lambda: stays.filter(pk=stay.pk).update(shared_absent=absent))
            self._plan = _plan_of(stay, absent, preparer)
            token = jupyter_token(preparer.attempt.pk)
            values = preparer.persist(lambda: project_secrets.reveal(workload.project_id, stay.secrets.values()))
            secrets = (token, *values.values(), *(credential.token for credential in self._plan.credentials))
            private = {variable: values[name] for variable, name in stay.secrets.items()}
            variables = private | _variables(stay) | {contract.TOKEN_VARIABLE: token}
            with watcher.watched(preparer, secrets) as watching:
                yield environment | packages | folders | watching | Equipment(variables, secrets)

    def stage(self, workload: Workload, inputs: Path) -> None:
        self._plan.write(inputs)

    def on_running(self, workload: Workload) -> None:
        observing.note_running(workload.pk, timezone.now())

    def on_ended(self, workload: Workload) -> None:
        Notebook.objects.filter(workload=workload).update(used_at=timezone.now())
        hooks.run("notebook_stopped", workload)

    def secrets_of(self, workload: Workload) -> Collection[str]:
        return list(Stay.objects.get(pk=workload.pk).secrets.values())

    def latest_of(self, session_id: str) -> str | None:
        return Notebook.objects.filter(pk=session_id).values_list("workload", flat=True).first()

    def tend(self, now: datetime) -> None:
        """A busy queue has many passes in a second, and each should not read every notebook."""
        if _is_due(self._judged_at, _JUDGE_EVERY, now):
            self._judged_at = now
            tending.apply_policy(now)
        if _is_due(self._reviewed_at, _REVIEW_EVERY, now):
            self._reviewed_at = now
            tending.stop_those_of_outsiders()
            tending.stop_those_that_never_start(now)
            tending.stop_those_that_keep_dying(now)


def _is_due(last: datetime | None, every: timedelta, now: datetime) -> bool:
    """The clock may have been set back."""
    return last is None or abs(now - last) >= every


def _plan_of(stay: Stay, shared_absent: str, preparer: Preparer) -> contract.Plan:
    notebook = stay.notebook
    author = preparer.persist(lambda: git.author_of(notebook.owner))
    credentials, problems = preparer.persist(lambda: git.reveal(notebook.owner))
    for problem in problems:
        preparer.say(problem)
    return contract.Plan(
        name=notebook.name,
        link=_site_url(stay) and _site_url(stay) + notebook.page,
        environment=stay.environment,
        repository=notebook.repository,
        ref=notebook.ref,
        git_name=author.name,
        git_email=author.email,
        credentials=credentials,
        shared_absent=shared_absent,
        # The rest of the grace is for its kernels to end in.
        saving_seconds=settings.GRACE.total_seconds() * 2 / 3,
    )


def _variables(stay: Stay) -> dict[str, str]:
    return {
        "MODELYARD_NOTEBOOK": stay.notebook_id,
        "MODELYARD_PUBLIC_URL": _site_url(stay),
        **settings.TRACKING_VARIABLES,
    }


def _site_url(stay: Stay) -> str:
    return str(settings.PUBLIC_URL or stay.site_url)


def _why_absent(shared: Volume) -> str:
    shared.refresh_from_db()
    if shared.node_name is None:
        return "This notebook's node cannot reach the project's shared folder. The log says why."
    return (
        f'The project\'s shared folder is on the node "{shared.node_name}", and this notebook cannot reach it there. '
        "A site admin can supply a volume that all nodes have."
    )
