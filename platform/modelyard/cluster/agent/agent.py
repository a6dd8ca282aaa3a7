"""Holds a node's executions, renews their leases, and stops those that are no longer wanted."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import ClassVar, Self
from urllib.parse import urlsplit

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection
from django.utils import timezone

from modelyard import egress
from modelyard.cluster.agent import gpus, machine, monitor
from modelyard.cluster.agent.caches import Caches
from modelyard.cluster.agent.execution import Execution, short_grace
from modelyard.cluster.agent.folders import NodeFolders
from modelyard.cluster.agent.gang.crews import Crews
from modelyard.cluster.agent.isolation import Isolation
from modelyard.cluster.agent.launcher import Launcher
from modelyard.cluster.agent.proxy import Proxy
from modelyard.cluster.agent.relay import Relay
from modelyard.cluster.agent.stopping import Verdict
from modelyard.cluster.models import Attempt, Outcome
from modelyard.cluster.services import attempts, checkpoints, nodes

logger = logging.getLogger(__name__)

_INTERVAL = 0.25
# For saving the checkpoints and recording the ends, once the processes have had their grace.
_STOP_PATIENCE = 12.0
_UNWANTED = Verdict(Outcome.CANCELLED, "The attempt was no longer wanted.")


def establish_isolation(*secret: Path) -> Isolation:
    if not settings.SANDBOX:
        return Isolation("It is switched off by MODELYARD_SANDBOX.")
    folders = map(Path, (settings.DATA_DIR, settings.MEDIA_ROOT, settings.NODE_DIR, *secret))
    volume = [settings.VOLUME_DIR] if settings.VOLUME_DIR else []
    return Isolation.establish([*folders, *volume], settings.SANDBOX_PATHS)


class Agent:
    """A context manager. Workloads are stopped when it is left, and die by themselves if its process does."""

    _current: ClassVar["Agent | None"] = None

    def __init__(
        self, name: str, work_dir: Path, *, identity: str = "", on_replaced: Callable[[], None] = lambda: None
    ) -> None:
        """`on_replaced` is called if another agent took the name while this one was out of touch."""
        self._name, self._work_dir, self._identity, self._on_replaced = name, work_dir, identity, on_replaced
        self._folders = NodeFolders(work_dir)
        self._executions: dict[str, Execution] = {}
        self._lock = threading.Lock()
        self._leaving, self._left = threading.Event(), threading.Event()

    @classmethod
    def current(cls) -> "Agent":
        if cls._current is None:
            raise RuntimeError("This process has no agent; a node is started by `modelyard up` or `modelyard worker`.")
        return cls._current

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as undo:
            self._folders.reset()
            undo.callback(self._folders.remove)
            isolation = establish_isolation(self._work_dir)
            if isolation.problem:
                logger.warning("This node has no sandbox, so it runs only site admins' code. %s", isolation.problem)
            survey = gpus.Survey() if settings.SIMULATED_GPUS else gpus.survey(sandboxed=not isolation.problem)
            for complaint in survey.complaints:
                logger.warning("%s", complaint)

            web_url = settings.WEB_URL or f"http://{settings.LOCAL_HOST}:{settings.PORT}"
            self.proxy = Proxy(egress.Rules(allowed=settings.EGRESS_ALLOW, denied=settings.EGRESS_DENY))
            self._servers = _servers(web_url)
            self.relay = relay = Relay(web_url, self.proxy)
            port = relay.start(settings.RELAY_HOST, settings.RELAY_PORT)
            undo.callback(relay.stop)
            self._join(survey, isolation, port)
            self.proxy.servers = self._servers | nodes.relay_hosts()

            meter = monitor.Monitor(survey.offered, settings.SIMULATED_GPUS)
            caches = Caches(settings.NODE_DIR / "cache" / "code", settings.CODE_CACHE_BYTES)
            results = Caches(settings.NODE_DIR / "cache" / "results", settings.RESULT_CACHE_BYTES)
            self.environments = Caches(settings.NODE_DIR / "cache" / "environments", settings.ENVIRONMENT_CACHE_BYTES)
            self.downloads = Caches(settings.NODE_DIR / "cache" / "downloads", settings.DOWNLOAD_CACHE_BYTES)
            crews = Crews(isolation, self._work_dir, web_url)
            undo.callback(crews.close)
            self._launcher = Launcher(isolation, survey.offered, relay, meter, caches, results, crews)
            meter.start()
            undo.callback(meter.close)
            for work in (self._watch, self._keep_house):
                thread = threading.Thread(target=work, name=f"agent{work.__name__}", daemon=True)
                thread.start()
                undo.callback(thread.join, 2)
            undo.callback(self._left.set)
            self._undo = undo.pop_all()
        Agent._current = self
        return self

    def __exit__(self, *exception: object) -> None:
        Agent._current = None
        with self._undo:
            try:
                # First, or the scheduler would hand the requeued work straight back to this node.
                self._leaving.set()
                nodes.leave(self.node)
            finally:
                self._stop_all()

    def launch(self, attempt_id: str) -> None:
        try:
            token = attempts.claim(attempt_id, self.node.pk)
        finally:
            connection.close()
        if token is not None:
            execution = Execution(attempt_id, self._folders.workspace(attempt_id, token), self._launcher)
            with self._lock:
                self._executions[attempt_id] = execution
                execution.start()

    def _join(self, survey: gpus.Survey, isolation: Isolation, port: int) -> None:
        host, advertised_port = settings.RELAY_ADVERTISED
        self.node = nodes.join(
            self._name,
            identity=self._identity,
            cores=settings.NODE_CPUS or machine.cores(),
            memory_mb=settings.NODE_MEMORY_MB or machine.memory_mb(),
            simulated_gpus=settings.SIMULATED_GPUS,
            devices=[nodes.Device(each.model, each.card.memory_mb if each.card else 0) for each in survey.offered],
            relay=f"{host or settings.RELAY_HOST}:{advertised_port or port}",
            gpu_checks=[asdict(check) for check in survey.checks],
            gpu_problem=survey.problem,
            sandbox_problem=isolation.problem,
        )

    def _stop_all(self) -> None:
        executions = self._unfinished().values()
        verdict = Verdict(Outcome.LOST, f'The node "{self._name}" was shut down.')
        for execution in executions:
            execution.stopper.stop(verdict, short_grace() if execution.preemptible or execution.is_session else 0)
        deadline = time.monotonic() + short_grace() + _STOP_PATIENCE
        for execution in executions:
            execution.join(max(0.0, deadline - time.monotonic()))

    def _unfinished(self) -> dict[str, Execution]:
        with self._lock:
            self._executions = {id: execution for id, execution in self._executions.items() if execution.is_alive()}
            return dict(self._executions)

    def _watch(self) -> None:
        renewed_at, reachable = time.monotonic(), True
        while not self._left.wait(_INTERVAL):
            executions = self._unfinished()
            try:
                if time.monotonic() - renewed_at >= settings.LEASE.total_seconds() / 6:
                    self._renew(executions)
                    renewed_at = time.monotonic()
                self._follow_orders(executions)
                reachable = True
            except DatabaseError as error:
                # The processes go on: a replica can still answer, and the outage may be the database's own.
                if reachable:
                    logger.warning("The agent cannot reach the database, and keeps its workloads running: %s", error)
                reachable = False
                connection.close()
        connection.close()

    def _renew(self, executions: dict[str, Execution]) -> None:
        nodes.renew_attempts(executions)
        if self._leaving.is_set():
            return
        if not nodes.renew(self.node):
            logger.error('Another agent has taken the name "%s", so this one stops.', self._name)
            self._leaving.set()
            self._on_replaced()
        elif self._leaving.is_set():
            nodes.leave(self.node)  # The renewal may have overtaken the farewell.

    @staticmethod
    def _follow_orders(executions: dict[str, Execution]) -> None:
        wanted = nodes.still_wanted(executions)
        for attempt_id, execution in executions.items():
            if attempt_id not in wanted:
                # The hardware of one that has been given up for lost may be another's already.
                may_save = execution.is_session and Attempt.objects.filter(pk=attempt_id, ended_at=None).exists()
                execution.stopper.stop(_UNWANTED, settings.GRACE.total_seconds() if may_save else 0)
            elif recall := wanted[attempt_id]:
                grace = (recall.stop_by - timezone.now()).total_seconds()
                execution.stopper.stop(Verdict(Outcome.PREEMPTED, recall.reason), grace)

    def _keep_house(self) -> None:
        """What may be slow, and so is kept away from the leases."""
        while not self._left.wait(monitor.READING_INTERVAL):
            try:
                if readings := self._launcher.monitor.latest:
                    nodes.report(self.node.pk, readings)
                self.proxy.servers = self._servers | nodes.relay_hosts()
                checkpoints.discard_unneeded()
                for cache in (self._launcher.caches, self._launcher.results, self.environments, self.downloads):
                    cache.trim()
            except DatabaseError:
                connection.close()
            except Exception:
                logger.exception("The agent's housekeeping failed, and will be repeated")
        connection.close()


def _servers(web_url: str) -> set[str]:
    """The hosts of the platform's servers that this node is told of."""
    hosts = {urlsplit(url).hostname for url in (web_url, settings.CELERY_BROKER_URL)}
    hosts |= set(str(settings.DATABASES["default"].get("HOST", "")).split(","))
    return {host for host in hosts if host and not host.startswith("/")}
