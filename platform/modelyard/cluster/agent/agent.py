"""Holds a node's executions, renews their leases, and stops those that are no longer wanted."""

import logging
import os
import threading
import time
from dataclasses import asdict
from pathlib import Path
from typing import ClassVar, Self

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection

from modelyard.cluster.agent import gpus
from modelyard.cluster.agent.execution import Execution
from modelyard.cluster.agent.folders import NodeFolders
from modelyard.cluster.agent.relay import Relay
from modelyard.cluster.services import attempts, nodes

logger = logging.getLogger(__name__)

_INTERVAL = 0.25
_STOP_PATIENCE = 5.0


class Agent:
    """A context manager. Workloads are killed when it is left, and die by themselves if its process does."""

    _current: ClassVar["Agent | None"] = None

    def __init__(self, name: str, work_dir: Path) -> None:
        self._name = name
        self._folders = NodeFolders(work_dir)
        self._relay = Relay(web_host=settings.LOCAL_HOST.strip("[]"), web_port=settings.PORT)
        self._executions: dict[str, Execution] = {}
        self._lock = threading.Lock()
        self._leaving = threading.Event()
        self._watcher = threading.Thread(target=self._watch, name="agent", daemon=True)

    @classmethod
    def current(cls) -> "Agent":
        if cls._current is None:
            raise RuntimeError("This process has no agent; a node's worker is started by `modelyard up`.")
        return cls._current

    def __enter__(self) -> Self:
        self._folders.reset()
        self._gpus = gpus.Survey() if settings.SIMULATED_GPUS else gpus.survey()
        for complaint in self._gpus.complaints:
            logger.warning("%s", complaint)
        self.node = nodes.join(
            self._name,
            cores=_cores(),
            simulated_gpus=settings.SIMULATED_GPUS,
            relay=self._relay.start(),
            gpu_checks=[asdict(check) for check in self._gpus.checks],
            gpu_problem=self._gpus.problem,
        )
        self._watcher.start()
        Agent._current = self
        return self

    def __exit__(self, *exception: object) -> None:
        Agent._current = None
        self._leaving.set()
        self._watcher.join(_STOP_PATIENCE)
        try:
            # First, or the scheduler would hand the requeued work straight back to this node.
            nodes.leave(self.node.pk)
        finally:
            executions = self._unfinished().values()
            for execution in executions:
                execution.stop(f'The node "{self._name}" was shut down.')
            for execution in executions:
                execution.join(_STOP_PATIENCE)
            self._relay.stop()
            self._folders.remove()

    def launch(self, attempt_id: str) -> None:
        try:
            token = attempts.claim(attempt_id, self.node.pk)
        finally:
            connection.close()
        if token is not None:
            workspace = self._folders.workspace(attempt_id, token)
            execution = Execution(attempt_id, workspace, self._relay, self._gpus.offered)
            with self._lock:
                self._executions[attempt_id] = execution
                execution.start()

    def _unfinished(self) -> dict[str, Execution]:
        with self._lock:
            self._executions = {id: execution for id, execution in self._executions.items() if execution.is_alive()}
            return dict(self._executions)

    def _watch(self) -> None:
        renewed_at, reachable = time.monotonic(), True
        while not self._leaving.wait(_INTERVAL):
            executions = self._unfinished()
            try:
                if time.monotonic() - renewed_at >= settings.LEASE.total_seconds() / 6:
                    nodes.renew(self.node.pk, executions)
                    renewed_at = time.monotonic()
                for attempt_id in executions.keys() - nodes.still_wanted(executions):
                    executions[attempt_id].stop("The attempt was no longer wanted.")
                reachable = True
            except DatabaseError as error:
                # The processes go on: a replica can still answer, and the outage may be the database's own.
                if reachable:
                    logger.warning("The agent cannot reach the database, and keeps its workloads running: %s", error)
                reachable = False
                connection.close()
        connection.close()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
