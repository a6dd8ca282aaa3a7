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

_MAPPING = re.compile(rb"^\S+ \S+ \S+ (\w+):(\w+) \d+.*\n(?:.*\n)*?Pss: +(\d+)", re.MULTILINE)
_SIZE = re.compile(rb"^(\w+):\s+(\d+) kB", re.MULTILINE)


class Shm(NamedTuple):
    """The bytes in a /dev/shm, and the device by which its files are known among a process's mappings."""

    used: int
    device: int


def trees(roots: Collection[int]) -> dict[int, list[psutil.Process]]:
    """Each root with its descendants, from one look at the machine's processes."""
    children: defaultdict[int, list[psutil.Process]] = defaultdict(list)
    found: dict[int, list[psutil.Process]] = {root: [] for root in roots}
    for process in psutil.process_iter() if roots else ():
        with contextlib.suppress(psutil.Error):
            (found[process.pid] if process.pid in found else children[process.ppid()]).append(process)
    for tree in found.values():
        for process in tree:
            tree += children.pop(process.pid, [])
    return found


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
