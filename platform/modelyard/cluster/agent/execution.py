"""One attempt on this node, from staging its files to recording how it ended."""

import contextlib
import logging
import socket
import threading
import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from pathlib import Path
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
from modelyard.cluster.preparation import Equipment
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


class _Ended(Exception):
    """The attempt is over before its own process has started."""

    def __init__(self, verdict: Verdict) -> None:
        self.verdict = verdict


class Execution(threading.Thread):
    """It is also the `Preparer` of its kind."""

    attempt: Attempt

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
        except _Ended as ended:
            self._finish(ended.verdict)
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
        attempt = self.persist(lambda: Attempt.objects.select_related("workload", "node").get(pk=self._attempt_id))
        if attempt.ended_at:
            # Kinds know their attempt by the workload's count, which may be another's by now.
            return
        workload, kind = attempt.workload, kind_of(attempt.workload)
        self.attempt, self._log = attempt, Log(attempt, settings.LOG_BYTES)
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

        with kind.equip(workload, self) as equipment:
            self.persist(stage)
            self.check()
            with keeper.saving_periodically():
                verdict = self._run_process(attempt, kind, equipment)

        # A worker that has succeeded starts again if one of the others must.
        succeeded = verdict.outcome == Outcome.SUCCEEDED
        if workload.workers > 1 or verdict.outcome in (Outcome.PREEMPTED, Outcome.LOST, Outcome.CRASHED):
            self.persist(keeper.save)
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

    @property
    def workspace(self) -> Workspace:
        return self._workspace

    def seen(self, name: str, folder: Path) -> Path:
        return self._launcher.isolation.seen_folder(name, folder)

    def say(self, text: str) -> None:
        self._note(self.attempt, text)

    def check(self) -> None:
        if self.stopper.verdict:
            raise _Ended(self.stopper.verdict)

    @contextlib.contextmanager
    def step(self, module: str, stage: Callable[[Path], None], equipment: Equipment) -> Iterator[Path]:
        folders = [
            folder.with_name(f"{folder.name}-step") for folder in (self._workspace.folder, self._workspace.sockets)
        ]
        workspace = Workspace(folders[0], folders[1], token="")

        def stage_afresh() -> None:
            untrusted.remove(workspace.folder)
            create_folders(workspace)
            stage(workspace.inputs)

        try:
            self.persist(stage_afresh)
            self.check()
            with self._launcher.step(self.attempt, module, workspace, self.stopper, equipment) as process:
                output = Output(process.output)
                try:
                    self._supervise(process, None, output)
                finally:
                    ending = process.end()
                    output.close()
            self.persist(lambda: output.deliver(self._log))
            self.check()
            if ending.status != 0:
                raise _Ended(_diagnose(workspace, ending.status, output.last_line))
            untrusted.disarm(workspace.outputs)
            yield workspace.outputs
        finally:
            for folder in folders:
                untrusted.remove(folder)

    def _perform(self, attempt: Attempt, errand: Errand) -> None:
        scratch = self._workspace.folder

        def perform() -> None:
            untrusted.remove(scratch)
            scratch.mkdir()
            attempts.mark_running(attempt.pk)
            errand.perform(attempt, scratch)

        self.persist(perform)
        self._finish(Verdict(Outcome.SUCCEEDED, ""))

    def _run_process(self, attempt: Attempt, kind: Kind, equipment: Equipment) -> Verdict:
        workload = attempt.workload
        with self._launcher.launched(attempt, kind, self._workspace, self.stopper, equipment) as process:
            if limit := workload.time_limit:
                verdict = Verdict(Outcome.FAILED, f"It reached its time limit of {_spell(limit)}, and was stopped.")
                self.stopper.stop_after(limit.total_seconds(), verdict, short_grace())
            output = Output(process.output)
            try:
                self._supervise(process, kind, output)
            finally:
                ending = process.end()
                output.close()
            shm_bytes = process.shm().used
        self.persist(lambda: output.deliver(self._log))

        # After a signal, an exit with 0 may mean only that it has saved a checkpoint.
        if ending.stopped and self.stopper.verdict:
            return self.stopper.verdict
        if ending.status == 0 and not kind.serves:
            return Verdict(Outcome.SUCCEEDED, "")
        if 0 < workload.memory_mb * 2**20 <= shm_bytes:
            return out_of_memory(workload.memory_mb, shm_bytes)
        if kind.serves and self._running:
            return Verdict(Outcome.LOST, f"The process {describe_exit(ending.status)}.")
        return _diagnose(self._workspace, ending.status, output.last_line)

    def _supervise(self, process: Process, kind: Kind | None, output: Output) -> None:
        """Without a kind, the process is a step, during which the workload is still starting."""
        while True:
            # Should the database be away, the output keeps, and both writes are tried again on the next turn.
            with contextlib.suppress(OperationalError, InterfaceError):
                if kind and not self._running and (not kind.serves or self._accepts_connections()):
                    attempts.mark_running(self._attempt_id)
                    self._running = True
                output.deliver(self._log)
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

    def _collect(self, attempt: Attempt, kind: Kind) -> Callable[[], None] | None:
        outputs = self._workspace.outputs
        for name in untrusted.disarm(outputs)[:_MOST_NAMED]:
            self._note(attempt, f'The output "{name}" was not kept: it is neither a file nor a link to another output.')
        return self.persist(lambda: kind.collect(attempt.workload, outputs))

    def _note(self, attempt: Attempt, text: str) -> None:
        self.persist(lambda: attempts.append_log(attempt.pk, _storable(f"[attempt {attempt.number}] {text}\n")))

    def _finish(self, verdict: Verdict, record: Callable[[], None] | None = None) -> None:
        reason = _storable(verdict.reason[:_LONGEST_REASON])
        self.persist(lambda: attempts.finish(self._attempt_id, verdict.outcome, reason, record))

    def persist(self, action: Callable[[], T]) -> T:
        """Waits out an outage of the database, so that finished work is not lost to it."""
        while True:
            try:
                return action()
            except (OperationalError, InterfaceError) as error:
                logger.warning("Attempt %s waits for the database: %s", self._attempt_id, error)
                connection.close()
                time.sleep(1)


def _diagnose(workspace: Workspace, status: int, last_line: str) -> Verdict:
    ended = f"The process {describe_exit(status)}"
    if status < 0:
        return Verdict(Outcome.CRASHED, f"{ended}.")
    own_reason = untrusted.read_text(workspace.failure_file, 4 * _LONGEST_REASON)
    return Verdict(Outcome.FAILED, own_reason or (f"{ended}: {last_line}" if last_line else f"{ended}."))


def _storable(text: str) -> str:
    """A file's name need not be Unicode, and PostgreSQL cannot store a NUL."""
    return text.encode(errors="replace").decode().replace("\0", "")


def _spell(span: timedelta) -> str:
    minutes, seconds = divmod(span.total_seconds(), 60)
    hours, minutes = divmod(minutes, 60)
    return " ".join(f"{count:g} {unit}" for count, unit in ((hours, "h"), (minutes, "min"), (seconds, "s")) if count)
