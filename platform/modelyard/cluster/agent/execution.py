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

from modelyard.cluster.agent import diagnosis
from modelyard.cluster.agent.checkpoints import Keeper
from modelyard.cluster.agent.isolation import create_folders
from modelyard.cluster.agent.launcher import Launcher
from modelyard.cluster.agent.log import Log
from modelyard.cluster.agent.monitor import out_of_memory
from modelyard.cluster.agent.output import Output
from modelyard.cluster.agent.stalls import Sentry
from modelyard.cluster.agent.stopping import Stopper, Verdict
from modelyard.cluster.agent.witness import Witness
from modelyard.cluster.durations import spell
from modelyard.cluster.failures import Failure
from modelyard.cluster.kinds import Errand, Kind, kind_of
from modelyard.cluster.models import Attempt, FailureKind, Outcome
from modelyard.cluster.preparation import STEP_LIMIT, Equipment
from modelyard.cluster.services import attempts
from modelyard.core.errors import Refusal
from modelyard.lifeline import describe_exit
from modelyard.sandbox import untrusted
from modelyard.sandbox.process import Ending, Process
from modelyard.workspace import Workspace

logger = logging.getLogger(__name__)

T = TypeVar("T")

_INTERVAL = 0.1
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
        self._preparing = self._running = self._personal = False
        self._witness = Witness(attempt_id, workspace.token)

    @property
    def is_session(self) -> bool:
        """A person's, and under way: it has files to save even when it is cancelled."""
        return self._running and self._personal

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
        self.preemptible, self._personal = workload.preemptible, kind.personal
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

        self._preparing = True
        with kind.equip(workload, self) as equipment:
            self._preparing = False
            self._witness.hide(equipment.secrets)
            self.persist(stage)
            self.check()
            with keeper.saving_periodically():
                verdict = self._run_process(attempt, kind, equipment)

        # A worker that has succeeded starts again if one of the others must.
        succeeded = verdict.outcome == Outcome.SUCCEEDED
        retries = verdict.outcome == Outcome.FAILED and workload.would_retry
        if workload.workers > 1 or retries or verdict.outcome in (Outcome.PREEMPTED, Outcome.LOST, Outcome.CRASHED):
            self.persist(keeper.save)
        record = None
        if succeeded:
            record = self._collect(attempt, kind)
        elif verdict.outcome == Outcome.FAILED and kind.collects_failures and workload.workers == 1 and not retries:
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
    def step(
        self, module: str, stage: Callable[[Path], None], equipment: Equipment, limit: timedelta = STEP_LIMIT
    ) -> Iterator[Path]:
        folders = [
            folder.with_name(f"{folder.name}-step") for folder in (self._workspace.folder, self._workspace.sockets)
        ]
        workspace = Workspace(folders[0], folders[1], token="")

        def stage_afresh() -> None:
            untrusted.remove(workspace.folder)
            create_folders(workspace)
            stage(workspace.inputs)

        self._witness.hide(equipment.secrets)
        try:
            self.persist(stage_afresh)
            self.check()
            with self._launcher.step(self.attempt, module, workspace, self.stopper, equipment) as process:
                self._stop_after(limit, f"One of its steps did not end within {spell(limit)}, and was stopped.")
                ending = self._see_out(process, None)
            self.check()
            if ending.status != 0:
                raise _Ended(self._witness.diagnose(workspace, ending.status))
            self._witness.acquit()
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
        with self._launcher.launched(self, kind, self.stopper, equipment) as process:
            if limit := workload.time_limit:
                self._stop_after(limit, f"It reached its time limit of {spell(limit)}, and was stopped.")
            ending = self._see_out(process, kind)
            shm_bytes = process.shm().used // process.sharers

        # After a signal, an exit with 0 may mean only that it has saved a checkpoint.
        if ending.stopped and self.stopper.verdict:
            return self.stopper.verdict
        if ending.status == 0 and not kind.serves:
            self._witness.acquit()
            return Verdict(Outcome.SUCCEEDED, "")
        if 0 < workload.memory_mb * 2**20 <= shm_bytes:
            return out_of_memory(workload.memory_mb, shm_bytes)
        verdict = self._witness.diagnose(self._workspace, ending.status)
        if kind.serves and self._running:
            return Verdict(Outcome.LOST, f"The process {describe_exit(ending.status)}.", verdict.failure)
        return verdict

    def _stop_after(self, limit: timedelta, reason: str) -> None:
        verdict = Verdict(Outcome.FAILED, reason, Failure(FailureKind.TIME_LIMIT))
        self.stopper.stop_after(limit.total_seconds(), verdict, short_grace())

    def _see_out(self, process: Process, kind: Kind | None) -> Ending:
        output = self._witness.listen(process.output)
        try:
            self._supervise(process, kind, output)
        finally:
            ending = process.end()
            output.close()
        self.persist(lambda: self._witness.take_the_rest(output, self._log))
        return ending

    def _supervise(self, process: Process, kind: Kind | None, output: Output) -> None:
        """Without a kind, the process is a step, during which the workload is still starting."""
        # It is the job of a server, and of a person's session, to wait.
        may_hang = not (kind and (kind.serves or kind.personal))
        # The others wait asleep for a leader, which may well be busy in the kernel, reading files.
        sentry = Sentry(self.attempt, polls=not kind.led) if kind and may_hang else None
        while True:
            # Should the database be away, the output keeps, and the writes are tried again on the next turn.
            with contextlib.suppress(OperationalError, InterfaceError):
                if kind and not self._running and (not kind.serves or self._accepts_connections()):
                    attempts.mark_running(self._attempt_id)
                    self._running = True
                output.deliver(self._log)
                if may_hang:
                    computed_at = self._launcher.monitor.active_at(self._attempt_id)
                    self._witness.look_for_life(max(output.written_at, computed_at))
                    if sentry:
                        sentry.look(process.pid, output.written_at, computed_at)
            # A replica runs for months, and should not hold one of the database's connections meanwhile.
            connection.close()
            self._witness.count_kills()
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
        self.persist(lambda: attempts.note(attempt, self._witness.masked(text)))

    def _finish(self, verdict: Verdict, record: Callable[[], None] | None = None) -> None:
        verdict = diagnosis.in_preparation(verdict) if self._preparing else verdict
        outcome, reason, failure = self._witness.for_the_record(verdict)
        self.persist(lambda: attempts.finish(self._attempt_id, outcome, reason, record, failure))

    def persist(self, action: Callable[[], T]) -> T:
        """Waits out an outage of the database, so that finished work is not lost to it."""
        while True:
            try:
                return action()
            except (OperationalError, InterfaceError) as error:
                logger.warning("Attempt %s waits for the database: %s", self._attempt_id, error)
                connection.close()
                time.sleep(1)
