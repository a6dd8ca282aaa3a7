"""Making an error on one process an error on all.

A program may catch what `fit` raises and go on, so no process may be left waiting in a step. The one that failed asks
for a collective of its own. Whichever the others are at, they see that it disagrees, and come here to learn why.
"""

import contextlib
import time
from collections.abc import Iterator

from keel._parallel import hosts, link
from keel._parallel.member import Disagreement, Request
from keel.train._saving import CheckpointError

_FAILED = Request("the report of an error")
_PATIENCE_SECONDS = 30.0
"""The others may be stuck for good, as behind a GPU that waits for this process. The error must still come out."""


@contextlib.contextmanager
def together() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        reports = _reports(error)
        if not isinstance(error, Disagreement) or not reports:
            raise
        process, (name, message) = min(reports.items())
        if name == CheckpointError.__name__:
            raise CheckpointError(message) from None
        raise RuntimeError(f"This process stops too, since process {process} failed with {name}: {message}") from None


def _reports(error: Exception) -> dict[int, list[str]]:
    """By process, the kind and the text of each error that is no mere consequence."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while link.current is not None and link.current.broken is None and time.monotonic() < deadline:
        with contextlib.suppress(RuntimeError):
            with link.current.agreed(_FAILED, aborted=lambda: time.monotonic() > deadline):
                pass
            own = None if isinstance(error, Disagreement) else [type(error).__name__, str(error)]
            return {process: report for process, report in enumerate(hosts.all_gather_json(own)) if report}
    return {}
