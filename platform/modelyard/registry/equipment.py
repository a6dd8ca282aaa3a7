"""What a process needs in order to run a version's own code, and how what it leaves is checked."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from modelyard.cluster.preparation import Equipment, Preparer
from modelyard.datasets.services.results import output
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


def vetted(
    preparer: Preparer,
    module: str,
    outputs: Path,
    names: Sequence[str],
    stage: Callable[[Path], None] = lambda inputs: None,
) -> AbstractContextManager[Path]:
    """The code could have rewritten any of its process's outputs. So only a step opens them, in a new sandbox that
    runs none of it, and the site reads what that step writes."""

    def link(inputs: Path) -> None:
        for name in names:
            (inputs / name).hardlink_to(output(outputs, name))
        stage(inputs)

    return preparer.step(module, link, Equipment())
