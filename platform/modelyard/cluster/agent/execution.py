"""One attempt on this node, from staging its files to recording how it ended."""

import contextlib
import logging
import shutil
import socket
import threading
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

from django.db import InterfaceError, OperationalError, connection

from modelyard.cluster.agent.output import Output
from modelyard.cluster.agent.relay import Relay
from modelyard.cluster.agent.variables import gpu_variables, process_variables
from modelyard.cluster.auth import relay_ticket
from modelyard.cluster.kinds import Kind, kind_of
from modelyard.cluster.models import Attempt, Outcome
from modelyard.cluster.services import attempts
from modelyard.lifeline import Child, describe_exit
from modelyard.workspace import Workspace

logger = logging.getLogger(__name__)

T = TypeVar("T")

_INTERVAL = 0.1
_LONGEST_REASON = 2000


class Execution(threading.Thread):
    def __init__(self, attempt_id: str, workspace: Workspace, relay: Relay, gpus: Sequence[str]) -> None:
        """`gpus` are the real ones that the node offers, of which the attempt gets those that it was given."""
        super().__init__(name=f"attempt {attempt_id}", daemon=True)
        self._attempt_id = attempt_id
        self._workspace = workspace
        self._relay = relay
        self._gpus = gpus
        self._stop_reason = ""
        self._running = False

    def stop(self, reason: str) -> None:
        """Kills the process. The workload is requeued with this reason, unless it was cancelled or has moved on."""
        self._stop_reason = self._stop_reason or reason

    def run(self) -> None:
        try:
            self._execute()
        except attempts.StaleAttempt:
            pass
        except Exception as error:
            # Whatever went wrong, the attempt must end with a reason, and not wait for its lease to run out.
            logger.exception("Attempt %s could not be executed", self._attempt_id)
            self._finish(Outcome.FAILED, f"The node could not run this: {error}")
        finally:
            connection.close()
            for folder in (self._workspace.folder, self._workspace.sockets):
                shutil.rmtree(folder, ignore_errors=True)

    def _execute(self) -> None:
        workspace = self._workspace
        attempt = self._persist(lambda: Attempt.objects.select_related("workload", "node").get(pk=self._attempt_id))
        kind = kind_of(attempt.workload)

        def stage() -> None:
            shutil.rmtree(workspace.folder, ignore_errors=True)
            own = (workspace.inputs, workspace.outputs, workspace.checkpoints, workspace.folder / "tmp")
            for folder in (*own, workspace.sockets):
                folder.mkdir(parents=True, exist_ok=True)
            kind.stage(attempt.workload, workspace.inputs)

        self._persist(stage)
        with self._relay.attached(attempt.pk, workspace, relay_ticket(attempt.pk)):
            child = Child(kind.module, self._environment(attempt), folder=workspace.folder, capture=True)
            output = Output(child)
            try:
                self._supervise(child, kind, output)
            finally:
                status = child.kill()
                output.close()
        self._persist(lambda: output.deliver(self._append_log))

        if self._stop_reason:
            self._finish(Outcome.LOST, self._stop_reason)
        elif status == 0 and not kind.serves:
            record = self._persist(lambda: kind.collect(attempt.workload, workspace.outputs))
            self._finish(Outcome.SUCCEEDED, "", record)
        else:
            self._finish(*self._diagnose(kind, status, output.last_line))

    def _environment(self, attempt: Attempt) -> dict[str, str]:
        devices = [] if attempt.node.gpus_simulated else [self._gpus[index] for index in attempt.gpu_indices]
        identity = {
            "KEEL_CHECKPOINT_DIR": str(self._workspace.checkpoints),
            "MODELYARD_CHECKPOINT_DIR": str(self._workspace.checkpoints),
            "MODELYARD_PROJECT": attempt.workload.project_id,
            "MODELYARD_WORKLOAD": attempt.workload_id,
            "MODELYARD_ATTEMPT": str(attempt.number),
            "MODELYARD_RANK": str(attempt.rank),
            "MODELYARD_WORKERS": str(attempt.workload.workers),
        }
        given = process_variables(self._workspace.folder) | gpu_variables(devices) | self._workspace.to_environment()
        return given | identity

    def _supervise(self, child: Child, kind: Kind, output: Output) -> None:
        while child.process.poll() is None and not self._stop_reason:
            # Should the database be away, the output keeps, and both writes are tried again on the next turn.
            with contextlib.suppress(OperationalError, InterfaceError):
                if not self._running and (not kind.serves or self._accepts_connections()):
                    attempts.mark_running(self._attempt_id)
                    self._running = True
                output.deliver(self._append_log)
            # A replica runs for months, and should not hold one of the database's connections meanwhile.
            connection.close()
            output.read(_INTERVAL)

    def _accepts_connections(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self._workspace.serve_socket)) == 0

    def _diagnose(self, kind: Kind, status: int, last_line: str) -> tuple[Outcome, str]:
        ended = f"The process {describe_exit(status)}"
        if kind.serves and self._running:
            return Outcome.LOST, f"{ended}."
        if status < 0:
            return Outcome.CRASHED, f"{ended}."
        if self._workspace.failure_file.is_file():
            return Outcome.FAILED, self._workspace.failure_file.read_text(encoding="utf-8", errors="replace")
        return Outcome.FAILED, f"{ended}: {last_line}" if last_line else f"{ended}."

    def _append_log(self, text: str) -> None:
        attempts.append_log(self._attempt_id, text)

    def _finish(self, outcome: Outcome, reason: str, record: Callable[[], None] | None = None) -> None:
        reason = reason[:_LONGEST_REASON].replace("\0", "")
        self._persist(lambda: attempts.finish(self._attempt_id, outcome, reason, record))

    def _persist(self, action: Callable[[], T]) -> T:
        """Waits out an outage of the database, so that finished work is not lost to it."""
        while True:
            try:
                return action()
            except (OperationalError, InterfaceError) as error:
                logger.warning("Attempt %s waits for the database: %s", self._attempt_id, error)
                connection.close()
                time.sleep(1)
