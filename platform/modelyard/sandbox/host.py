"""Process 1 of a sandbox that several processes share. It runs as a script.

It greets its starter as `init` does, and then takes orders until the stream ends:

- ("begin", user, workers, ports) comes first. With `ports`, all that follows is inside a `fence`.
- ("member", root, folders) comes with a control socket and an output pipe. A child covers each of `folders` with the
  one under `root`, hides the other members' roots, gives up the right to mount, and is the `init` of one process.

It keeps a copy of each member's control socket until the last of that member's processes has gone, so the end of that
stream tells the starter that the hardware is free.
"""

import contextlib
import ctypes
import marshal
import os
import select
import signal
import socket
import sys
import traceback
from pathlib import Path
from typing import NoReturn

if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parents[2]))

from modelyard.sandbox import fence, init, landlock

_CLONE_NEWNS = 0x20000
_READ_ONLY, _BIND_TREE, _PRIVATE_TREE = 1, 0x5000, 0x44000
_KILL_SETGID_SETUID = 0b11100000


def main() -> None:
    control = init.inherited_control()
    _check(ctypes.CDLL(None, use_errno=True).unshare(_CLONE_NEWNS), "give each worker its own folders")
    init.greet(control, sandboxed=True)
    woken, events = init.wake_on_deaths(), select.poll()
    for descriptor in (control, woken):
        events.register(descriptor, select.POLLIN)
    user: int | None = None
    members: dict[int, int] = {}
    leaving: list[int] = []
    while True:
        for descriptor, _ in events.poll():
            if descriptor == woken:
                os.read(woken, 4096)
                continue
            size, given, _, _ = socket.recv_fds(control, 4, 2, socket.MSG_WAITALL)
            if not size:
                return
            match marshal.loads(control.recv(int.from_bytes(size), socket.MSG_WAITALL)):
                case ("begin", user, workers, ports):
                    init.confine(user, workers)
                    if ports is not None:
                        fence.raise_around(ports)
                case ("member", root, folders):
                    if not (child := os.fork()):
                        _become_member(root, folders, given[0], given[1], user)
                    members[child] = given[0]
                    os.close(given[1])
        leaving += [members.pop(pid) for pid in init.reap()[0] if pid in members]
        if leaving and not _kill_orphans(members):
            while leaving:
                os.close(leaving.pop())


def _kill_orphans(members: dict[int, int]) -> bool:
    """A member's `init` that is killed leaves its children to this process. Gives whether there were any."""
    orphans = [pid for pid in init.children() if pid not in members]
    for pid in orphans:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    return bool(orphans)


def _become_member(root: str, folders: list[str], control: int, output: int, user: int | None) -> NoReturn:
    try:
        signal.set_wakeup_fd(-1)
        for standard in (1, 2):
            os.dup2(output, standard)
        os.closerange(3, control)
        os.closerange(control + 1, os.sysconf("SC_OPEN_MAX"))
        os.set_inheritable(control, False)
        starter = socket.socket(fileno=control)
        starter.send(b".")  # The kernel adds this process's number, as the starter knows it.
        _take_folders(root, folders)
        landlock.keep_capabilities(0 if user is None else _KILL_SETGID_SETUID)
        init.serve(starter)
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)


def _take_folders(root: str, folders: list[str]) -> None:
    libc = ctypes.CDLL(None, use_errno=True)

    def mount(source: str, target: str, flags: int, kind: bytes | None = None) -> None:
        _check(libc.mount(source.encode(), target.encode(), kind, ctypes.c_ulong(flags), None), f"mount {target}")

    _check(libc.unshare(_CLONE_NEWNS), "give a worker its own folders")
    mount("none", "/", _PRIVATE_TREE)
    for folder in folders:
        mount(root + folder, folder, _BIND_TREE)
    mount("none", str(Path(root).parent), _READ_ONLY, b"tmpfs")


def _check(result: int, what: str) -> None:
    if result < 0:
        print(f"It may not {what}: {os.strerror(ctypes.get_errno())}.", flush=True)
        os._exit(1)


if __name__ == "__main__":
    main()
