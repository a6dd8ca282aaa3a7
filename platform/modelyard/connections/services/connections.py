"""Keeping connections, and opening them."""

import json
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from django.conf import settings
from django.db import transaction

from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.cluster.models import ACTIVE
from modelyard.connections.drivers import driver_for
from modelyard.connections.drivers.base import Driver
from modelyard.connections.drivers.hosts import Failure
from modelyard.connections.drivers.targets import Database, Store
from modelyard.connections.models import Connection
from modelyard.connections.services import hosts
from modelyard.core import database_slots, encryption
from modelyard.core.errors import Conflict, Invalid, Unavailable
from modelyard.projects import services as projects

T = TypeVar("T")

# Slow servers must not take all of the web app's threads.
_waiting = threading.BoundedSemaphore(8)


@transaction.atomic
def save(
    connection: Connection, by: User, *, name: str, target: Database | Store, secret: str | None, writable: bool
) -> Connection:
    projects.lock(connection.project)
    if Connection.objects.filter(project=connection.project, name=name).exclude(pk=connection.pk).exists():
        raise Conflict(f'This project already has a connection called "{name}".')
    new = connection._state.adding
    if not new and target.kind != connection.target.kind:
        raise Invalid("A connection's kind cannot change. Make another.")
    kept = secret is None and not new
    plain = secret_for(None if new else connection, target, secret)
    connection.name, connection.writable = name, writable
    connection.target, connection.settings = target, target.model_dump()
    connection.secret = encryption.encrypt(plain, _purpose(connection))
    connection.save()
    details = {"address": str(target), "writable": writable, "secret_changed": not kept}
    action = "connection.create" if new else "connection.update"
    audit.record(by, action, connection, team_id=connection.project.team_id, **details)
    return connection


@transaction.atomic
def delete(connection: Connection, by: User) -> None:
    projects.lock(connection.project)
    if connection.writes.filter(workload__state__in=ACTIVE).exists():
        raise Conflict(f'A dataset is being written to "{connection.name}". Wait for that, or cancel it.')
    audit.record(by, "connection.delete", connection, team_id=connection.project.team_id)
    connection.delete()


def secret_for(stored: Connection | None, target: Database | Store, given: str | None) -> str:
    """A stored secret goes only where it was entered for. Else a member could have it sent to a server of theirs."""
    if given is not None or stored is None:
        return given or ""
    if target != stored.target:
        what = "secret key" if isinstance(target, Store) else "password"
        raise Invalid(f"The server or the account has changed, so enter the {what} again.")
    return encryption.decrypt(stored.secret, _purpose(stored))


def _purpose(connection: Connection) -> str:
    return json.dumps(["connection", connection.project_id, connection.pk])


def driver_of(connection: Connection) -> Driver:
    return driver_for(connection.target, secret_for(connection, connection.target, None), hosts.allowlist())


def run(driver: Driver, work: Callable[[], T], watch: Callable[[], None]) -> T:
    try:
        return driver.run(work, watch)
    except Failure as failure:
        raise Invalid(str(failure).replace("\0", "")[:2000]) from failure


def ask(driver: Driver, question: Callable[[], T]) -> T:
    """For a request, which waits for the answer."""
    patience = settings.CONNECTION_PATIENCE
    deadline = time.monotonic() + patience

    def watch() -> None:
        if time.monotonic() > deadline:
            raise Invalid(f"The server gave no answer within {patience:g} s. An import has no such limit.")

    if not _waiting.acquire(blocking=False):
        raise Unavailable("The site is waiting for too many other servers. Try again in a moment.")
    try:
        with database_slots.given_up():
            return run(driver, question, watch)
    finally:
        _waiting.release()
