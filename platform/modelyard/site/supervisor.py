"""Keeps the children of `up` running, and stops them."""

import contextlib
import subprocess
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from modelyard.lifeline import Child, describe_exit
from modelyard.site.environment import StartupError

_RESTART_NO_SOONER = 2.0
_STOP_PATIENCE = 8.0


@dataclass
class _Service:
    name: str
    module: str
    environment: Mapping[str, str]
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

    def start(self, name: str, module: str, environment: Mapping[str, str]) -> None:
        self._services.append(_Service(name, module, environment))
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
        children = [service.child for service in self._services if service.child]
        for child in children:
            child.process.terminate()
        deadline = time.monotonic() + _STOP_PATIENCE
        for child in children:
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.process.wait(max(0.0, deadline - time.monotonic()))
            child.kill()
