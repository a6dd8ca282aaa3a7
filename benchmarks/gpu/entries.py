"""What is timed on a GPU, and in which order."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from benchmarks.suite.agreement import Samples

WAYS = {"cupy": "CuPy", "keel": "keel", "jax": "JAX", "torch": "PyTorch", "torch.compile": "PyTorch (compiled)"}
PEERS = ("jax", "torch", "torch.compile")


class Row(NamedTuple):
    """`precision` is that of the products: float32, tensorfloat32, or bfloat16 with float32 weights."""

    workload: str
    precision: str = "float32"

    def __str__(self) -> str:
        return f"`{self.workload}`, {self.precision}"


COPY, CUBIC, SOFTMAX = Row("copy"), Row("cubic"), Row("softmax")
MLP, TRANSFORMER, MIXED = Row("mlp"), Row("transformer"), Row("transformer", "bfloat16")
STEPS = (MLP, TRANSFORMER, MIXED, Row("mlp", "tensorfloat32"), Row("transformer", "tensorfloat32"))


class Entry(NamedTuple):
    row: Row
    way: str

    @property
    def package(self) -> str:
        return self.way.partition(".")[0]

    def __str__(self) -> str:
        return f"{self.row}, {WAYS[self.way]}"


@dataclass(frozen=True)
class Measurement:
    """`seconds` is the median time of a call, and None under emulation, where nothing is timed."""

    seconds: float | None
    bytes_moved: int
    """For a function that is not a training step: its input read once, and as much written."""
    samples: Samples
    version: str


def schedule(workloads: Collection[str]) -> list[Entry]:
    """What decides the most comes first, since the time may run out: `torch.compile` is slow, so it waits its turn."""
    first, second = STEPS[:3], (*STEPS[3:], CUBIC, SOFTMAX)
    entries = [Entry(COPY, "cupy"), Entry(CUBIC, "keel")]
    for rows in (first, second):
        entries += [Entry(row, way) for row in rows for way in ("keel", "jax", "torch")]
        entries += [Entry(row, "torch.compile") for row in rows]
    wanted = {*workloads, *(["copy"] if "cubic" in workloads else [])}
    return [entry for entry in dict.fromkeys(entries) if entry.row.workload in wanted]
