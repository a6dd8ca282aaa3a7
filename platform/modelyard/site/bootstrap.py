"""What `up` does before it starts any child: check the servers, migrate, and see to the first admin."""

import os

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
from kombu import Connection

from modelyard.accounts import services as accounts
from modelyard.site.environment import StartupError

_SHORTEST_ADMIN_TOKEN = 8


def prepare(admin_token: str) -> str | None:
    """Gives the secret of the setup link, if no admin can log in yet."""
    if os.environ.get("MODELYARD_BROKER_URL"):
        _check_broker(settings.CELERY_BROKER_URL)
    try:
        call_command("migrate", verbosity=0, skip_checks=True)
        if admin_token:
            _check_admin_token(admin_token)
            accounts.create_first_admin(admin_token)
        return accounts.issue_setup_link()
    except DatabaseError as error:
        where = "at MODELYARD_DATABASE_URL" if connection.vendor == "postgresql" else f"in {settings.DATA_DIR}"
        raise StartupError(f"The database {where} cannot be used: {error}") from error
    finally:
        connection.close()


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
