"""Gives an attempt's process its hardware, its variables and its ways out."""

import contextlib
import math
import socket
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from modelyard.cluster.agent import gpus, variables
from modelyard.cluster.agent.caches import Caches
from modelyard.cluster.agent.gang.crews import Crews
from modelyard.cluster.agent.isolation import Isolation
from modelyard.cluster.agent.monitor import Monitor
from modelyard.cluster.agent.proxy import USUAL, Terms
from modelyard.cluster.agent.relay import Relay
from modelyard.cluster.agent.stopping import Stopper
from modelyard.cluster.auth import relay_ticket
from modelyard.cluster.kinds import Kind
from modelyard.cluster.models import WHOLE, Attempt
from modelyard.cluster.preparation import Equipment, Preparer
from modelyard.cluster.services import hangs
from modelyard.sandbox.process import Process
from modelyard.workspace import MEMORY_VARIABLE, Workspace


@dataclass(frozen=True)
class Launcher:
    isolation: Isolation
    offered: Sequence[gpus.Offer]
    relay: Relay
    monitor: Monitor
    caches: Caches
    results: Caches
    crews: Crews

    @contextlib.contextmanager
    def launched(self, preparer: Preparer, kind: Kind, stopper: Stopper, equipment: Equipment) -> Iterator[Process]:
        attempt, workspace = preparer.attempt, preparer.workspace
        workload = attempt.workload
        offers = [] if attempt.node.gpus_simulated else [self.offered[index] for index in attempt.gpu_indices]
        users_code = kind.users_code or equipment.users_code
        # Nothing that a member's script wrote is run by the project's built-in replicas, or beside someone's home.
        writers = workload.owner_id if kind.personal else "scripts" if users_code else "built-in"
        owner = f"{workload.project_id}-{writers}"
        given = self._variables(attempt, users_code, self.isolation.seen(workspace), offers)
        with (
            socket.create_server(str(workspace.api_socket), family=socket.AF_UNIX) as api_socket,
            self.caches.lent(owner) as cache,
            self.results.lent(workload.project_id) if kind.caches_results else contextlib.nullcontext() as results,
            contextlib.nullcontext() if equipment.apart else self.crews.opener(preparer, users_code) as opener,
            self.isolation.start(
                workspace,
                kind.module,
                {**given, **self._bound(results), **equipment.variables},
                memory_mb=workload.memory_mb,
                devices=gpus.device_files(offers),
                cache=cache,
                results=results,
                shown=equipment.shown,
                writable=equipment.writable,
                opener=opener,
            ) as process,
            stopper.holding(process),
            self.monitor.watching(attempt, process, stopper, equipment.on_memory_kill),
            self._relayed(attempt, process, workspace, api_socket, Terms(equipment.hosts, equipment.offline)),
        ):
            yield process

    @contextlib.contextmanager
    def step(
        self, attempt: Attempt, module: str, workspace: Workspace, stopper: Stopper, equipment: Equipment
    ) -> Iterator[Process]:
        """A process that prepares for the attempt's own."""
        with (
            socket.create_server(str(workspace.api_socket), family=socket.AF_UNIX) as api_socket,
            self.isolation.start(
                workspace,
                module,
                {**variables.gpu_variables([]), **equipment.variables},
                shown=equipment.shown,
                writable=equipment.writable,
            ) as process,
            stopper.holding(process),
            self.monitor.watching(attempt, process, stopper),
            equipment.gate(process.proxy) if equipment.gate else self._relayed(attempt, process, workspace, api_socket),
        ):
            if equipment.gate:
                process.api.close()
                api_socket.close()
            yield process

    def _relayed(
        self, attempt: Attempt, process: Process, workspace: Workspace, api_socket: socket.socket, terms: Terms = USUAL
    ) -> contextlib.AbstractContextManager[None]:
        return self.relay.attached(
            attempt.pk, relay_ticket(attempt.pk), process, api_socket, workspace.serve_socket, terms
        )

    def _bound(self, results: Path | None) -> dict[str, str]:
        """A project trims its own results to half of the room, so that one alone never has them all dropped."""
        return {"MODELYARD_RESULT_CACHE_BYTES": str(self.results.most_bytes // 2)} if results else {}

    @staticmethod
    def _variables(attempt: Attempt, users_code: bool, seen: Workspace, offers: Sequence[gpus.Offer]) -> dict[str, str]:
        workload = attempt.workload
        given = {
            "KEEL_CHECKPOINT_DIR": str(seen.checkpoints),
            "MODELYARD_CHECKPOINT_DIR": str(seen.checkpoints),
            "MODELYARD_PROJECT": workload.project_id,
            "MODELYARD_WORKLOAD": workload.pk,
            "MODELYARD_ATTEMPT": str(attempt.number),
            "MODELYARD_RANK": str(attempt.rank),
            "MODELYARD_WORKERS": str(attempt.workers),
            MEMORY_VARIABLE: str(workload.memory_mb),
            **hangs.variables(attempt),
        }
        # A built-in run asks for one CPU so that it is easy to place, and may use whatever else is idle.
        if users_code:
            given |= variables.thread_variables(min(max(math.ceil(workload.millicpus / 1000), 1), attempt.node.cores))
        return given | variables.gpu_variables([offer.selector for offer in offers], workload.gpu_quarters / WHOLE)
