"""The hardware and the versions that a run's figures belong to."""

import os
import platform
import re
from collections.abc import Collection
from importlib import metadata
from pathlib import Path

import psutil

from benchmarks.suite.entries import FRAMEWORKS

VECTORS = {"avx512f": "AVX-512", "avx2": "AVX2", "asimd": "NEON"}


def hardware() -> str:
    file = Path("/proc/cpuinfo")
    facts = dict(re.findall(r"^(.+?)\s*: (.*)$", file.read_text(), re.MULTILINE)) if file.exists() else {}
    name = facts.get("model name") or platform.processor() or platform.machine()
    if "cpu family" in facts:
        name += f" (family {facts['cpu family']}, model {facts['model']})"
    flags = facts.get("flags", facts.get("Features", "")).split()
    vectors = [label for flag, label in VECTORS.items() if flag in flags][:1]
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    memory = f"{psutil.virtual_memory().total / 2**30:.0f} GiB"
    return ", ".join([name, f"{cpus} CPUs", *vectors, memory, f"{platform.system()} {platform.machine()}"])


def versions(frameworks: Collection[str]) -> dict[str, str]:
    packages = {FRAMEWORKS[name]: "modelyard" if name == "keel" else name for name in frameworks}
    found = {label: metadata.version(package) for label, package in packages.items()}
    return {**found, "Python": platform.python_version()}
