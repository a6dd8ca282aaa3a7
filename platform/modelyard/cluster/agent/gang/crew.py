"""The workers of one gang that are on this node, with the sandbox and the Hydra that they share.

The crew waits until all of its workers are staged, and then keeps step with the other nodes through three rounds:
each makes its sandbox, the first starts mpiexec, and each starts its proxy. Every worker is then given its `Berth`. If
any node has a problem in any round, all workers run apart instead, each in a sandbox of its own.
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
_TENDING_INTERVAL = 0.25
_LINGER_INTERVAL = 1.0
_QUIET_SECONDS = 10.0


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


class _Apart(Exception):
    """A node has this problem."""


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
        self._withheld = network.Withheld((), network.LOOPBACK)
        self._note: dict[str, Any] = {"round": 0}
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

    def is_spent(self) -> bool:
        """It has yet to notice that its whole gang has ended."""
        return self.is_alive() and self._disbanded.is_set() and rendezvous.is_over(self._attempt)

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
        try:
            self._round(self._make_sandbox)
            self._round(self._start_mpiexec)
            self._round(self._start_proxy)
        except _Apart as apart:
            self._run_apart(str(apart))
        else:
            self._run_together()

    def _lay_out(self) -> None:
        untrusted.remove(self._folder)
        for name in (self.resume.name, "tmp", "hydra", "seats"):
            (self._folder / name).mkdir(parents=True)
        with checkpoints.reading(self._attempt, rank=0) as stored:
            if stored is not None:
                archive.unpack(stored, self.resume)
        if (tool := self._isolation.bubblewrap) and tool.user is not None:
            untrusted.hand_over(self._folder, tool.user)

    def _round(self, act: Callable[[], Mapping[str, Any]]) -> None:
        """Adds what `act` gives to this node's note, and waits until every node has got as far."""
        name = self.stations[self._number].name
        try:
            self._note |= act()
        except (network.Closed, hydra.Failed) as error:
            self._note["problem"] = f'The node "{name}" {error}'
        except Unavailable as error:
            self._note["problem"] = f'The node "{name}" cannot make a sandbox for several workers. {error}'
        self._note["round"] += 1
        self._notes: Sequence[Mapping[str, Any]] = [self._note]
        if len(self.stations) > 1:
            self._persist(lambda: rendezvous.post(self._workers[self._ranks[0]].attempt, self._note))
            self._wait_for(self._nodes_behind)
        if problems := [note["problem"] for note in self._notes if "problem" in note]:
            raise _Apart(problems[0])

    def _nodes_behind(self) -> list[str]:
        stations = self._persist(lambda: rendezvous.stations(self._attempt))
        self._notes = [station.note for station in stations]
        # A node that has met a problem takes part in no later round.
        due = 1 if any("problem" in note for note in self._notes) else self._note["round"]
        return [f'the node "{each.name}"' for each in stations if each.note.get("round", 0) < due]

    def _make_sandbox(self) -> dict[str, Any]:
        tool, across = self._isolation.bubblewrap, len(self.stations) > 1
        if hydra.programs() is None:
            raise hydra.Failed("lacks MPICH's hydra_pmi_proxy, which comes with the package `mpich`.")
        note = self._of_the_network() if across else {"address": network.LOOPBACK, "confined": False}
        if self._number == 0:
            note["master_port"] = self._held.enter_context(network.master_port(is_private=bool(tool) and not across))
        if tool:
            seats = Mount(self._folder / "seats", INSIDE / "seats", writable=True)
            hydras = Sandbox(tool, self._isolation.files, self._folder / "hydra", shm_bytes=0, mounts=(seats,))
            members = [*filter(None, (self._workers[rank].sandbox for rank in self._ranks)), hydras]
            host = Host(self._workers[self._ranks[0]].home, self._folder / "tmp", members, shares_network=across)
            self._host = self._held.enter_context(host)
        return note

    def _of_the_network(self) -> dict[str, Any]:
        own = self.stations[self._number]
        sandboxed, workload = bool(self._isolation.bubblewrap), self._attempt.workload
        return {
            "confined": network.is_confined(sandboxed=sandboxed, untrusted=workload.needs_sandbox),
            "address": network.own_address(own.relay, [each.relay for each in self.stations if each is not own]),
            "ephemeral": network.ephemeral_ports(),
            "in_use": sorted(network.ports_in_use(self._web_url, self._persist(rendezvous.relays))),
        }

    def _start_mpiexec(self) -> dict[str, Any]:
        ports = self._fenced_ports()
        if self._host:
            self._host.begin(ports if self._note["confined"] else None)
        seats, start = self._folder / "seats", functools.partial(self._start, len(self._ranks), Path("/"))
        self._hydra = hydra.Hydra(start, seats, self._isolation.seen_folder("seats", seats), self._check)
        self._held.enter_context(self._hydra)
        counts = [len(station.ranks) for station in self.stations]
        return {"hydra": self._hydra.lead(self._note["address"], counts)} if self._number == 0 else {}

    def _fenced_ports(self) -> set[int]:
        """Landlock knows ports and no hosts, so a port that is closed for one node's sake is closed on all."""
        if not any(note["confined"] for note in self._notes):
            return set()
        closed = {port for note in self._notes for port in note["in_use"]}
        first, last = self._note["ephemeral"]
        at_risk = [port for port in closed if first <= port <= last]
        self._withheld = self._held.enter_context(network.Withheld(at_risk, self._note["address"]))
        return network.open_ports([note["ephemeral"] for note in self._notes], closed, self._notes[0]["master_port"])

    def _start_proxy(self) -> dict[str, Any]:
        port, options = self._notes[0]["hydra"]
        arguments = hydra.proxy_arguments(self._notes[0]["address"], port, options[self._number])
        self._of_mpi = self._hydra.follow(arguments, self._ranks, self._attempt.workers)
        return {}

    def _run_apart(self, problem: str) -> None:
        self._held.close()
        if self._number == 0:
            self._say(f"The workers run apart, and cannot reach each other. {problem}")
        for rank in self._ranks:
            self._workers[rank].berth = Berth(self._place(rank) | {"MODELYARD_GANG_PROBLEM": problem})
        self.settled.set()
        connection.close()
        self._disbanded.wait()

    def _run_together(self) -> None:
        addresses, interface = [note["address"] for note in self._notes], network.interface_of(self._note["address"])
        shared = variables.of_network(addresses[0], self._notes[0]["master_port"], interface, addresses)
        for number, rank in enumerate(self._ranks):
            given = self._place(rank) | shared | self._of_mpi[rank]
            self._workers[rank].berth = Berth(given, functools.partial(self._start, number))
        self._may_linger = len(self.stations) > 1
        # A worker that left before this line waits for this thread, which must then not wait for that worker's end.
        self._check()
        self.settled.set()
        connection.close()
        while not self._disbanded.wait(_TENDING_INTERVAL):
            self._tend()
        if self._may_linger:
            self._linger()

    def _tend(self) -> None:
        self._hydra.listen(0)
        self._withheld.renew()
        if death := self._hydra.death():
            # Workers that use no MPI do not need it, so the gang is left running.
            outlook = "Workers that use MPI will crash as they enter or leave it, and the gang will then resume."
            with contextlib.suppress(_Disbanded, attempts.StaleAttempt):
                self._say(f'On the node "{self.stations[self._number].name}", {death}. {outlook}')
            connection.close()

    def _linger(self) -> None:
        """If one node's part of Hydra went, the others would follow, and their ranks could not leave MPI cleanly."""
        if self._host:
            self._host.empty_shm()
        untrusted.remove(self.resume)
        while not self._dismissed.wait(_LINGER_INTERVAL):
            self._hydra.listen(0)
            with contextlib.suppress(OperationalError, InterfaceError):
                if rendezvous.is_over(self._attempt):
                    return
            connection.close()

    def _start(self, number: int, folder: Path) -> Process:
        return Member(folder, self._host, number) if self._host else Process(folder, None)

    def _place(self, rank: int) -> dict[str, str]:
        attempt = self._workers[rank].attempt
        has_gpus = bool(attempt.gpu_indices) and not attempt.node.gpus_simulated
        return variables.of_place(rank, [station.ranks for station in self.stations], has_gpus=has_gpus)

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
        self._withheld.renew()

    def _persist(self, action: Callable[[], T]) -> T:
        while True:
            try:
                return action()
            except (OperationalError, InterfaceError):
                connection.close()
                self._disbanded.wait(1)
                self._check()
