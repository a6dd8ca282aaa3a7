"""A file that `up` leaves in storage, by which a worker knows that it has the same files, key and kind of broker."""

import json

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from modelyard.core.credentials import derive, digest
from modelyard.site.environment import StartupError


def write() -> None:
    try:
        if _stored() != _expected():
            default_storage.delete(_key())
            default_storage.save(_key(), ContentFile(json.dumps(_expected()).encode()))
    except OSError as error:
        raise StartupError(f"Files cannot be stored in {settings.MEDIA_ROOT}: {error.strerror}.") from error


def check() -> None:
    try:
        stored, expected = _stored(), _expected()
        if stored:
            default_storage.delete(default_storage.save("sites/trial", ContentFile(b"")))
    except OSError as error:
        raise StartupError(
            f"The files in {settings.MEDIA_ROOT} cannot be read and written: {error.strerror}."
        ) from error
    if not stored:
        raise StartupError(
            f"{settings.MEDIA_ROOT} is not the folder in which this site stores its files. Every node needs that "
            "folder: mount it, and name it in MODELYARD_FILES_DIR."
        )
    if stored.get("key") != expected["key"]:
        raise StartupError(
            "This is not the site's secret key. Set MODELYARD_SECRET_KEY as the site has it, or to the text of the "
            "file `secret_key` in the site's data folder."
        )
    if stored.get("broker") != expected["broker"]:
        raise StartupError("The site uses another message broker. Set MODELYARD_BROKER_URL as the site has it.")


def _key() -> str:
    """The moment at which a database was first migrated tells it from every other."""
    first = MigrationRecorder(connection).migration_qs.order_by("pk").values_list("applied", flat=True)[0]
    return f"sites/{digest(first.isoformat())[:32]}"


def _expected() -> dict[str, str]:
    # Machines may know one Redis by different addresses, but a folder of messages serves only its own machine.
    broker = "redis" if settings.CELERY_BROKER_URL.startswith("redis") else str(settings.BROKER_DIR)
    return {"key": derive(settings.SECRET_KEY, "mark"), "broker": broker}


def _stored() -> dict[str, str]:
    try:
        with default_storage.open(_key()) as file:
            return dict(json.load(file))
    except (FileNotFoundError, ValueError):
        return {}
