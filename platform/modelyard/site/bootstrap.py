"""What `up` and `worker` do before they start any child: check the servers, migrate, and see to the first admin."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from kombu import Connection

from modelyard.accounts import services as accounts
from modelyard.cluster.services import nodes
from modelyard.core.errors import Conflict
from modelyard.site import environment, mark
from modelyard.site.environment import StartupError

_SHORTEST_ADMIN_TOKEN = 8


def prepare(admin_token: str) -> str | None:
    """Gives the secret of the setup link, if no admin can log in yet."""
    with _servers():
        _migrate()
        mark.write()
        _require_free_name()
        if admin_token:
            _check_admin_token(admin_token)
            accounts.create_first_admin(admin_token)
        return accounts.issue_setup_link()


def _migrate() -> None:
    """Each step makes the models' classes anew, and looking among them for garbage takes a quarter of the time."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        call_command("migrate", verbosity=0, skip_checks=True)
    finally:
        gc.set_threshold(*usual)


def check_for_worker() -> None:
    """A worker changes nothing of the site's: only `up` migrates."""
    with _servers():
        _check_schema()
        mark.check()
        _require_free_name()


@contextmanager
def _servers() -> Iterator[None]:
    if os.environ.get("MODELYARD_BROKER_URL"):
        _check_broker(settings.CELERY_BROKER_URL)
    try:
        yield
    except DatabaseError as error:
        where = "at MODELYARD_DATABASE_URL" if connection.vendor == "postgresql" else f"in {settings.DATA_DIR}"
        raise StartupError(f"The database {where} cannot be used: {error}") from error
    finally:
        connection.close()


def _check_schema() -> None:
    loader = MigrationExecutor(connection).loader
    applied, known = set(loader.applied_migrations), set(loader.disk_migrations)
    if not applied:
        raise StartupError("The database holds no site. Check MODELYARD_DATABASE_URL, and start `modelyard up` first.")
    if newer := [name for app, name in applied - known if app in loader.migrated_apps]:
        raise StartupError(f"The site runs a later Modelyard than this (it has {min(newer)}). Upgrade this machine.")
    if missing := set(loader.graph.nodes) - applied:
        raise StartupError(
            f"The database is not migrated for this Modelyard (it lacks {'.'.join(min(missing))}). Upgrade the site "
            "and start `modelyard up` first."
        )


def _require_free_name() -> None:
    try:
        nodes.require_free(settings.NODE_NAME, environment.node_identity(settings.NODE_DIR))
    except Conflict as error:
        raise StartupError(str(error)) from error


def _check_broker(url: str) -> None:
    if not url.startswith(("redis://", "rediss://")):
        raise StartupError("MODELYARD_BROKER_URL must start with redis:// or rediss://, or be left unset.")
    try:
        with Connection(url, transport_options=settings.CELERY_BROKER_TRANSPORT_OPTIONS) as broker:
            broker.ensure_connection(max_retries=0)
    except Exception as error:  # kombu passes on whatever the Redis client raises.
        raise StartupError(f"The broker at MODELYARD_BROKER_URL cannot be used: {error}") from error


def _check_admin_token(token: str) -> None:
    if len(token) < _SHORTEST_ADMIN_TOKEN or not all("!" <= character <= "~" for character in token):
        raise StartupError(
            f"MODELYARD_ADMIN_TOKEN needs {_SHORTEST_ADMIN_TOKEN} or more ASCII characters, without spaces."
        )
