"""The command line that makes a sandbox."""

import os
import pwd
import shutil
import stat
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from modelyard.sandbox.view import View

HOSTNAME = "modelyard"
NOBODY = 65534
# The same on every node, so a checkpoint may hold absolute paths.
INSIDE = Path("/run/modelyard")
MEMBERS = Path("/run/members")
TMP = Path("/tmp")
# CUDA and NCCL read the layout of the PCI bus and the driver's state from these.
_FOR_DEVICES = ("/sys/bus", "/sys/class", "/sys/devices", "/sys/module")


class Unavailable(Exception):
    """No sandbox can be made. The text says why, and what to do."""


@dataclass(frozen=True)
class Mount:
    source: Path
    target: Path
    writable: bool = False


@dataclass(frozen=True)
class Bubblewrap:
    """`user` is whom a sandbox's processes become when the caller is root, whose id alone opens too much."""

    program: str
    options: frozenset[str]
    user: int | None

    @classmethod
    def find(cls) -> Self:
        if not (program := shutil.which("bwrap")):
            raise Unavailable("bubblewrap is not installed. On Linux, install the package `bubblewrap`.")
        options = set(subprocess.run([program, "--help"], capture_output=True, text=True).stdout.split())
        if "--clearenv" not in options:
            raise Unavailable(f"{program} is too old. Install bubblewrap 0.5 or later.")
        if Path(program).stat().st_mode & stat.S_ISUID:
            options -= {"--size", "--disable-userns"}
        can_switch = os.geteuid() == 0 and any(NOBODY in ids for ids in own_ids("uid_map"))
        return cls(program, frozenset(options), NOBODY if can_switch else None)


def own_ids(file: str) -> list[range]:
    """The users or groups that exist in this process's namespace: all of them, unless it is in a container."""
    rows = [[int(word) for word in line.split()] for line in Path("/proc/self", file).read_text().splitlines()]
    return [range(first, first + count) for first, _, count in rows]


@dataclass(frozen=True)
class Sandbox:
    """`tmp` becomes /tmp, so that temporary files take disk. /dev/shm is the only memory that can hold files.

    The /tmp and the mounts of each of `members`, which must lie in INSIDE, wait under its number in MEMBERS.
    """

    bubblewrap: Bubblewrap
    view: View
    tmp: Path
    shm_bytes: int
    mounts: tuple[Mount, ...] = ()
    devices: tuple[Path, ...] = ()
    members: tuple["Sandbox", ...] = ()
    shares_network: bool = False

    def files(self, home: str) -> dict[str, str]:
        """Programs expect to find their own user and host by name."""
        user, group = self.bubblewrap.user or os.getuid(), self.bubblewrap.user or os.getgid()
        name = _user_name(user)
        return {
            "/etc/passwd": f"{name}:x:{user}:{group}::{home}:/bin/sh\n",
            "/etc/group": f"{name}:x:{group}:\n",
            "/etc/hosts": f"127.0.0.1 localhost {HOSTNAME}\n::1 localhost\n",
            "/etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
        }

    def command(self, files: Mapping[str, int]) -> list[str]:
        """`files` has a descriptor to read each of `self.files` from. The program to run comes after this."""
        tool = self.bubblewrap
        words: list[object] = [tool.program, "--unshare-all", "--unshare-user", "--new-session", "--clearenv"]
        words += ["--die-with-parent", "--as-pid-1", "--hostname", HOSTNAME, "--chdir", "/", "--cap-drop", "ALL"]
        if tool.user is not None:
            # Only the first process has these, and only inside. It forbids namespaces, and starts the rest as `user`.
            for capability in ("SETUID", "SETGID", "KILL", "SYS_RESOURCE"):
                words += ["--cap-add", f"CAP_{capability}"]
        elif "--disable-userns" in tool.options:
            words += ["--disable-userns"]
        # Only the first process keeps it, to give each member its own folders.
        words += ["--cap-add", "CAP_SYS_ADMIN", "--dir", INSIDE] if self.members else []
        words += ["--share-net"] if self.shares_network else []

        words += ["--proc", "/proc", "--dev", "/dev", "--bind", self.tmp, "/tmp"]
        words += ["--size", self.shm_bytes] if "--size" in tool.options else []
        words += ["--perms", "1777", "--tmpfs", "/dev/shm"]
        for path, shown in self.view.mounts:
            words += _bind("--ro-bind-try", path, path) if shown else ["--tmpfs", path]
        for link, target in self.view.links:
            words += _bind("--symlink", target, link)
        for name, descriptor in files.items():
            words += ["--perms", "0644", "--file", descriptor, name]
        for folder in _FOR_DEVICES if self.devices else ():
            words += _bind("--ro-bind-try", Path(folder), Path(folder))
        for device in self.devices:
            words += ["--dev-bind", device, Path("/dev", device.name)]
        for mount in self.mounts:
            words += _bind("--bind" if mount.writable else "--ro-bind", mount.source, mount.target)
        for number, member in enumerate(self.members):
            words += member._as_member(MEMBERS / str(number))
        for path in (*(path for path, shown in self.view.mounts if not shown), Path("/dev"), Path("/")):
            words += ["--remount-ro", path]
        return [str(word) for word in words]

    def _as_member(self, root: Path) -> list[object]:
        def under(path: Path) -> Path:
            return root / path.relative_to("/")

        words = ["--dir", under(INSIDE), *_bind("--bind", self.tmp, under(TMP))]
        # Its /tmp will cover the sandbox's, and so must show what that shows.
        covered = [(path, shown) for path, shown in self.view.mounts if path.is_relative_to(TMP)]
        for path, shown in covered:
            words += _bind("--ro-bind-try", path, under(path)) if shown else ["--tmpfs", under(path)]
        for link, target in self.view.links:
            words += _bind("--symlink", target, under(link)) if link.is_relative_to(TMP) else []
        for mount in self.mounts:
            words += _bind("--bind" if mount.writable else "--ro-bind", mount.source, under(mount.target))
        return words + [word for path, shown in covered if not shown for word in ("--remount-ro", under(path))]


def _bind(option: str, source: Path, target: Path) -> list[object]:
    # The parents that bubblewrap makes by itself are closed to `nobody`.
    return ["--dir", target.parent, option, source, target]


def _user_name(user: int) -> str:
    try:
        return pwd.getpwuid(user).pw_name
    except KeyError:
        return "modelyard"
