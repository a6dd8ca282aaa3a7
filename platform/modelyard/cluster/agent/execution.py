"""One attempt on this node, from staging its files to recording how it ended."""

import contextlib
import logging
import socket
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from typing import TypeVar

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection

from modelyard.cluster.agent.checkpoints import Keeper
from modelyard.cluster.agent.isolation import create_folders
from modelyard.cluster.agent.launcher import Launcher
from modelyard.cluster.agent.log import Log
from modelyard.cluster.agent.monitor import out_of_memory
from modelyard.cluster.agent.output import Output
from modelyard.cluster.agent.stopping import Stopper, Verdict
from modelyard.cluster.kinds import Errand, Kind, kind_of
from modelyard.cluster.models import Attempt, Outcome
from modelyard.cluster.services import attempts
from modelyard.core.errors import Refusal
from modelyard.lifeline import describe_exit
from modelyard.sandbox import untrusted
from modelyard.sandbox.process import Process
from modelyard.workspace import Workspace

logger = logging.getLogger(__name__)

T = TypeVar("T")

_INTERVAL = 0.1
_LONGEST_REASON = 2000
_SHORT_GRACE = 10.0
_MOST_NAMED = 10


def short_grace() -> float:
    """The seconds that a process has between SIGTERM and its end, when it is the node that stops it."""
    return min(_SHORT_GRACE, float(settings.GRACE.total_seconds()))


class Execution(threading.Thread):
    def __init__(self, attempt_id: str, workspace: Workspace, launcher: Launcher) -> None:
        # A sandbox dies with the thread that started it, which is this one.
        super().__init__(name=f"attempt {attempt_id}", daemon=True)
        self.stopper = Stopper()
        self.preemptible = False
        self._attempt_id = attempt_id
        self._workspace = workspace
        self._launcher = launcher
        self._running = False

    def run(self) -> None:
        try:
            self._execute()
        except attempts.StaleAttempt:
            pass
        except Refusal as refusal:
            self._finish(Verdict(Outcome.FAILED, str(refusal)))
        except Exception as error:
            # Whatever went wrong, the attempt must end with a reason, and not wait for its lease to run out.
            logger.exception("Attempt %s could not be executed", self._attempt_id)
            self._finish(Verdict(Outcome.FAILED, f"The node could not run this: {error}"))
        finally:
            connection.close()
            for folder in (self._workspace.folder, self._workspace.sockets):
                untrusted.remove(folder)

    def _execute(self) -> None:
        workspace = self._workspace
        attempt = self._persist(lambda: Attempt.objects.select_related("workload", "node").get(pk=self._attempt_id))
        if attempt.ended_at:
            # Kinds know their attempt by the workload's count, which may be another's by now.
            return
        workload, kind = attempt.workload, kind_of(attempt.workload)
        self.preemptible = workload.preemptible
        if workload.needs_sandbox and (problem := self._launcher.isolation.problem):
            reason = f'The node "{attempt.node.name}" has no sandbox, so it runs only site admins\' code. {problem}'
            self._finish(Verdict(Outcome.FAILED, reason))
            return
        if isinstance(kind, Errand):
            self._perform(attempt, kind)
            return
        keeper = Keeper(attempt, workspace.checkpoints, scratch=workspace.folder.parent)

        def stage() -> None:
            untrusted.remove(workspace.folder)
            create_folders(workspace)
            kind.stage(workload, workspace.inputs)
            keeper.restore()

        self._persist(stage)
        if self.stopper.verdict:
            self._finish(self.stopper.verdict)
            return
        with keeper.saving_periodically():
            verdict = self._run_process(attempt, kind)

        # A worker that has succeeded starts again if one of the others must.
        succeeded = verdict.outcome == Outcome.SUCCEEDED
        if workload.workers > 1 or verdict.outcome in (Outcome.PREEMPTED, Outcome.LOST, Outcome.CRASHED):
            self._persist(keeper.save)
        record = None
        if succeeded:
            record = self._collect(attempt, kind)
        elif verdict.outcome == Outcome.FAILED and kind.collects_failures and workload.workers == 1:
            try:
                record = self._collect(attempt, kind)
            except attempts.StaleAttempt:
                raise
            except Exception as error:
                # Its own reason matters more to the user than this one.
                self._note(attempt, f"The outputs were not kept: {error}")
        self._finish(verdict, record)

    def _perform(self, attempt: Attempt, errand: Errand) -> None:
        scratch = self._workspace.folder

        def perform() -> None:
            untrusted.remove(scratch)
            scratch.mkdir()
            attempts.mark_running(attempt.pk)
            errand.perform(attempt, scratch)

        self._persist(perform)
        self._finish(Verdict(Outcome.SUCCEEDED, ""))

    def _run_process(self, attempt: Attempt, kind: Kind) -> Verdict:
        workload = attempt.workload
        with self._launcher.launched(attempt, kind, self._workspace, self.stopper) as process:
            if limit := workload.time_limit:
                verdict = Verdict(Outcome.FAILED, f"It reached its time limit of {_spell(limit)}, and was stopped.")
                self.stopper.stop_after(limit.total_seconds(), verdict, short_grace())
            output, log = Output(process.output), Log(attempt, settings.LOG_BYTES)
            try:
                self._supervise(process, kind, output, log)
            finally:
                ending = process.end()
                output.close()
            shm_bytes = process.shm().used
        self._persist(lambda: output.deliver(log))

        # After a signal, an exit with 0 may mean only that it has saved a checkpoint.
        if ending.stopped and self.stopper.verdict:
            return self.stopper.verdict
        if ending.status == 0 and not kind.serves:
            return Verdict(Outcome.SUCCEEDED, "")
        if 0 < workload.memory_mb * 2**20 <= shm_bytes:
            return out_of_memory(workload.memory_mb, shm_bytes)
        return self._diagnose(kind, ending.status, output.last_line)

    def _supervise(self, process: Process, kind: Kind, output: Output, log: Log) -> None:
        while True:
            # Should the database be away, the output keeps, and both writes are tried again on the next turn.
            with contextlib.suppress(OperationalError, InterfaceError):
                if not self._running and (not kind.serves or self._accepts_connections()):
                    attempts.mark_running(self._attempt_id)
                    self._running = True
                output.deliver(log)
            # A replica runs for months, and should not hold one of the database's connections meanwhile.
            connection.close()
            output.read(_INTERVAL)
            if process.has_ended():
                return

    def _accepts_connections(self) -> bool:
        with (
            contextlib.suppress(OSError),
            untrusted.socket_address(self._workspace.serve_socket) as address,
            socket.socket(socket.AF_UNIX) as probe,
        ):
            probe.setblocking(False)
            probe.connect(address)
            return True
        return False

    def _diagnose(self, kind: Kind, status: int, last_line: str) -> Verdict:
        ended = f"The process {describe_exit(status)}"
        if kind.serves and self._running:
            return Verdict(Outcome.LOST, f"{ended}.")
        if status < 0:
            return Verdict(Outcome.CRASHED, f"{ended}.")
        own_reason = untrusted.read_text(self._workspace.failure_file, 4 * _LONGEST_REASON)
        return Verdict(Outcome.FAILED, own_reason or (f"{ended}: {last_line}" if last_line else f"{ended}."))

    def _collect(self, attempt: Attempt, kind: Kind) -> Callable[[], None] | None:
        outputs = self._workspace.outputs
        for name in untrusted.disarm(outputs)[:_MOST_NAMED]:
            self._note(attempt, f'The output "{name}" was not kept: it is neither a file nor a link to another output.')
        return self._persist(lambda: kind.collect(attempt.workload, outputs))

    def _note(self, attempt: Attempt, text: str) -> None:
        self._persist(lambda: attempts.append_log(attempt.pk, _storable(f"[attempt {attempt.number}] {text}\n")))

    def _finish(self, verdict: Verdict, record: Callable[[], None] | None = None) -> None:
        reason = _storable(verdict.reason[:_LONGEST_REASON])
        self._persist(lambda: attempts.finish(self._attempt_id, verdict.outcome, reason, record))

    def _persist(self, action: Callable[[], T]) -> T:
        """Waits out an outage of the database, so that finished work is not lost to it."""
        while True:
            try:
                return action()
            except (OperationalError, InterfaceError) as error:
                logger.warning("Attempt %s waits for the database: %s", self._attempt_id, error)
                connection.close()
                time.sleep(1)


def _storable(text: str) -> str:
    """A file's name need not be Unicode, and PostgreSQL cannot store a NUL."""
    return text.encode(errors="replace").decode().replace("\0", "")


def _spell(span: timedelta) -> str:
    minutes, seconds = divmod(span.total_seconds(), 60)
    hours, minutes = divmod(minutes, 60)
    return " ".join(f"{count:g} {unit}" for count, unit in ((hours, "h"), (minutes, "min"), (seconds, "s")) if count)
