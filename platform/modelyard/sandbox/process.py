"""A process with all its descendants, in a sandbox or without one. None of them outlives the thread that made it."""

import contextlib
import json
import marshal
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self

import psutil

from modelyard.sandbox.bubblewrap import Sandbox, Unavailable, own_ids
from modelyard.sandbox.usage import Shm

START_PATIENCE = 60.0


@dataclass(frozen=True)
class Ending:
    """`status` is an exit code, or minus a signal. `stopped` is false if it ended before it was told to."""

    status: int
    stopped: bool


class Process:
    """A context manager, which kills what is left. `terminate` and `kill` may be called from any thread.

    `api` and `proxy` listen on the loopback that the process will see, and whoever accepts on them gives it its only
    ways out. `pid` is that of an ancestor of all its processes.
    """

    sharers = 1
    """How many have brought a part of its /dev/shm."""

    _script = Path(__file__).resolve().with_name("init.py")

    def __init__(self, folder: Path, sandbox: Sandbox | None) -> None:
        """`folder` is where it starts, as it sees it. Raises Unavailable if bubblewrap fails."""
        self._folder, self._sandbox = folder, sandbox
        self._user = sandbox.bubblewrap.user if sandbox else None
        self._init: psutil.Process | None = None
        self._lock = threading.Lock()
        self._shm: int | None = None
        self._killed = False
        self._ending: Ending | None = None
        with contextlib.ExitStack() as resources:
            self._resources = resources
            self._control, theirs = socket.socketpair()
            self._resources.enter_context(self._control)
            with theirs:
                self._spawn(theirs.fileno())
            self._greet()
            self._resources = resources.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._resources.close()

    @property
    def output(self) -> IO[bytes]:
        assert self._outer.stdout is not None
        return self._outer.stdout

    @property
    def pid(self) -> int:
        return self._outer.pid

    @property
    def depth(self) -> int:
        """How many processes there are from `pid` down to the main one. All others are younger."""
        return 3 if self._sandbox else 2

    def run(self, command: Sequence[str], variables: Mapping[str, str]) -> None:
        """These go through the socket, since anyone on the machine can read a command line."""
        order = marshal.dumps((list(command), dict(variables), str(self._folder), self._user))
        self._control.sendall(len(order).to_bytes(4) + order)

    def shm(self) -> Shm:
        """Without a sandbox it has none of its own, which counts as empty."""
        with self._lock:
            if self._shm is None:
                return Shm(0, 0)
            sizes = os.fstatvfs(self._shm)
            return Shm((sizes.f_blocks - sizes.f_bfree) * sizes.f_frsize, os.fstat(self._shm).st_dev)

    def shares_shm_with(self, other: "Process") -> bool:
        return self is other

    def has_ended(self) -> bool:
        return self._outer.poll() is not None

    def terminate(self) -> None:
        """Sends SIGTERM to the main process, once."""
        with self._lock, contextlib.suppress(OSError):
            self._control.send(b"t")

    def kill(self) -> None:
        with self._lock, contextlib.suppress(OSError, psutil.NoSuchProcess):
            self._killed = self._killed or not self.has_ended()
            if self._init:
                self._init.kill()
            self._control.shutdown(socket.SHUT_WR)

    def end(self) -> Ending:
        """Kills whatever still runs, and waits until all of it has gone and its hardware is free."""
        if self._ending is None:
            self.kill()
            self._wait()
            try:
                status, signalled = map(int, self._control.recv(64).split())
                self._ending = Ending(status, bool(signalled))
            except (OSError, ValueError):
                self._ending = Ending(-signal.SIGKILL, self._killed)
        return self._ending

    def _wait(self) -> None:
        self._outer.wait()

    def _spawn(self, control: int) -> None:
        command = [sys.executable, "-I", "-S", str(self._script), str(control)]
        if self._sandbox is None:
            self._open(command, [control])
            return
        with contextlib.ExitStack() as theirs, contextlib.ExitStack() as ours:
            files = {name: _holding(text, theirs) for name, text in self._sandbox.files(str(self._folder)).items()}
            info, info_end = _pipe(ours, theirs)
            gate, _ = _pipe(theirs, ours)
            words = [*self._sandbox.command(files), "--info-fd", str(info_end)]
            if self._user is not None:
                words += ["--userns-block-fd", str(gate)]
            # Some builds of Python find their own library by this.
            words += ["--setenv", "LD_LIBRARY_PATH", os.environ.get("LD_LIBRARY_PATH", "")]
            self._open([*words, "--", *command], [control, info_end, gate, *files.values()])
            theirs.close()
            with open(info, "rb", closefd=False) as report, contextlib.suppress(ValueError, psutil.NoSuchProcess):
                self._init = psutil.Process(json.load(report)["child-pid"])
            if self._init and self._user is not None:
                self._share_ids(self._init.pid, self._user)

    def _open(self, command: Sequence[str], descriptors: Sequence[int]) -> None:
        self._outer = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={name: value for name, value in os.environ.items() if name == "LD_LIBRARY_PATH"},
            cwd="/",
            pass_fds=descriptors,
            start_new_session=True,
        )
        self._resources.enter_context(self.output)
        self._resources.callback(self.end)

    def _share_ids(self, pid: int, user: int) -> None:
        """bubblewrap would give the sandbox only root's id, which leaves no other to switch to."""
        try:
            for file in ("uid_map", "gid_map"):
                rows = [f"{ids.start} {ids.start} {len(ids)}\n" for ids in own_ids(file)]
                Path("/proc", str(pid), file).write_text("".join(rows))
            # Or the process could not open /dev/stdout.
            os.fchown(self.output.fileno(), user, user)
        except OSError as error:
            raise Unavailable(f"The sandbox could not be given the user `nobody`: {error.strerror}.") from error

    def _greet(self) -> None:
        self._control.settimeout(START_PATIENCE)
        descriptors: list[int] = []
        with contextlib.suppress(OSError):
            descriptors = socket.recv_fds(self._control, 1, 3)[1]
        self._control.settimeout(None)
        if not descriptors:
            self.end()
            raise Unavailable(self.output.read().decode(errors="replace").strip() or "The process did not start.")
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        self.api, self.proxy = (self._resources.enter_context(socket.socket(fileno=each)) for each in descriptors[:2])
        if self._sandbox:
            self._shm = descriptors[2]
            self._resources.callback(self._release_shm, descriptors[2])

    def _release_shm(self, descriptor: int) -> None:
        with self._lock:
            self._shm = None
            os.close(descriptor)


def _pipe(reader: contextlib.ExitStack, writer: contextlib.ExitStack) -> tuple[int, int]:
    ends = os.pipe()
    reader.callback(os.close, ends[0])
    writer.callback(os.close, ends[1])
    return ends


def _holding(text: str, owner: contextlib.ExitStack) -> int:
    with contextlib.ExitStack() as writer:
        readable, writable = _pipe(owner, writer)
        os.write(writable, text.encode())
    return readable
