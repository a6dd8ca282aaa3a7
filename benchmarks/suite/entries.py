"""The ways in which a workload is run, and what one run of one way yields."""

from collections.abc import Collection
from dataclasses import dataclass

from benchmarks.suite.agreement import Samples
from benchmarks.suite.workloads import WORKLOADS

FRAMEWORKS = {"keel": "keel", "jax": "JAX", "torch": "PyTorch", "numpy": "NumPy"}


@dataclass(frozen=True)
class Entry:
    """`variant` is empty for a framework's usual way. `tuned` is whether glibc's allocator is tuned."""

    workload: str
    size: str
    framework: str
    variant: str = ""
    tuned: bool = False

    @property
    def label(self) -> str:
        notes = ", ".join(note for note in (self.variant, "tuned" if self.tuned else "") if note)
        return FRAMEWORKS[self.framework] + (f" ({notes})" if notes else "")

    def __str__(self) -> str:
        return f"{self.workload}, {self.size} size, {self.label}"


@dataclass(frozen=True)
class Measurement:
    """One process's figures, in seconds and bytes. `median` is None if only the first call was wanted."""

    entry: Entry
    median: float | None
    calls: int
    first_call: float
    peak_memory: int
    samples: Samples


def entries_of(name: str, size: str, frameworks: Collection[str]) -> list[Entry]:
    """keel runs one way, and never with the tuned allocator. Its peers run every way that might be their best."""
    if size == "deep":
        return [Entry(name, size, framework) for framework in ("keel", "jax") if framework in frameworks]
    variants = {
        "jax": ["", "no donation"] if WORKLOADS[name].trains else [""],
        "torch": ["", "compiled"],
        "numpy": [""] if WORKLOADS[name].in_numpy else [],
    }
    peers = [(peer, variant) for peer in variants if peer in frameworks for variant in variants[peer]]
    ours = [Entry(name, size, "keel")] if "keel" in frameworks else []
    return ours + [Entry(name, size, *peer, tuned) for peer in peers for tuned in (False, True)]
