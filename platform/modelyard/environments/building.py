"""Gives a workload its environment: from the node's cache, or built first in sandboxed steps."""

import contextlib
import os
import platform
import re
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager
from datetime import timedelta
from pathlib import Path

from django.conf import settings

from modelyard.cluster.agent import variables
from modelyard.cluster.agent.agent import Agent
from modelyard.cluster.preparation import Equipment, Preparer
from modelyard.core.errors import Refusal
from modelyard.environments import locks, shelf
from modelyard.environments.index.gate import Gate
from modelyard.environments.installer import bridge
from modelyard.environments.installer.order import PROBLEM_FILE, VERSIONS_FILE, Order
from modelyard.environments.models import Lock
from modelyard.sandbox import untrusted

_STEP = "modelyard.environments.installer.process"
_NAME = "environment"
_VERSION = re.compile(r"[a-z0-9][a-z0-9-]*==[A-Za-z0-9.+!]+")
_USES_GPUS = re.compile(r"nvidia|cuda|cupy|gpu|\+cu\d")
_LONGEST_PROBLEM = 6000
_LONGEST_LIST = 2**20


class BuildFailed(Refusal):
    pass


@contextlib.contextmanager
def equipped(lock: Lock | None, preparer: Preparer) -> Iterator[Equipment]:
    """MODELYARD_PYTHON is the interpreter to use, which without a lock is the node's own.

    The environment is read-only, and stays in the cache until this is left.
    """
    if lock is None:
        yield Equipment({"MODELYARD_PYTHON": sys.executable})
        return
    with contextlib.ExitStack() as held:
        folder = _Builder(lock, preparer, held).provide()
        seen, node = preparer.seen(_NAME, folder), variables.process_variables(Path(), Path())
        given = {
            "MODELYARD_PYTHON": str(seen / "bin" / "python"),
            "VIRTUAL_ENV": str(seen),
            "PATH": os.pathsep.join([str(seen / "bin"), node["PATH"]]),
        }
        if entries := node.get("PYTHONPATH"):
            given[bridge.NODE_PATH_VARIABLE] = os.pathsep.join(map(os.path.normpath, entries.split(os.pathsep)))
        yield Equipment(given, shown={_NAME: folder})


class _Builder:
    def __init__(self, lock: Lock, preparer: Preparer, held: contextlib.ExitStack) -> None:
        self._lock, self._preparer, self._held = lock, preparer, held
        self._agent = Agent.current()
        self._deadline: float | None = None

    def provide(self) -> Path:
        try:
            # A sweep's trials all arrive at once, and should resolve once between them.
            with self._turn(self._lock.pk):
                return self._provide()
        except BuildFailed as failure:
            problem = str(failure)
            self._preparer.persist(lambda: locks.record_failure(self._lock.pk, problem))
            raise BuildFailed(f'The environment "{self._lock.name}" could not be built. {problem}') from None

    def _provide(self) -> Path:
        lock = self._preparer.persist(lambda: Lock.objects.get(pk=self._lock.pk))
        versions = self._resolve(lock) if lock.versions is None else lock.versions
        if lock.python not in ("", _python()):
            self._preparer.say(f'"{lock.name}" was locked on {lock.python}, and this node has {_python()}.')
        if self._has_gpus() and not any(map(_USES_GPUS.search, versions)):
            self._preparer.say(f'This has GPUs, but "{lock.name}" seems to have no package that can use them.')
        folder = self._install(versions)
        if lock.locked_at and not lock.problem:
            return folder
        settled = self._preparer.persist(lambda: locks.settle(lock.pk, versions, _python()))
        if settled.versions is not None and settled.versions != versions:
            self._preparer.say("Another node has locked other versions meanwhile, which this one now takes.")
            return self._install(settled.versions)
        return folder

    def _resolve(self, lock: Lock) -> list[str]:
        if not lock.expanded:
            return []
        self._preparer.say(f'Choosing the versions for "{lock.name}" from {settings.PACKAGE_SOURCES}.')
        with self._step(lock.expanded, lock.preferred, None) as outputs:
            versions = untrusted.read_text(outputs / VERSIONS_FILE, _LONGEST_LIST).splitlines()
        if odd := [line for line in versions if not _VERSION.fullmatch(line)]:
            raise BuildFailed(f"The installer chose {odd[0][:100]!r}, which is not a package's name and version.")
        return versions

    def _install(self, versions: list[str]) -> Path:
        # A package's build script can write anything into its environment, so no two projects share one.
        ingredients = (versions, sys.version, sys.executable, bridge.packages(), bridge.PATH_FILE)
        key = f"{self._lock.project_id}-{locks.digest(*ingredients)}"
        what = f'the environment "{self._lock.name}" ({len(versions)} package{"" if len(versions) == 1 else "s"})'
        place = shelf.Place(self._held.enter_context(self._agent.environments.lent(key)))
        with self._turn(key):
            if place.is_whole():
                self._preparer.say(f"Using {what}, which this node has built before.")
                return place.environment
            self._preparer.say(f"Building {what} from {settings.PACKAGE_SOURCES}.")
            with place.filling() as target, self._step([], versions, target):
                pass
            self._agent.environments.measure_again(key)
        return place.environment

    @contextlib.contextmanager
    def _step(self, requirements: list[str], versions: list[str], target: Path | None) -> Iterator[Path]:
        sources, seen = settings.PACKAGE_SOURCES, self._preparer.seen
        self._deadline = self._deadline or time.monotonic() + settings.BUILD_SECONDS
        if sources.wheels and not sources.wheels.is_dir():
            raise BuildFailed("The folder that MODELYARD_WHEEL_DIR names is missing on this node. Tell an admin.")
        with self._agent.downloads.lent(self._lock.project_id) as downloads:
            gate = Gate(sources.indexes, downloads)
            order = Order(
                requirements,
                versions,
                target=str(seen(_NAME, target)) if target else None,
                wheels=str(seen("wheels", sources.wheels)) if sources.wheels else None,
                indexes=gate.urls,
                seconds=self._deadline - time.monotonic(),
            )
            equipment = Equipment(
                _concurrency(self._preparer),
                shown={"wheels": sources.wheels} if sources.wheels else {},
                writable={_NAME: target} if target else {},
                gate=gate.serving,
            )
            # The installer keeps to the build's own deadline, and this is for one that a build script has hung.
            limit = timedelta(seconds=settings.BUILD_SECONDS, minutes=5)
            with self._preparer.step(_STEP, order.write, equipment, limit) as outputs:
                if problem := untrusted.read_text(outputs / PROBLEM_FILE, _LONGEST_PROBLEM).replace("\0", ""):
                    raise BuildFailed(f"{gate.trouble}\n{problem}".strip())
                yield outputs

    def _has_gpus(self) -> bool:
        return bool(self._preparer.attempt.gpu_indices) and not self._preparer.attempt.node.gpus_simulated

    def _turn(self, key: str) -> AbstractContextManager[None]:
        waiting = f'Waiting for other work on this node, which is building "{self._lock.name}".'
        return shelf.turn(key, on_wait=lambda: self._preparer.say(waiting), check=self._preparer.check)


def _concurrency(preparer: Preparer) -> dict[str, str]:
    """A build counts against its workload's memory, and uv would start an interpreter for each core of the machine."""
    cores = min(max(preparer.attempt.workload.millicpus // 1000, 2), 8)
    return {"UV_CONCURRENT_BUILDS": str(cores), "UV_CONCURRENT_INSTALLS": str(cores), "UV_CONCURRENT_DOWNLOADS": "16"}


def _python() -> str:
    return f"Python {sys.version_info.major}.{sys.version_info.minor}, {platform.system()} {platform.machine()}"
