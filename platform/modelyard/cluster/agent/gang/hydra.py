"""MPICH's process manager, through which MPI's ranks find each other. Free of Django.

`mpiexec` runs on the first node and starts nothing: it prints the command of each node's proxy. What a proxy starts for
each rank is only a placeholder, which writes down the variables that it was given and stops. The node starts the real
process with those. So Hydra can neither kill a worker that is saving, nor hide its output or how it ended.
"""

import contextlib
import os
import re
import select
import shutil
import sys
import sysconfig
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from modelyard.lifeline import describe_exit
from modelyard.sandbox import untrusted
from modelyard.sandbox.process import Process

# What a proxy's command may hold, past the address of mpiexec. It comes from a sandbox, and by way of the database.
_OPTIONS = re.compile(r"( --[a-z-]{1,40} -?[a-z0-9]{1,20}){1,40}")
_LAUNCH = re.compile(r"^HYDRA_LAUNCH: .* --control-port \S+:(\d{1,5})((?: --.*?)?) *$", re.MULTILINE)
_LAUNCH_END = "HYDRA_LAUNCH_END"
# Hydra sends SIGUSR1 when a rank has gone.
_PLACEHOLDER = 'trap "" USR1; { env; echo END; } > "$SEATS/$PMI_ID"; while :; do kill -STOP $$; done'
_OF_A_RANK = re.compile(r"^((?:PMI|MPI)_[A-Z_]+)=([\w.:-]+)$", re.MULTILINE | re.ASCII)
_PATIENCE = 60.0
_INTERVAL = 0.02
_MOST_SAID = 2**20


class Failed(Exception):
    """The text follows the node's name."""


def programs() -> Path | None:
    """The folder of the Hydra that came with this Python's MPICH, or else of the first on the PATH."""
    beside = [sysconfig.get_path("scripts"), str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)]
    found = shutil.which("hydra_pmi_proxy", path=os.pathsep.join(beside))
    return Path(found).parent if found else None


def parse_launch(said: str, nodes: int) -> tuple[int, list[str]]:
    """The port of mpiexec, and the other options of each node's proxy."""
    found = _LAUNCH.findall(said)
    if len(found) != nodes or len({port for port, _ in found}) != 1:
        raise Failed(f"did not get one command for each node from mpiexec: {said[-300:]!r}")
    return int(found[0][0]), [options for _, options in found]


def proxy_arguments(address: str, port: object, options: object) -> list[str]:
    if not (isinstance(port, int) and 0 < port < 2**16 and isinstance(options, str) and _OPTIONS.fullmatch(options)):
        raise Failed(f"got a command from mpiexec that is not understood: {str(options)[:300]!r}")
    return ["--control-port", f"{address}:{port}", *options.split()]


class Hydra(contextlib.ExitStack):
    """One node's part. Leaving it ends its processes."""

    def __init__(self, start: Callable[[], Process], seats: Path, seen: Path, check: Callable[[], None]) -> None:
        """Its processes find the folder `seats` at `seen`. `check` ends a wait by raising."""
        super().__init__()
        self._start, self._seats, self._seen, self._check = start, seats, seen, check
        self._running: dict[str, Process] = {}
        self._said = ""

    def lead(self, address: str, counts: Sequence[int]) -> tuple[int, list[str]]:
        """Starts mpiexec for nodes with these numbers of ranks. Gives what `parse_launch` does."""
        hosts = ",".join(f"node{number}:{count}" for number, count in enumerate(counts))
        words = ["-launcher", "manual", "-localhost", address, "-hosts", hosts, "-n", str(sum(counts)), "-wdir", "/"]
        # With a port in place of an inherited descriptor, the process that uses MPI may be any descendant.
        words += ["-pmi-port", "-disable-auto-cleanup", "-genvnone", "/bin/sh", "-c", _PLACEHOLDER]
        self._run("mpiexec.hydra", words)
        self._wait_until(lambda: _LAUNCH_END in self._said, "could not start mpiexec", "")
        said, self._said = self._said, ""
        return parse_launch(said, len(counts))

    def follow(self, arguments: Sequence[str], ranks: Sequence[int], size: int) -> dict[int, dict[str, str]]:
        """Starts this node's proxy, and gives the variables by which each rank reaches it."""
        self._run("hydra_pmi_proxy", arguments)
        remedy = " An admin can open the firewall between the nodes, or set MODELYARD_GANG_INTERFACE."
        self._wait_until(lambda: all(map(self._seat, ranks)), f"did not reach mpiexec at {arguments[1]}", remedy)
        return {rank: {**self._seat(rank), "PMI_RANK": str(rank), "PMI_SIZE": str(size)} for rank in ranks}

    def listen(self, seconds: float) -> None:
        """Takes what it prints, so that it never waits on a full pipe."""
        events = select.poll()
        for process in self._running.values():
            events.register(process.output, select.POLLIN)
        said = b"".join(os.read(descriptor, 2**16) for descriptor, _ in events.poll(1000 * seconds))
        self._said = (self._said + said.decode(errors="replace"))[-_MOST_SAID:]
        if not said and events.poll(0):
            time.sleep(seconds)  # A closed pipe is always readable.

    def death(self) -> str:
        """Tells once of each of its programs that is killed. They exit by themselves after that, or an MPI_Abort."""
        for program, process in list(self._running.items()):
            if process.has_ended() and (status := self._running.pop(program).end().status) < 0:
                return f"MPI's {program} {describe_exit(status)}"
        return ""

    def _run(self, program: str, arguments: Sequence[str]) -> None:
        process = self._running[program] = self.enter_context(self._start())
        process.api.close()
        process.proxy.close()
        variables = {"PATH": os.defpath, "SEATS": str(self._seen)}
        variables |= {name: value for name, value in os.environ.items() if name == "LD_LIBRARY_PATH"}
        process.run([str((programs() or Path()) / program), *arguments], variables)

    def _seat(self, rank: int) -> Mapping[str, str]:
        text = untrusted.read_text(self._seats / str(rank), 2**16)
        given = dict(_OF_A_RANK.findall(text)) if text.endswith("\nEND\n") else {}
        # It names the machine, which need not be a name that resolves.
        return given and given | {"PMI_PORT": f"127.0.0.1:{given.get('PMI_PORT', '').rpartition(':')[2]}"}

    def _wait_until(self, done: Callable[[], bool], otherwise: str, remedy: str) -> None:
        deadline = time.monotonic() + _PATIENCE
        while not done():
            self._check()
            ended = any(process.has_ended() for process in self._running.values())
            self.listen(_INTERVAL)
            if ended or time.monotonic() > deadline:
                first = self._said.strip().partition("\n")[0][:300]
                raise Failed(f"{otherwise} ({first}).{remedy}" if first else f"{otherwise}.{remedy}")
