"""The processors and memory of this machine, or of the container that the agent runs in. Free of Django."""

import contextlib
import os
from pathlib import Path

import psutil

_CGROUP = Path("/sys/fs/cgroup")


def cores() -> int:
    return len(_processors())


def memory_mb() -> int:
    limits = [psutil.virtual_memory().total]
    for file in ("memory.max", "memory/memory.limit_in_bytes"):
        with contextlib.suppress(OSError, ValueError):
            limits.append(int((_CGROUP / file).read_text()))
    return min(limits) // 2**20


def cores_busy() -> float:
    """Since this thread last asked."""
    processors = _processors()
    return sum(percent for each, percent in enumerate(psutil.cpu_percent(percpu=True)) if each in processors) / 100


def memory_used_mb() -> int:
    memory = psutil.virtual_memory()
    return (memory.total - memory.available) // 2**20


def _processors() -> set[int]:
    return os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set(range(os.cpu_count() or 1))
