"""The processor time and the memory that a tree of processes takes.

Its memory is what the kernel cannot simply drop: anonymous pages, in memory or in swap, shared memory, and the files
in its /dev/shm. Libraries and mapped data sets are not counted, and a page that several processes share counts once.
"""

import contextlib
import os
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

_LISTS_CHILDREN = Path("/proc/thread-self/children").exists()
_MAPPING = re.compile(rb"^\S+ \S+ \S+ (\w+):(\w+) \d+.*\n(?:.*\n)*?Pss: +(\d+)", re.MULTILINE)
_SIZE = re.compile(rb"^(\w+):\s+(\d+) kB", re.MULTILINE)


class Shm(NamedTuple):
    """The bytes in a /dev/shm, and the device by which its files are known among a process's mappings."""

    used: int
    device: int


def trees(roots: Collection[int]) -> dict[int, list[psutil.Process]]:
    """Each root with its descendants."""
    children_of = _listed_children if _LISTS_CHILDREN or not roots else _all_children().__getitem__
    found: dict[int, list[psutil.Process]] = {root: [] for root in roots}
    for root, tree in found.items():
        ahead, seen = [root], set()
        while ahead:
            if (pid := ahead.pop()) not in seen:
                seen.add(pid)
                with contextlib.suppress(psutil.Error):
                    tree.append(psutil.Process(pid))
                    ahead += children_of(pid)
    return found


def _listed_children(pid: int) -> list[int]:
    """This costs as much as the workload has threads, however many processes the machine has."""
    children: list[int] = []
    with contextlib.suppress(OSError):
        for thread in Path("/proc", str(pid), "task").iterdir():
            with contextlib.suppress(OSError):
                children += map(int, (thread / "children").read_bytes().split())
    return children


def _all_children() -> defaultdict[int, list[int]]:
    children = defaultdict(list)
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            children[process.ppid()].append(process.pid)
    return children


def cpu_seconds(tree: Sequence[psutil.Process]) -> float:
    """With those of the processes that have ended, which pass to whoever reaped them."""
    total = 0.0
    for process in tree:
        with contextlib.suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def memory_bound(tree: Sequence[psutil.Process], shm: Shm) -> int:
    """At least `memory_bytes`, and far cheaper: the kernel has these sums ready, where that walks every page."""
    return shm.used + sum(map(_resident, tree))


def memory_bytes(tree: Sequence[psutil.Process], shm: Shm) -> int:
    total = shm.used
    for process in tree:
        sizes = _sizes(process, "smaps_rollup")
        if b"Pss_Anon" not in sizes:
            total += _resident(process)
            continue
        shared = sizes[b"Pss_Shmem"]
        if shared and shm.used:
            mapped = _mapped_from(process, shm.device)
            shared = 0 if mapped is None else max(0, shared - mapped)
        total += sizes[b"Pss_Anon"] + sizes[b"SwapPss"] + shared
    return total


def _resident(process: psutil.Process) -> int:
    if sys.platform == "linux":
        sizes = _sizes(process, "status")
        return sum(sizes.get(name, 0) for name in (b"RssAnon", b"RssShmem", b"VmSwap"))
    try:
        return process.memory_info().rss
    except psutil.Error:
        return 0


def _mapped_from(process: psutil.Process, device: int) -> int | None:
    """None if the process has ended meanwhile."""
    mappings = _MAPPING.findall(_read(process, "smaps"))
    sizes = [int(size) for major, minor, size in mappings if os.makedev(int(major, 16), int(minor, 16)) == device]
    return 1024 * sum(sizes) if mappings else None


def _sizes(process: psutil.Process, file: str) -> dict[bytes, int]:
    return {name: 1024 * int(size) for name, size in _SIZE.findall(_read(process, file))}


def _read(process: psutil.Process, file: str) -> bytes:
    try:
        return Path("/proc", str(process.pid), file).read_bytes()
    except OSError:
        return b""
