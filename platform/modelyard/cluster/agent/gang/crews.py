"""A node's crews. A worker's execution joins one for as long as it has a process."""

import contextlib
import threading
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from django.db import connection

from modelyard.cluster.agent import variables
from modelyard.cluster.agent.gang import network
from modelyard.cluster.agent.gang.crew import Crew
from modelyard.cluster.agent.gang.variables import of_network, of_place
from modelyard.cluster.agent.isolation import Isolation, Opener
from modelyard.cluster.preparation import Preparer
from modelyard.core.errors import Unavailable
from modelyard.sandbox.bubblewrap import Mount, Sandbox
from modelyard.sandbox.process import Process

_INTERVAL = 0.1
_CLOSE_PATIENCE = 5.0


class Crews:
    def __init__(self, isolation: Isolation, scratch: Path, web_url: str) -> None:
        self._isolation, self._scratch, self._web_url = isolation, scratch, web_url
        self._forming: dict[tuple[str, int], Crew] = {}
        self._seated: Counter[tuple[str, int]] = Counter()
        self._all: list[Crew] = []
        self._lock = threading.Lock()

    def opener(self, preparer: Preparer, users_code: bool) -> contextlib.AbstractContextManager[Opener | None]:
        """None for work that is no gang. One worker is a gang if it names a minimum, as `--workers 1` makes it do."""
        workload = preparer.attempt.workload
        if workload.workers > 1:
            return self._seat(preparer, users_code)
        return self._alone(preparer) if workload.min_workers else contextlib.nullcontext()

    @contextlib.contextmanager
    def _alone(self, preparer: Preparer) -> Iterator[Opener]:
        """It needs no crew and no Hydra, since MPI starts alone without them."""
        given = {"MODELYARD_RESUME_DIR": str(self._isolation.seen(preparer.workspace).checkpoints)}
        given |= of_place(0, [[0]], has_gpus=False)
        with network.master_port(is_private=bool(self._isolation.bubblewrap)) as port:
            given |= of_network(network.LOOPBACK, port, network.interface_of(network.LOOPBACK), ())
            yield lambda home, sandbox: (Process(home, sandbox), given)

    @contextlib.contextmanager
    def _seat(self, preparer: Preparer, users_code: bool) -> Iterator[Opener]:
        """What it gives waits until the whole gang is ready, or the attempt is stopped."""
        attempt = preparer.attempt
        key = (attempt.workload_id, attempt.number)
        # Their ports would be closed to the new gang as being in use, and then be free for the kernel to give to it.
        _dismiss(preparer.persist(lambda: list(filter(Crew.is_spent, self._all))))
        with self._lock:
            if (crew := self._forming.get(key)) is None:
                folder = self._scratch / f"{attempt.pk}-crew"
                crew = self._forming[key] = Crew(attempt, self._isolation, folder, self._web_url)
                self._all = [*filter(Crew.is_alive, self._all), crew]
                crew.start()
            self._seated[key] += 1
        try:
            yield lambda home, sandbox: _board(crew, preparer, users_code, home, sandbox)
        finally:
            with self._lock:
                self._seated[key] -= 1
                if last := not self._seated[key]:
                    del self._seated[key], self._forming[key]
            if last:
                crew.disband()

    def close(self) -> None:
        _dismiss(self._all)


def _dismiss(crews: Sequence[Crew]) -> None:
    for crew in crews:
        crew.dismiss()
    for crew in crews:
        crew.join(_CLOSE_PATIENCE)


def _board(
    crew: Crew, preparer: Preparer, users_code: bool, home: Path, sandbox: Sandbox | None
) -> tuple[Process, Mapping[str, str]]:
    attempt, resume = preparer.attempt, preparer.seen("resume", crew.resume)
    sandbox = sandbox and replace(sandbox, mounts=(*sandbox.mounts, Mount(crew.resume, resume)))
    crew.report(attempt, home, sandbox)
    connection.close()
    while not crew.settled.wait(_INTERVAL):
        preparer.check()
    preparer.check()
    if (berth := crew.berth(attempt.rank)) is None:
        raise Unavailable(crew.failure)
    given = {"MODELYARD_RESUME_DIR": str(resume), **berth.variables}
    if not users_code:
        # Built-in work may use every core, but ranks that outnumber the cores wait for each other at every step.
        here = next(len(station.ranks) for station in crew.stations if attempt.rank in station.ranks)
        given |= variables.thread_variables(max(attempt.node.cores // here, 1))
    return berth.start(home) if berth.start else Process(home, sandbox), given
