"""Each user's own name and credentials for git."""

import json

from django.db import transaction

from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.core import encryption
from modelyard.core.errors import Conflict
from modelyard_notebooks.inside import contract
from modelyard_notebooks.notebooks.models import GitAuthor, GitCredential

_MOST_CREDENTIALS = 50


def author_of(user: User) -> GitAuthor:
    """With the account's name and address where the user has chosen none."""
    chosen = GitAuthor.objects.filter(user=user).first() or GitAuthor()
    return GitAuthor(name=chosen.name or user.get_full_name() or user.username, email=chosen.email or user.email)


@transaction.atomic
def set_author(user: User, *, name: str | None, email: str | None) -> None:
    given = {field: value for field, value in (("name", name), ("email", email)) if value is not None}
    GitAuthor.objects.update_or_create(user=user, defaults=given)
    audit.record(user, "user.set_git_author", user, fields=sorted(given))


@transaction.atomic
def put_credential(user: User, *, host: str, username: str, token: str) -> GitCredential:
    """Adds one, or replaces the user's for this host."""
    User.objects.select_for_update(no_key=True).get(pk=user.pk)
    own = GitCredential.objects.filter(user=user)
    credential = own.filter(host=host).first() or GitCredential(user=user, host=host)
    if (new := credential._state.adding) and own.count() >= _MOST_CREDENTIALS:
        raise Conflict(f"You have credentials for {_MOST_CREDENTIALS} hosts, which is the most. Delete one first.")
    credential.username, credential.sealed = username, encryption.encrypt(token, _purpose(credential))
    credential.save()
    audit.record(user, "git_credential.create" if new else "git_credential.replace", credential)
    return credential


@transaction.atomic
def delete_credential(credential: GitCredential) -> None:
    audit.record(credential.user, "git_credential.delete", credential)
    credential.delete()


def reveal(user: User) -> tuple[list[contract.GitCredential], list[str]]:
    """For a node that is about to start the user's notebook. Also says which could not be opened, and why."""
    opened, problems = [], []
    for row in GitCredential.objects.filter(user=user):
        try:
            token = encryption.decrypt(row.sealed, _purpose(row))
        except Conflict as error:
            problems.append(f"The git credentials for {row.host} cannot be opened. {error}")
        else:
            opened.append(contract.GitCredential(host=row.host, username=row.username, token=token))
    return opened, problems


def _purpose(credential: GitCredential) -> str:
    return json.dumps(["git", credential.user_id, credential.host])
