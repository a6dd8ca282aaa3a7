from django.db import IntegrityError, transaction

from modelyard.accounts.models import User
from modelyard.cluster.hardware import Needs
from modelyard.cluster.models import ACTIVE, State
from modelyard.cluster.services import workloads
from modelyard.core.credentials import digest, new_secret
from modelyard.core.errors import Invalid
from modelyard.core.models import new_id
from modelyard.projects import services as projects
from modelyard.registry import aliases
from modelyard.registry.models import Model, ModelVersion
from modelyard_serving.endpoints.models import Endpoint, EndpointKey, Replica

KIND = "replica"
# An idle replica uses almost no CPU, and a laptop must still have room for runs beside dozens of them.
_MILLICPUS = 50


@transaction.atomic
def deploy(model: Model, number: int | None, user: User, alias: str | None = None) -> tuple[Endpoint, str]:
    """Points the model's endpoint at a version, the latest by default, and makes a key. Earlier keys keep working."""
    if number is not None and alias:
        raise Invalid("Give a version or an alias, not both.")
    version = aliases.require_version(model, number, alias)
    projects.lock(model.project)
    endpoint = Endpoint.objects.filter(version__model=model).first() or _create(model, version)
    endpoint.version = version
    endpoint.save()
    start(endpoint, user)
    return endpoint, create_key(endpoint, f"Deployment of version {version.number}")[1]


def _create(model: Model, version: ModelVersion) -> Endpoint:
    try:
        with transaction.atomic():
            return Endpoint.objects.create(project=model.project, name=model.name, version=version)
    except IntegrityError:
        return Endpoint.objects.create(project=model.project, name=f"{model.name}-{new_id()[:6]}", version=version)


@transaction.atomic
def start(endpoint: Endpoint, user: User) -> None:
    """Makes the newest replica a live one of the endpoint's version. Those that serve stay until it is running."""
    replicas = _lock_replicas(endpoint)
    if replicas and replicas[0].version_id == endpoint.version_id and replicas[0].is_live:
        return
    for replica in replicas:
        if replica.is_live and replica.workload.state != State.RUNNING:
            workloads.cancel(replica.pk, "Replaced before it had started.")
    name = f"{endpoint.name} v{endpoint.version.number}"
    workload = workloads.submit(endpoint.project, user, kind=KIND, name=name, needs=Needs(_MILLICPUS))
    Replica.objects.create(workload=workload, endpoint=endpoint, version=endpoint.version)


def retire_predecessors(replica: Replica) -> None:
    """Workloads are always locked newest first, here and in `_lock_replicas`'s callers, so they cannot deadlock."""
    older = Replica.objects.filter(
        endpoint=replica.endpoint_id, workload__state__in=ACTIVE, workload__created_at__lt=replica.workload.created_at
    )
    for predecessor in older.order_by("-workload__created_at"):
        workloads.cancel(predecessor.pk, f"Replaced by version {replica.version.number}.")


@transaction.atomic
def stop(endpoint: Endpoint, user: User) -> None:
    for replica in _lock_replicas(endpoint):
        if replica.is_live:
            workloads.cancel(replica.pk, f"Stopped by {user.username}.")


@transaction.atomic
def delete(endpoint: Endpoint, user: User) -> None:
    stop(endpoint, user)
    endpoint.delete()


@transaction.atomic
def create_key(endpoint: Endpoint, name: str) -> tuple[EndpointKey, str]:
    _lock(endpoint)
    secret = new_secret("myk")
    return endpoint.keys.create(name=name, hint=secret[:8], digest=digest(secret)), secret


def revoke_key(key: EndpointKey) -> None:
    key.delete()


def _lock(endpoint: Endpoint) -> None:
    """Raises DoesNotExist if the endpoint was deleted while this waited."""
    projects.lock(endpoint.project)
    endpoint.refresh_from_db()


def _lock_replicas(endpoint: Endpoint) -> list[Replica]:
    """The endpoint's replicas, newest first, with nobody else able to add one until the transaction ends."""
    _lock(endpoint)
    return list(endpoint.replicas.select_related("workload").order_by("-workload__created_at"))
