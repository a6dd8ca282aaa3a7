"""One sandbox for several processes, which have a network, /dev/shm, GPUs and process numbers in common.

Each has its own folders at the usual paths, and is measured, signalled and ended alone. `host` is the other side.
"""

import contextlib
import marshal
import os
import select
import shutil
import socket
import struct
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import psutil

from modelyard.sandbox.bubblewrap import INSIDE, MEMBERS, TMP, Sandbox, Unavailable
from modelyard.sandbox.process import START_PATIENCE, Process
from modelyard.sandbox.usage import Shm

_CREDENTIALS = struct.Struct("iII")
_END_PATIENCE = 60.0


class Host(Process):
    """It runs nothing itself. Leaving it kills all of its members."""

    _script = Path(__file__).resolve().with_name("host.py")

    def __init__(self, home: Path, tmp: Path, members: Sequence[Sandbox], *, shares_network: bool) -> None:
        """It has the devices of all `members`, and a /dev/shm as large as theirs together."""
        self.sharers = sum(each.shm_bytes > 0 for each in members)
        sandbox = replace(
            members[0],
            tmp=tmp,
            shm_bytes=min(sum(each.shm_bytes for each in members), psutil.virtual_memory().total),
            mounts=(),
            devices=tuple(dict.fromkeys(device for each in members for device in each.devices)),
            members=tuple(members),
            shares_network=shares_network,
        )
        super().__init__(home, sandbox)
        self.api.close()
        self.proxy.close()

    def begin(self, ports: Collection[int] | None) -> None:
        """Comes before the first member. With `ports`, they are all that the members have of the network."""
        self._order(("begin", self._user, self.sharers, None if ports is None else list(ports)))

    def admit(self, number: int, control: int, output: int) -> None:
        if self._user is not None:
            os.fchown(output, self._user, self._user)  # Or the process could not open /dev/stdout.
        self._order(("member", str(MEMBERS / str(number)), [str(INSIDE), str(TMP)]), control, output)

    def empty_shm(self) -> None:
        """For when those who wrote there have ended."""
        assert self._shm is not None
        for name in os.listdir(self._shm):  # noqa: PTH208 - a descriptor is no path
            with contextlib.suppress(OSError, RecursionError):
                try:
                    os.unlink(name, dir_fd=self._shm)
                except IsADirectoryError:
                    shutil.rmtree(name, ignore_errors=True, dir_fd=self._shm)

    def _order(self, order: tuple[Any, ...], *descriptors: int) -> None:
        data = marshal.dumps(order)
        try:
            with self._lock:
                socket.send_fds(self._control, [len(data).to_bytes(4)], descriptors)
                self._control.sendall(data)
        except OSError as error:
            raise Unavailable("The sandbox has ended.") from error


class Member(Process):
    """Any thread may make one: it lasts as long as the thread of its host."""

    def __init__(self, folder: Path, host: Host, number: int) -> None:
        """`number` is that of its folders among the host's members. Several may have the same."""
        self._host, self._number = host, number
        super().__init__(folder, None)
        self._user, self.sharers = host._user, host.sharers

    @property
    def output(self) -> IO[bytes]:
        return self._output

    @property
    def pid(self) -> int:
        assert self._init is not None
        return self._init.pid

    def shm(self) -> Shm:
        return self._host.shm()

    def shares_shm_with(self, other: Process) -> bool:
        return isinstance(other, Member) and other._host is self._host

    def has_ended(self) -> bool:
        return self._is_gone_within(0)

    def kill(self) -> None:
        """The stream stays open, since its end is to mean that the host has swept up."""
        with self._lock, contextlib.suppress(OSError, ValueError, psutil.NoSuchProcess):
            self._killed = self._killed or not self.has_ended()
            if self._init:
                self._init.kill()

    def _wait(self) -> None:
        # Processes can fork faster than the host finds them, but none survives the sandbox.
        if not self._is_gone_within(_END_PATIENCE):
            self._host.kill()
            self._is_gone_within(None)

    def _is_gone_within(self, seconds: float | None) -> bool:
        events = select.poll()
        events.register(self._control, select.POLLHUP)
        return bool(events.poll(None if seconds is None else 1000 * seconds))

    def _spawn(self, control: int) -> None:
        readable, writable = os.pipe()
        self._output = self._resources.enter_context(os.fdopen(readable, "rb"))
        self._control.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        try:
            self._host.admit(self._number, control, writable)
        finally:
            os.close(writable)
        self._resources.callback(self.end)

    def _greet(self) -> None:
        self._control.settimeout(START_PATIENCE)
        with contextlib.suppress(OSError, psutil.NoSuchProcess):
            said, extras, _, _ = self._control.recvmsg(1, socket.CMSG_SPACE(_CREDENTIALS.size))
            if said:
                self._init = psutil.Process(_CREDENTIALS.unpack(extras[0][2])[0])
        self._control.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 0)
        super()._greet()
