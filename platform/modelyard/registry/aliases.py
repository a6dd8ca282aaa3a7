"""Aliases: names such as `production` that follow a model from version to version."""

import re

from django.db import transaction

from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.bundle.names import ALIAS_RULE, is_alias
from modelyard.core.errors import Invalid, NotFound
from modelyard.projects import services as projects
from modelyard.registry.models import Alias, Model, ModelVersion
from modelyard.tables.wording import quote

MAX_ALIASES = 20


def find_version(model: Model, number: int | None = None, alias: str | None = None) -> ModelVersion | None:
    """The version of that number, or else the one that holds the alias, or else the latest."""
    if number is not None:
        return model.versions.filter(number=number).first()
    return model.versions.filter(aliases__name=alias).first() if alias and alias != "latest" else model.latest


def require_version(model: Model, number: int | None = None, alias: str | None = None) -> ModelVersion:
    if version := find_version(model, number, alias):
        return version
    if number is not None:
        raise Invalid(f'"{model.name}" has no version {number}; its latest is {model.latest.number}.')
    known = ", ".join(model.aliases.values_list("name", flat=True))
    raise Invalid(f'"{model.name}" has no alias {quote(alias or "")}.' + (f" It has: {known}." if known else ""))


def resolve(model: Model, reference: str) -> ModelVersion:
    """`reference` is a number, such as 3 or v3, an alias, or `latest`."""
    if numbered := re.fullmatch(r"v?([0-9]{1,9})", reference):
        return require_version(model, int(numbered[1]))
    return require_version(model, alias=reference.replace("\0", "\ufffd"))


def has_room_for(model: Model, name: str) -> bool:
    return model.aliases.exclude(name=name).count() < MAX_ALIASES


@transaction.atomic
def point(version: ModelVersion, name: str, user: User | None, **details: object) -> None:
    """Gives the alias to this version, taking it from any other. `details` go to the audit log."""
    if not is_alias(name):
        raise Invalid(f"The alias {quote(name)} {ALIAS_RULE}.")
    model = version.model
    projects.lock(model.project)
    if not has_room_for(model, name):
        raise Invalid(f'"{model.name}" has {MAX_ALIASES} aliases, which is the most. Remove one first.')
    before = find_version(model, alias=name)
    Alias.objects.update_or_create(model=model, name=name, defaults={"version": version})
    details |= {"alias": name, "version": version.number, "previous": before and before.number}
    audit.record(user, "model.set_alias", model, team_id=model.project.team_id, **details)


@transaction.atomic
def remove(model: Model, name: str, user: User) -> None:
    projects.lock(model.project)
    alias = model.aliases.filter(name=name).first()
    if alias is None:
        raise NotFound(f'"{model.name}" has no alias {quote(name)}.')
    audit.record(user, "model.remove_alias", model, alias=name, version=alias.version.number)
    alias.delete()
