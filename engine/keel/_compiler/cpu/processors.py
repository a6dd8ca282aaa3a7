"""How many processors this process was given."""

import math
import os
from collections.abc import Iterator
from pathlib import Path


def available(root: Path = Path("/")) -> int:
    """The affinity mask, capped by the CPU quota of any enclosing cgroup and by OMP_NUM_THREADS."""
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    limits += _quotas(root)
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()  # A list has an entry for each nesting.
    if asked.isdecimal() and int(asked):
        limits.append(int(asked))
    return min(limits)


def _text(path: Path) -> str:
    try:
        return path.read_text()
    except (OSError, ValueError):
        return ""


def _quotas(root: Path) -> Iterator[int]:
    for line in _text(root / "proc/self/cgroup").splitlines():
        controllers, _, group = line.partition(":")[2].partition(":")
        if controllers and "cpu" not in controllers.split(","):
            continue
        # A container sees its own group at the top of the mount, whatever path the host gives it.
        relative = Path(group.lstrip("/"))
        for level in (relative, *relative.parents):
            folder = root / "sys/fs/cgroup" / controllers / level
            names = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
            match " ".join(_text(folder / name) for name in names).split():
                case [quota, period] if quota.isdecimal() and period.isdecimal() and int(period):
                    yield max(math.ceil(int(quota) / int(period)), 1)
