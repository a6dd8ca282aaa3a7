"""Asks `decide` and writes its plans: at each scheduling pass, each report of a gateway, and each change by a user."""

import logging
from collections.abc import Iterable
from dataclasses import fields, replace
from datetime import datetime

from django.db import Error as DatabaseError
from django.db import transaction
from django.db.models import Q

from modelyard.accounts.models import User
from modelyard.cluster import departures
from modelyard.cluster.hardware import Needs
from modelyard.cluster.models import Workload
from modelyard.cluster.scheduler.views import Waiver
from modelyard.cluster.services import workloads
from modelyard.core.errors import Invalid
from modelyard.registry.models import ModelVersion
from modelyard_serving.endpoints import history
from modelyard_serving.endpoints.control import reading, versions
from modelyard_serving.endpoints.control.decide import decide
from modelyard_serving.endpoints.control.views import Note, Orders, Standing
from modelyard_serving.endpoints.models import Endpoint, Replica

logger = logging.getLogger(__name__)

KIND = "replica"
# A plan may call for another: a replica that has been submitted is then given its waiver.
_MOST_ROUNDS = 8


def tend_all(now: datetime) -> None:
    unsettled = Replica.objects.filter(settled=False).values("endpoint")
    tend(reading.endpoints().filter(Q(stopped="") | Q(pk__in=unsettled)), now)


def tend(endpoints: Iterable[Endpoint], now: datetime, *, heard: bool = False) -> None:
    """Takes no lock for those that are as they should be."""
    for endpoint in endpoints:
        try:
            view = reading.view_of(endpoint)
            plan = decide(view, now, heard=heard)
            if (plan.standing, plan.orders) != (view.standing, Orders()):
                with transaction.atomic():
                    settle(lock(endpoint.pk), now, heard=heard)
        except Endpoint.DoesNotExist:
            continue
        except DatabaseError:
            raise
        except Exception:
            # One endpoint must stop neither the others nor the scheduler.
            logger.exception("The endpoint %s could not be tended", endpoint.name)


def lock(endpoint_id: str) -> Endpoint:
    """Reads it afresh, with nobody else able to change it until the transaction ends. It may have been deleted."""
    list(Endpoint.objects.select_for_update(no_key=True).filter(pk=endpoint_id).values_list("pk"))
    return reading.endpoints().get(pk=endpoint_id)


def settle(endpoint: Endpoint, now: datetime, *, heard: bool = False) -> None:
    """`endpoint` comes from `lock`, and has not been written since."""
    for _ in range(_MOST_ROUNDS):
        view = reading.view_of(endpoint)
        standing, notes, orders = decide(view, now, heard=heard)
        store(endpoint, standing, notes, now)
        if orders == Orders():
            return
        _carry_out(endpoint, orders, now)
        store(endpoint, *_start(endpoint, standing, orders.start, now), now)
        endpoint = lock(endpoint.pk)


def store(endpoint: Endpoint, standing: Standing, notes: Iterable[Note], now: datetime, by: User | None = None) -> None:
    before, changes = reading.view_of(endpoint).standing, dict[str, object]()
    for field in fields(Standing):
        if (value := getattr(standing, field.name)) == getattr(before, field.name):
            continue
        if field.name in reading.VERSIONS:
            setattr(endpoint, f"{field.name}_number", value)
            value = None if value is None else _version(endpoint, value)
        elif field.name == "traffic":
            value = value.model_dump(mode="json")
        setattr(endpoint, field.name, value)
        changes[field.name] = value
    if changes:
        Endpoint.objects.filter(pk=endpoint.pk).update(**changes)
    for note in notes:
        history.record(endpoint, note, now, by)


def _carry_out(endpoint: Endpoint, orders: Orders, now: datetime) -> None:
    replicas = endpoint.replicas
    replicas.filter(pk__in=orders.forget).update(settled=True)
    replicas.filter(pk__in=orders.revive).update(draining=False, drained=False, used_at=None)
    replicas.filter(pk__in=[*orders.drain, *orders.stop]).update(draining=True, used_at=now)
    # Workloads are always locked newest first, so that two who cancel several cannot deadlock.
    for id in Workload.objects.filter(pk__in=[*orders.stop, *orders.waive]).values_list("pk", flat=True):
        if id in orders.stop:
            workloads.cancel(id, orders.stop[id])
        else:
            workloads.waive(id, orders.waive[id])


def _start(endpoint: Endpoint, standing: Standing, numbers: Iterable[int], now: datetime) -> versions.Step:
    for number in numbers:
        project, owner = endpoint.project, endpoint.owner
        if owner is None or not departures.is_backed(
            Workload(project=project, owner=owner, kind=KIND, team=project.team)
        ):
            reason = f'Whoever started it is no longer a member of the team "{project.team.name}", which it charges.'
            return replace(standing, stopped=reason), [Note("stopped", reason)]
        replaces = standing.replacing and number == standing.serving
        version, waiver = _version(endpoint, number), Waiver.REPLACEMENT if replaces else Waiver.NONE
        needs = Needs(**reading.hardware_of(endpoint)._asdict(), waiver=waiver, needs_sandbox=version.needs_sandbox)
        try:
            workload = workloads.submit(project, owner, kind=KIND, name=f"{endpoint.name} v{number}", needs=needs)
        except Invalid as refusal:
            return versions.set_back(standing, str(refusal), now)
        Replica.objects.create(workload=workload, endpoint=endpoint, version=version)
        standing = replace(standing, replacing=standing.replacing and not replaces)
    return standing, []


def _version(endpoint: Endpoint, number: int) -> ModelVersion:
    return ModelVersion.objects.defer("manifest").get(model__versions=endpoint.version_id, number=number)
