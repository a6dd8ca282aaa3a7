"""A version's profile."""

import contextlib
from typing import Any

from django.db import IntegrityError, transaction

from modelyard import tables
from modelyard.core import database_slots
from modelyard.datasets.models import DatasetVersion, VersionProfile
from modelyard.storage import files


def profile_of(version: DatasetVersion) -> dict[str, Any]:
    """One that was not made with its version, as in release 0.1, is made on first view. For a request's thread."""
    if stored := VersionProfile.objects.filter(version=version).first():
        return dict(stored.profile)
    columns = [tables.Column.model_validate(column) for column in version.columns]
    with database_slots.given_up(), files.on_disk(version.parquet_key) as path:
        profile = tables.profile(path, columns).model_dump(mode="json")
    # Another request may have stored it meanwhile, or deleted the version.
    with contextlib.suppress(IntegrityError), transaction.atomic():
        VersionProfile.objects.create(version=version, profile=profile)
    return profile
