import json
from collections.abc import Collection

from django.db import transaction

from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.core import encryption
from modelyard.core.errors import Conflict, Invalid
from modelyard.projects import services as projects
from modelyard.projects.models import Project
from modelyard.secrets.models import Secret


@transaction.atomic
def put(project: Project, by: User, *, name: str, value: str, description: str | None = None) -> Secret:
    """Adds a secret, or replaces the value of the one that has this name."""
    projects.lock(project)
    secret = Secret.objects.filter(project=project, name=name).first() or Secret(project=project, name=name)
    action = "secret.create" if secret._state.adding else "secret.replace"
    secret.sealed, secret.updated_by = encryption.encrypt(value, _purpose(secret)), by
    if description is not None:
        secret.description = description
    secret.save()
    audit.record(by, action, secret, team_id=project.team_id)
    return secret


@transaction.atomic
def delete(secret: Secret, by: User) -> None:
    audit.record(by, "secret.delete", secret, team_id=secret.project.team_id)
    secret.delete()


def require(project_id: str, names: Collection[str]) -> list[Secret]:
    found = list(Secret.objects.filter(project=project_id, name__in=names)) if names else []
    if missing := sorted(set(names) - {secret.name for secret in found}):
        raise Invalid(
            f'This project has no secret "{missing[0]}". '
            f"Add it on its Secrets page, or with `modelyard secret set {missing[0]}`."
        )
    return found


def reveal(project_id: str, names: Collection[str]) -> dict[str, str]:
    """The values by name, for a node that is about to start a workload."""
    values = {}
    for secret in require(project_id, names):
        try:
            values[secret.name] = encryption.decrypt(secret.sealed, _purpose(secret))
        except Conflict as error:
            raise Conflict(f'The secret "{secret.name}" cannot be opened. {error}') from error
    return values


def _purpose(secret: Secret) -> str:
    return json.dumps(["secret", secret.project_id, secret.pk])
