"""Tells use of a notebook from what an open tab and the platform do by themselves.

Jupyter's own times of last activity move with every poll, reconnect and autosave, and its kernels' states turn to idle
whenever a second request is answered beside a running cell.
"""

import contextlib
import os
import termios
import time
from dataclasses import dataclass, field
from typing import Any

import psutil
from jupyter_client.session import Session
from jupyter_server.services.kernels.kernelmanager import AsyncMappingKernelManager
from jupyter_server_terminals.terminalmanager import TerminalManager
from terminado.management import PtyWithClients

from modelyard.sandbox import usage

# Widgets also exchange short messages on every reconnect, and with every tick of an animation.
_LONG_CALLBACK = 2.0
# In cores. Programs that only wait or redraw, such as an idle kernel or `top`, stay far below it.
_COMPUTING_ABOVE = 0.1
_SHORTEST_SAMPLE = 1.0


@dataclass
class _Requests:
    """What one kernel is working on. Each of its subshells takes one request at a time."""

    stream: Any
    pid: int | None = None
    counts_from: dict[str | None, float] = field(default_factory=dict)


class Kernels(AsyncMappingKernelManager):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.used_at = 0.0
        self._requests: dict[str, _Requests] = {}

    def any_busy(self) -> bool:
        now = time.monotonic()
        # A kernel that was killed never said that it had finished.
        alive = [each for id, each in self._requests.items() if id in self and each.pid == self._pid(id)]
        return any(since <= now for each in alive for since in each.counts_from.values())

    def start_watching_activity(self, kernel_id: str) -> None:
        super().start_watching_activity(kernel_id)
        kernel = self.get_kernel(kernel_id)
        requests = self._requests[kernel_id] = _Requests(kernel.connect_iopub())
        session = Session(config=kernel.session.config, key=kernel.session.key)

        def on_message(frames: list[bytes]) -> None:
            message = session.deserialize(session.feed_identities(frames)[1], content=False)
            if message["msg_type"] == "status" and kernel_id in self:
                if requests.pid != (pid := self._pid(kernel_id)):
                    requests.pid, requests.counts_from = pid, {}
                state = session.unpack(message["content"])["execution_state"]
                self._follow(requests, message["parent_header"] or {}, state)

        requests.stream.on_recv(on_message)

    def stop_watching_activity(self, kernel_id: str) -> None:
        self._forget(kernel_id)
        super().stop_watching_activity(kernel_id)

    def remove_kernel(self, kernel_id: str) -> Any:
        self._forget(kernel_id)
        return super().remove_kernel(kernel_id)

    def _follow(self, requests: _Requests, request: dict[str, Any], state: str) -> None:
        delay = {"execute_request": 0.0, "comm_msg": _LONG_CALLBACK}.get(request.get("msg_type", ""))
        if delay is None:
            return
        now, subshell = time.monotonic(), request.get("subshell_id")
        if state == "busy":
            requests.counts_from[subshell] = now + delay
        elif requests.counts_from.pop(subshell, now + delay) <= now:
            self.used_at = now

    def _forget(self, kernel_id: str) -> None:
        if requests := self._requests.pop(kernel_id, None):
            requests.stream.close()

    def _pid(self, kernel_id: str) -> int | None:
        return getattr(self.get_kernel(kernel_id).provisioner, "pid", None)


class Terminals(TerminalManager):
    used_at = 0.0

    def any_busy(self) -> bool:
        return any(_foreground(terminal) == "command" for terminal in self.terminals.values())

    def pre_pty_read_hook(self, ptywclients: PtyWithClients) -> None:
        super().pre_pty_read_hook(ptywclients)
        if _foreground(ptywclients) != "interactive":
            self.used_at = time.monotonic()


def _foreground(terminal: PtyWithClients) -> str:
    """A program that reads single keys, such as an editor, a REPL or `top`, waits for a person and never finishes."""
    with contextlib.suppress(OSError, termios.error):
        if os.tcgetpgrp(terminal.ptyproc.fd) not in (0, terminal.ptyproc.pid):
            return "command" if termios.tcgetattr(terminal.ptyproc.fd)[3] & termios.ICANON else "interactive"
    return "shell"


class Processors:
    """Sees the work that no kernel or terminal owns up to: that of `nohup`, tmux and background threads."""

    def __init__(self) -> None:
        self._seconds: dict[psutil.Process, float] = {}
        self._read_at = time.monotonic()
        self._busy = False

    def any_busy(self) -> bool:
        if (elapsed := time.monotonic() - self._read_at) >= _SHORTEST_SAMPLE:
            seconds = {process: usage.cpu_seconds([process]) for process in _users_processes()}
            spent = sum(max(now - self._seconds.get(process, 0.0), 0.0) for process, now in seconds.items())
            self._busy = spent > _COMPUTING_ABOVE * elapsed
            self._seconds, self._read_at = seconds, time.monotonic()
        return self._busy


def _users_processes() -> list[psutil.Process]:
    """Kernels and terminals have sessions of their own. The server's holds what it runs for a polling git panel."""
    found, init = [], os.getppid()
    for process in usage.trees([init])[init][1:]:
        with contextlib.suppress(OSError):
            if os.getsid(process.pid) != os.getsid(0):
                found.append(process)
    return found


def is_use(method: str, path: str, status: int) -> bool:
    """Whether a request shows that someone changed a file.

    JupyterLab saves a notebook by itself as long as output trickles in. Its page reports a person's keys and clicks.
    """
    if method in ("GET", "HEAD", "OPTIONS") or status >= 400 or not path.startswith("/api/contents"):
        return False
    return "/checkpoints" not in path and not (method == "PUT" and status == 200 and path.endswith(".ipynb"))
