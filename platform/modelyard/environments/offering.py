"""Lets a workload's own process install packages from the admin's sources, without seeing their passwords."""

import contextlib
import socket
from collections.abc import Iterator

from django.conf import settings
from django.db import connection

from modelyard.cluster.agent.agent import Agent
from modelyard.cluster.preparation import Equipment, Preparer
from modelyard.cluster.services.attempts import StaleAttempt
from modelyard.environments.index import gate
from modelyard.environments.installer.order import INDEX_VARIABLE, WHEELS_VARIABLE


@contextlib.contextmanager
def packages_offered(preparer: Preparer) -> Iterator[Equipment]:
    sources, equipment = settings.PACKAGE_SOURCES, Equipment()
    wheels = sources.wheels if sources.wheels and sources.wheels.is_dir() else None
    if wheels:
        equipment = Equipment({WHEELS_VARIABLE: str(preparer.seen("wheels", wheels))}, shown={"wheels": wheels})
    elif sources.wheels:
        # An index must not stand in for the folder's packages with others of the same names.
        preparer.say("The folder that MODELYARD_WHEEL_DIR names is missing on this node, so pip finds no packages.")
        yield equipment
        return
    if not sources.indexes:
        yield equipment
        return

    def tell(trouble: str) -> None:
        """pip only says that it found no version. This runs on one of the gate's threads."""
        with contextlib.closing(connection), contextlib.suppress(StaleAttempt):
            preparer.say(trouble)

    # Beside the workload's own sockets, where it cannot put another in its place.
    path = preparer.workspace.sockets.with_suffix(".index")
    with contextlib.ExitStack() as held:
        downloads = held.enter_context(Agent.current().downloads.lent(preparer.attempt.workload.project_id))
        listener = held.enter_context(socket.create_server(str(path), family=socket.AF_UNIX))
        held.callback(path.unlink, missing_ok=True)
        held.enter_context(gate.Gate(sources.indexes, downloads, wheels, tell).serving(listener))
        yield equipment | Equipment({INDEX_VARIABLE: gate.MERGED_URL}, hosts={gate.HOST: path})
