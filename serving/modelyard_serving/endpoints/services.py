"""What users do to endpoints. Each changes what is wanted, and has the controller act on it at once."""

from dataclasses import replace

from django.db import IntegrityError, transaction
from django.utils import timezone

from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.audit import trail
from modelyard.cluster.hardware import Needs
from modelyard.cluster.services import workloads
from modelyard.core.errors import Conflict, Invalid
from modelyard.core.models import new_id
from modelyard.projects import services as projects
from modelyard.registry import aliases
from modelyard.registry.models import Model, ModelVersion
from modelyard_serving.endpoints import history, keys, settings
from modelyard_serving.endpoints.control import loop, reading, versions
from modelyard_serving.endpoints.control.views import Note, Standing
from modelyard_serving.endpoints.models import Endpoint, Trial
from modelyard_serving.endpoints.schemas import DeployIn, RolloutIn


@transaction.atomic
def deploy(model: Model, order: DeployIn, user: User) -> tuple[Endpoint, str]:
    """Rolls a version out on the model's endpoint, which it makes if need be, and makes a key."""
    version = _version(model, order)
    projects.lock(model.project)
    endpoint = Endpoint.objects.filter(version__model=model).first() or _create(model, version)
    if order.settings:
        _configure(loop.lock(endpoint.pk), order.settings, user)
    _roll_out(endpoint, version, order, user)
    return endpoint, keys.create(endpoint, f"Deployment of version {version.number}")[1]


@transaction.atomic
def roll_out(endpoint: Endpoint, order: RolloutIn, user: User) -> None:
    _roll_out(endpoint, _version(endpoint.version.model, order), order, user)


@transaction.atomic
def promote(endpoint: Endpoint, user: User, expected: int | None = None) -> None:
    endpoint, standing = _lock(endpoint)
    if standing.candidate is None:
        raise Conflict(f'"{endpoint.name}" has no canary or shadow to promote.')
    if expected not in (None, standing.candidate):
        raise Conflict(f'"{endpoint.name}" has version {standing.candidate} on trial, not version {expected}.')
    audit.record(user, "endpoint.promote", endpoint, version=standing.candidate)
    note = Note("promoted", f"Version {standing.candidate} was promoted from {standing.trial}.")
    _change(endpoint, versions.deployed(standing, standing.candidate, timezone.now()), note, user)


@transaction.atomic
def roll_back(endpoint: Endpoint, user: User, expected: int | None = None) -> None:
    endpoint, standing = _lock(endpoint)
    if (target := versions.rollback_target(standing)) is None:
        why = "is being rolled back already" if standing.rolling_back else "has no earlier version to go back to"
        raise Conflict(f'"{endpoint.name}" {why}. Deploy the version that you want.')
    if expected not in (None, target):
        raise Conflict(
            f'"{endpoint.name}" is on version {standing.version}, and a rollback would lead to version {target}, '
            f"not {expected}. See its history."
        )
    audit.record(user, "endpoint.rollback", endpoint, version=target)
    note = Note("rolled_back", f"Version {standing.candidate or standing.version} was rolled back to version {target}.")
    _change(endpoint, versions.rolled_back(standing), note, user)


@transaction.atomic
def configure(endpoint: Endpoint, asked: settings.EndpointSettingsIn, user: User) -> None:
    trail.needs_no_entry()
    _configure(loop.lock(endpoint.pk), asked, user)
    loop.settle(loop.lock(endpoint.pk), timezone.now())


@transaction.atomic
def start(endpoint: Endpoint, user: User) -> None:
    """Also wakes one that sleeps, and tries again a version that did not load."""
    endpoint, standing = _lock(endpoint)
    _take_over(endpoint, user)
    note = Note("started", f"Version {standing.version} was started.") if standing.stopped or standing.failure else None
    _change(endpoint, versions.started(standing, timezone.now()), note, user)


@transaction.atomic
def stop(endpoint: Endpoint, user: User) -> None:
    endpoint, standing = _lock(endpoint)
    if not standing.stopped:
        _change(endpoint, replace(standing, stopped=f"Stopped by {user.username}."), Note("stopped", "Stopped."), user)


@transaction.atomic
def delete(endpoint: Endpoint, user: User) -> None:
    stop(endpoint, user)
    endpoint.replicas.update(settled=True)
    endpoint.delete()


def _version(model: Model, order: RolloutIn) -> ModelVersion:
    if order.version is not None and order.alias:
        raise Invalid("Give a version or an alias, not both.")
    if order.canary is not None and order.shadow is not None:
        raise Invalid("A version can be a canary or a shadow, not both.")
    return aliases.require_version(model, order.version, order.alias)


def _create(model: Model, version: ModelVersion) -> Endpoint:
    values = {"project": model.project, "version": version, "stopped": "It is new."}
    try:
        with transaction.atomic():
            return Endpoint.objects.create(name=model.name, **values)
    except IntegrityError:
        return Endpoint.objects.create(name=f"{model.name}-{new_id()[:6]}", **values)


def _roll_out(endpoint: Endpoint, version: ModelVersion, order: RolloutIn, user: User) -> None:
    endpoint, standing = _lock(endpoint)
    number, now, percent = version.number, timezone.now(), order.canary or order.shadow
    note: Note | None = None
    if percent is None:
        audit.record(user, "endpoint.deploy", endpoint, version=number)
        if standing.version != number or standing.stopped or standing.failure or standing.candidate:
            note = Note("deployed", f"Version {number} was deployed.")
        changed = versions.deployed(standing, number, now)
    else:
        trial = Trial.CANARY if order.canary else Trial.SHADOW
        if standing.stopped or standing.serving is None:
            raise Conflict(f'A {trial} runs beside a version that answers, and "{endpoint.name}" has none. Deploy one.')
        if standing.serving == number:
            raise Conflict(f'Version {number} is the one that answers at "{endpoint.name}". Name another as {trial}.')
        audit.record(user, "endpoint.deploy", endpoint, version=number, trial=trial.value, percent=percent)
        share = f"{percent:g}% of the requests" if order.canary else f"a copy of {percent:g}% of the requests"
        note = Note("trial", f"Version {number} was made a {trial}, for {share}.")
        changed = versions.on_trial(standing, number, trial.value, percent, now)
    if note:
        _take_over(endpoint, user)
    _change(endpoint, changed, note, user)


def _configure(endpoint: Endpoint, asked: settings.EndpointSettingsIn, user: User) -> None:
    if not (changes := asked.changes_to(endpoint)):
        return
    before, hardware = settings.EndpointSettings.of(endpoint), reading.hardware_of(endpoint)
    # The controller may have waited for the very thing that is being changed.
    values = settings.to_fields(endpoint, changes) | {"setbacks": 0, "trouble": "", "retry_at": None}
    for name, value in values.items():
        setattr(endpoint, name, value)
    endpoint.save(update_fields=list(values))
    if reading.hardware_of(endpoint) != hardware:
        _take_over(endpoint, user)
    audit.record(user, "endpoint.configure", endpoint, **changes)
    said = "; ".join(f"{name} from {_spell(getattr(before, name))} to {_spell(to)}" for name, to in changes.items())
    history.record(endpoint, Note("configured", f"Changed {said}."), timezone.now(), user)


def _spell(value: bool | float | str) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return (value or "any") if isinstance(value, str) else f"{value:.10g}"


def _take_over(endpoint: Endpoint, user: User) -> None:
    """New replicas are this user's. Refuses hardware that no amount of waiting would give them."""
    needs = Needs(**reading.hardware_of(endpoint)._asdict())
    if obstacle := workloads.obstacle_to(endpoint.project, user, needs, serves=True):
        raise Invalid(obstacle)
    endpoint.owner = user
    endpoint.save(update_fields=["owner"])


def _lock(endpoint: Endpoint) -> tuple[Endpoint, Standing]:
    """With all that its replicas have done since the controller last looked. Raises DoesNotExist if it was deleted."""
    loop.settle(loop.lock(endpoint.pk), timezone.now())
    endpoint = loop.lock(endpoint.pk)
    return endpoint, reading.view_of(endpoint).standing


def _change(endpoint: Endpoint, standing: Standing, note: Note | None, user: User) -> None:
    now = timezone.now()
    loop.store(endpoint, standing, [note] if note else [], now, user)
    loop.settle(endpoint, now)
