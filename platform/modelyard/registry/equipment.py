"""What a process needs in order to run a version's own code."""

import contextlib
from collections.abc import Iterator
from contextlib import AbstractContextManager

from modelyard.cluster.preparation import Equipment, Preparer
from modelyard.environments.building import equipped
from modelyard.environments.models import Lock
from modelyard.registry.models import ModelVersion


def for_version(version_id: str | None, preparer: Preparer) -> AbstractContextManager[Equipment]:
    """Nothing, for a version that has no code."""
    versions = ModelVersion.objects.filter(pk=version_id or "", manifest__runtime="python")
    version = preparer.persist(versions.select_related("lock").defer("manifest").first)
    return for_code(version.lock, preparer) if version else contextlib.nullcontext(Equipment())


@contextlib.contextmanager
def for_code(lock: Lock | None, preparer: Preparer) -> Iterator[Equipment]:
    with equipped(lock, preparer) as environment:
        yield environment | Equipment(users_code=True)
