"""The workers of one gang that are on this node, with the sandbox and the Hydra that they share.

The crew waits until all of its workers are staged, tells the other nodes so, and waits for them. If any node has a
problem, all workers run apart, each in a sandbox of its own. Otherwise the first node starts mpiexec, every node
starts its proxy, and each worker is given its `Berth`.
"""

import contextlib
import functools
import logging
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from django.db import InterfaceError, OperationalError, connection

from modelyard.cluster.agent.gang import hydra, network, variables
from modelyard.cluster.agent.isolation import Isolation
from modelyard.cluster.models import Attempt
from modelyard.cluster.services import attempts, checkpoints, rendezvous
from modelyard.cluster.services.rendezvous import Station
from modelyard.sandbox import archive, untrusted
from modelyard.sandbox.bubblewrap import INSIDE, Mount, Sandbox, Unavailable
from modelyard.sandbox.process import Process
from modelyard.sandbox.shared import Host, Member

logger = logging.getLogger(__name__)

T = TypeVar("T")

_INTERVAL = 0.1
_LINGER_INTERVAL = 1.0
_QUIET_SECONDS = 10.0
_HYDRAS_SHM = 2**20


@dataclass(frozen=True)
class Berth:
    """`start` is given the folder to start in. Without it, the worker makes a sandbox of its own, or has none."""

    variables: Mapping[str, str]
    start: Callable[[Path], Process] | None = None


@dataclass
class _Worker:
    attempt: Attempt
    home: Path
    sandbox: Sandbox | None
    berth: Berth | None = None


class _Disbanded(Exception):
    """No worker is waiting any more."""


class Crew(threading.Thread):
    """Its sandbox dies with this thread. `failure` says why its workers cannot start."""

    def __init__(self, attempt: Attempt, isolation: Isolation, folder: Path, web_url: str) -> None:
        super().__init__(name=f"crew of {attempt.pk}", daemon=True)
        self.failure = ""
        self.settled = threading.Event()
        self.resume = folder / "resume"
        self.stations: Sequence[Station] = ()
        self._attempt, self._isolation, self._folder, self._web_url = attempt, isolation, folder, web_url
        self._workers: dict[int, _Worker] = {}
        self._host: Host | None = None
        self._disbanded, self._dismissed = threading.Event(), threading.Event()
        self._may_linger = False

    def report(self, attempt: Attempt, home: Path, sandbox: Sandbox | None) -> None:
        """The worker is staged, and would have this sandbox if it were alone."""
        self._workers[attempt.rank] = _Worker(attempt, home, sandbox)

    def berth(self, rank: int) -> Berth | None:
        return self._workers[rank].berth

    def disband(self) -> None:
        """For when its last worker has left. Waits until nothing is left of it, unless other nodes may need it."""
        self._disbanded.set()
        if not self._may_linger:
            self.join()

    def dismiss(self) -> None:
        """Ends it whoever needs it."""
        self._dismissed.set()
        self._disbanded.set()

    def run(self) -> None:
        try:
            with contextlib.ExitStack() as self._held:
                self._work()
        except (_Disbanded, attempts.StaleAttempt):
            self.failure = "Another worker ended before they had all started."
        except (hydra.Failed, Unavailable) as error:
            self.failure = f"The workers could not be joined. {error}"
        except Exception as error:
            logger.exception("The crew of attempt %s failed", self._attempt.pk)
            self.failure = f"The node could not join the workers: {error}"
        finally:
            self.settled.set()
            connection.close()
            untrusted.remove(self._folder)

    def _work(self) -> None:
        self._persist(self._lay_out)
        self.stations = self._persist(lambda: rendezvous.stations(self._attempt))
        self._number = [station.node_id for station in self.stations].index(self._attempt.node_id)
        self._ranks = self.stations[self._number].ranks
        self._wait_for(lambda: [f"worker {rank}" for rank in self._ranks if rank not in self._workers])
        note = self._introduction()
        notes = self._exchange(note, lambda notes: notes)
        if problem := next((each["problem"] for each in notes if "problem" in each), ""):
            self._run_apart(problem)
        else:
            self._run_together(note, notes)

    def _lay_out(self) -> None:
        untrusted.remove(self._folder)
        for name in (self.resume.name, "tmp", "hydra", "seats"):
            (self._folder / name).mkdir(parents=True)
        with checkpoints.reading(self._attempt, rank=0) as stored:
            if stored is not None:
                archive.unpack(stored, self.resume)
        if (tool := self._isolation.bubblewrap) and tool.user is not None:
            untrusted.hand_over(self._folder, tool.user)

    def _introduction(self) -> dict[str, Any]:
        """Makes the sandbox, and gives what the other nodes must know of this one."""
        own, across = self.stations[self._number], len(self.stations) > 1
        note: dict[str, Any] = {"address": network.LOOPBACK, "confined": False, "master_port": network.MASTER_PORTS[0]}
        try:
            if hydra.programs() is None:
                raise network.Closed("lacks MPICH's hydra_pmi_proxy, which comes with the package `mpich`.")
            if across:
                note |= self._of_the_network(own)
            if self._number == 0 and (across or not self._isolation.bubblewrap):
                note["master_port"] = self._held.enter_context(network.master_port())
            self._make_sandbox(across)
        except network.Closed as closed:
            return {"problem": f'The node "{own.name}" {closed}'}
        except Unavailable as error:
            return {"problem": f'The node "{own.name}" cannot make a sandbox for several workers. {error}'}
        return note

    def _of_the_network(self, own: Station) -> dict[str, Any]:
        sandboxed, workload = bool(self._isolation.bubblewrap), self._attempt.workload
        return {
            "confined": network.is_confined(sandboxed=sandboxed, untrusted=workload.needs_sandbox),
            "address": network.own_address(own.relay, [each.relay for each in self.stations if each is not own]),
            "ephemeral": network.ephemeral_ports(),
            "in_use": sorted(network.ports_in_use(self._web_url, self._persist(rendezvous.relays))),
        }

    def _make_sandbox(self, across: bool) -> None:
        if tool := self._isolation.bubblewrap:
            seats = Mount(self._folder / "seats", INSIDE / "seats", writable=True)
            hydras = Sandbox(tool, self._isolation.files, self._folder / "hydra", _HYDRAS_SHM, (seats,))
            members = [*filter(None, (self._workers[rank].sandbox for rank in self._ranks)), hydras]
            host = Host(self._workers[self._ranks[0]].home, self._folder / "tmp", members, shares_network=across)
            self._host = self._held.enter_context(host)

    def _run_apart(self, problem: str) -> None:
        self._held.close()
        if self._number == 0:
            self._say(f"The workers run apart, and cannot reach each other. {problem}")
        for rank in self._ranks:
            self._workers[rank].berth = Berth(self._place(rank) | {"MODELYARD_GANG_PROBLEM": problem})
        self.settled.set()
        connection.close()
        self._disbanded.wait()

    def _run_together(self, note: dict[str, Any], notes: Sequence[Mapping[str, Any]]) -> None:
        master, master_port = notes[0]["address"], notes[0]["master_port"]
        ports = self._fenced_ports(note, notes)
        if self._host:
            self._host.begin(ports if note["confined"] else None)
        seats = self._folder / "seats"
        start = functools.partial(self._start, len(self._ranks), Path("/"))
        manager = hydra.Hydra(start, seats, self._isolation.seen_folder("seats", seats), self._check)
        self._held.enter_context(manager)
        if self._number == 0:
            note = note | {"hydra": manager.lead(master, [len(station.ranks) for station in self.stations])}
        port, options = self._exchange(note, lambda notes: [notes[0].get("hydra")])[0]
        arguments = hydra.proxy_arguments(master, port, options[self._number])
        of_mpi = manager.follow(arguments, self._ranks, self._attempt.workers)

        interface = network.interface_of(note["address"])
        shared = variables.of_network(master, master_port, interface, [each["address"] for each in notes])
        for number, rank in enumerate(self._ranks):
            given = self._place(rank) | shared | of_mpi[rank]
            self._workers[rank].berth = Berth(given, functools.partial(self._start, number))
        self._may_linger = len(self.stations) > 1
        self.settled.set()
        connection.close()
        while not self._disbanded.wait(_LINGER_INTERVAL):
            manager.listen(0)
        if self._may_linger:
            self._linger(manager)

    def _fenced_ports(self, note: Mapping[str, Any], notes: Sequence[Mapping[str, Any]]) -> set[int]:
        """Landlock knows ports and no hosts, so a port that is closed for one node's sake is closed on all."""
        if not any(each["confined"] for each in notes):
            return set()
        closed = {port for each in notes for port in each["in_use"]}
        first, last = note["ephemeral"]
        self._held.enter_context(network.withheld([port for port in closed if first <= port <= last], note["address"]))
        return network.open_ports([each["ephemeral"] for each in notes], closed, notes[0]["master_port"])

    def _linger(self, manager: hydra.Hydra) -> None:
        """If one node's part of Hydra went, the others would follow, and their ranks could not leave MPI cleanly."""
        if self._host:
            self._host.empty_shm()
        untrusted.remove(self.resume)
        while not self._dismissed.wait(_LINGER_INTERVAL):
            manager.listen(0)
            with contextlib.suppress(OperationalError, InterfaceError):
                if rendezvous.is_over(self._attempt):
                    return
            connection.close()

    def _start(self, number: int, folder: Path) -> Process:
        return Member(folder, self._host, number) if self._host else Process(folder, None)

    def _place(self, rank: int) -> dict[str, str]:
        attempt = self._workers[rank].attempt
        has_gpus = bool(attempt.gpu_indices) and not attempt.node.gpus_simulated
        return variables.of_place(rank, attempt.workers, self._ranks.index(rank), len(self._ranks), has_gpus=has_gpus)

    def _exchange(self, note: Mapping[str, Any], wanted: Callable[[list[Any]], list[Any]]) -> list[Any]:
        """Posts this node's note, and waits for the parts that `wanted` takes from the notes, in their order."""
        if len(self.stations) == 1:
            return wanted([note])
        self._persist(lambda: rendezvous.post(self._workers[self._ranks[0]].attempt, note))
        parts: list[Any] = []

        def missing() -> list[str]:
            stations = self._persist(lambda: rendezvous.stations(self._attempt))
            parts[:] = wanted([station.note for station in stations])
            return [f'the node "{each.name}"' for each, part in zip(stations, parts, strict=False) if not part]

        self._wait_for(missing)
        return parts

    def _wait_for(self, missing: Callable[[], list[str]]) -> None:
        """It has no limit: a build has its own, and a worker that fails or is lost has the others stopped."""
        began, told = time.monotonic(), False
        while names := missing():
            if not told and time.monotonic() - began >= _QUIET_SECONDS:
                self._say(f"Waiting for {', '.join(names)} to be ready.")
                told = True
            self._disbanded.wait(_LINGER_INTERVAL if told else _INTERVAL)
            self._check()

    def _say(self, text: str) -> None:
        attempt = self._workers[min(self._workers)].attempt if self._workers else self._attempt
        self._persist(lambda: attempts.note(attempt, text))

    def _check(self) -> None:
        if self._disbanded.is_set():
            raise _Disbanded

    def _persist(self, action: Callable[[], T]) -> T:
        while True:
            try:
                return action()
            except (OperationalError, InterfaceError):
                connection.close()
                self._disbanded.wait(1)
                self._check()
