"""The parent of a workload's process, and in a sandbox its process 1. It runs as a script, with few imports, since
every launch waits for it.

It talks with its starter over the socket whose descriptor is its argument:

1. It sends two listeners on its own loopback, on which the starter accepts, and its /dev/shm, to be measured.
2. It is sent what to run, and runs that.
3. Each byte after that asks for a SIGTERM. The end of the stream means that the starter is gone or has had enough.
4. It sends the process's exit status and whether it had signalled it, and takes all descendants with it as it exits.
"""

import contextlib
import ctypes
import marshal
import os
import resource
import select
import signal
import socket
import sys

_LINUX = sys.platform == "linux"
_PR_SET_DUMPABLE, _PR_SET_CHILD_SUBREAPER = 4, 36
_KEYCTL, _JOIN_SESSION_KEYRING = {"x86_64": 250, "aarch64": 219}, 1
_MOST_THREADS = 8192


def main() -> None:
    serve(inherited_control())


def inherited_control() -> socket.socket:
    # bubblewrap passes on what it was given.
    for name in os.listdir("/dev/fd"):  # noqa: PTH208 - pathlib is slow to import
        with contextlib.suppress(OSError):
            os.set_inheritable(int(name), int(name) <= 2)
    return socket.socket(fileno=int(sys.argv[1]))


def serve(control: socket.socket) -> None:
    sandboxed = os.getpid() == 1
    greet(control, sandboxed)
    if not (size := int.from_bytes(control.recv(4, socket.MSG_WAITALL))):
        return
    command, variables, folder, user = marshal.loads(control.recv(size, socket.MSG_WAITALL))
    woken = wake_on_deaths()
    if _LINUX:
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    if sandboxed:
        confine(user)
    if not (child := os.fork()):
        _become(command, variables, folder, user)
    try:
        _supervise(child, control, woken, sandboxed)
    finally:
        if not sandboxed:
            _kill_descendants(child)


def greet(control: socket.socket, sandboxed: bool) -> None:
    with socket.create_server(("127.0.0.1", 0)) as api, socket.create_server(("127.0.0.1", 0)) as proxy:
        memory = [os.open("/dev/shm", os.O_RDONLY)] if sandboxed else []
        socket.send_fds(control, [b"."], [api.fileno(), proxy.fileno(), *memory])


def wake_on_deaths() -> int:
    """Gives a descriptor that becomes readable when a child ends."""
    woken, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return woken


def confine(user: int | None, workers: int = 1) -> None:
    """What a sandbox's process 1 does before it starts any other."""
    libc = ctypes.CDLL(None)
    if user is not None:
        _write("/proc/sys/user/max_user_namespaces", b"0")
    if keyctl := _KEYCTL.get(os.uname().machine):
        libc.syscall(keyctl, _JOIN_SESSION_KEYRING, 0)
    _, most = resource.getrlimit(resource.RLIMIT_NPROC)
    most = workers * _MOST_THREADS if most == resource.RLIM_INFINITY else min(most, workers * _MOST_THREADS)
    resource.setrlimit(resource.RLIMIT_NPROC, (most, most))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # When the machine runs out of memory, the kernel should take a workload before the agent or the database.
    _write("/proc/self/oom_score_adj", b"900")
    # A workload that could trace this process could make it outlive its starter.
    libc.prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)


def _write(path: str, text: bytes) -> None:
    descriptor = os.open(path, os.O_WRONLY)
    os.write(descriptor, text)
    os.close(descriptor)


def _become(command: list[str], variables: dict[str, str], folder: str, user: int | None) -> None:
    try:
        os.setsid()
        for number in (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)
        if user is not None:
            os.setgroups([])
            os.setgid(user)
            os.setuid(user)
        os.chdir(folder)
        os.execve(command[0], command, variables)
    except (OSError, ValueError) as error:
        print(f"{command[0]} could not be started: {error}", file=sys.stderr, flush=True)
    finally:
        os._exit(127)


def _supervise(child: int, control: socket.socket, woken: int, sandboxed: bool) -> None:
    events = select.poll()
    for descriptor in (control, woken):
        events.register(descriptor, select.POLLIN)
    status, signalled, asked = None, False, False
    while True:
        ended, others = reap()
        if child in ended:
            status = ended[child]
            control.sendall(b"%d %d" % (status, signalled))
            if not (signalled and status == -signal.SIGTERM and others):
                return
            # A shell dies of the signal without passing it on. What it had started gets the rest of the grace.
            for target in [-1] if sandboxed else _descendants() if _LINUX else [-child]:
                _signal(target, signal.SIGTERM)
        elif status is not None and not others:
            return
        elif asked and status is None and not signalled:
            signalled = _signal(child, signal.SIGTERM)
        for descriptor, _ in events.poll():
            if descriptor == woken:
                os.read(woken, 4096)
            elif not (asked := bool(control.recv(1))):
                return


def reap() -> tuple[dict[int, int], bool]:
    """The status of each child that has ended, and whether any is left."""
    ended = {}
    try:
        while (found := os.waitpid(-1, os.WNOHANG))[0]:
            ended[found[0]] = os.waitstatus_to_exitcode(found[1])
    except ChildProcessError:
        return ended, False
    return ended, True


def _signal(target: int, number: int) -> bool:
    try:
        os.kill(target, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def _kill_descendants(child: int) -> None:
    """What the kernel does for a sandbox. Each death hands the victim's children to this process, as their reaper."""
    _signal(-child, signal.SIGKILL)
    while _LINUX and reap()[1] and [each for each in children() if _signal(each, signal.SIGKILL)]:
        os.wait()


def children() -> list[int]:
    return _families().get(os.getpid(), [])


def _descendants() -> list[int]:
    families, found = _families(), [os.getpid()]
    for parent in found:
        found += families.pop(parent, [])
    return found[1:]


def _families() -> dict[int, list[int]]:
    """The children of each process."""
    from pathlib import Path

    found: dict[int, list[int]] = {}
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            parent = int((folder / "stat").read_bytes().rpartition(b")")[2].split()[1])
        except (OSError, IndexError):
            continue
        found.setdefault(parent, []).append(int(folder.name))
    return found


if __name__ == "__main__":
    main()
