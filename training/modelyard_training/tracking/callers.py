"""What a request that writes to the store brings along, whichever protocol it speaks."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from django.http import HttpRequest

from modelyard.accounts.auth import UserRequest
from modelyard.cluster.models import Workload
from modelyard.core.errors import Conflict
from modelyard.projects import access
from modelyard_training.tracking.models import TrackedRun
from modelyard_training.tracking.services import checks

_IN_MEMORY = 2**22


def workload_of(request: HttpRequest) -> Workload | None:
    """The workload whose token it carries."""
    return getattr(request, "workload", None)


def run_to_log_to(request: UserRequest, run_id: str) -> TrackedRun:
    return require_live(access.find_to_log(request, TrackedRun, run_id))


def require_live(run: TrackedRun) -> TrackedRun:
    if run.deleted_at:
        raise Conflict(f"The run {checks.quoted(run.name)} has been deleted. Restore it to write to it.")
    return run


@contextmanager
def body_of(request: HttpRequest) -> Iterator[IO[bytes]]:
    """As a file that can be read twice, and is not held in memory."""
    received = request._stream
    if isinstance(received, tempfile.SpooledTemporaryFile):
        yield received  # Where Django has already put it, chunked or not, under ASGI.
        return
    with tempfile.SpooledTemporaryFile(_IN_MEMORY) as copy:
        shutil.copyfileobj(request, copy)
        yield copy
