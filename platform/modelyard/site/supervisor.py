"""Keeps the children of `up` or `worker` running, and stops them."""

import contextlib
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from modelyard.lifeline import Child, describe_exit
from modelyard.site.environment import StartupError

_RESTART_NO_SOONER = 2.0
_STOP_PATIENCE = 8.0
# An agent gives its preemptible workloads time to checkpoint, and then stores what they saved.
WORKER_PATIENCE = 25.0


def stop_on_signals() -> threading.Event:
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # `nohup` ignores SIGHUP on purpose.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: stopping.set())
    return stopping


@dataclass
class _Service:
    name: str
    module: str
    environment: Mapping[str, str]
    patience: float
    child: Child | None = None
    started_at: float = 0.0

    def start(self) -> None:
        self.child, self.started_at = Child(self.module, self.environment), time.monotonic()

    def reap(self) -> str | None:
        """Says how the child ended, if it just has."""
        if self.child is None or self.child.process.poll() is None:
            return None
        status, self.child = self.child.kill(), None
        return f"The {self.name} {describe_exit(status)}"


class Supervisor:
    def __init__(self) -> None:
        self._services: list[_Service] = []

    def start(self, name: str, module: str, environment: Mapping[str, str], patience: float = _STOP_PATIENCE) -> None:
        """At the end it has `patience` seconds between SIGTERM and being killed."""
        self._services.append(_Service(name, module, environment, patience))
        self._services[-1].start()

    def require_alive(self) -> None:
        for service in self._services:
            if ended := service.reap():
                raise StartupError(f"{ended} while it was starting. Its own message is above.")

    def restart_the_dead(self) -> None:
        for service in self._services:
            if ended := service.reap():
                print(f"{ended}, and is being restarted.", file=sys.stderr, flush=True)
            if service.child is None and time.monotonic() - service.started_at >= _RESTART_NO_SOONER:
                service.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        # The worker first, since its workloads may need the web app while they checkpoint.
        for patience in sorted({service.patience for service in self._services}, reverse=True):
            children = [service.child for service in self._services if service.child and service.patience == patience]
            for child in children:
                child.process.terminate()
            deadline = time.monotonic() + patience
            for child in children:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    child.process.wait(max(0.0, deadline - time.monotonic()))
                child.kill()
