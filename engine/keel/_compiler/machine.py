"""What the passes know of the processor that they plan for."""

from dataclasses import dataclass
from typing import NamedTuple

from keel._core.dtypes import DType


class Machine(NamedTuple):
    vector_bytes: int
    registers: int
    """How many vectors the processor holds."""
    threads: int = 1

    @property
    def lanes(self) -> int:
        """Elements in a kernel's vector: a register of float32 with AVX-512 or AVX2, and two with SSE or NEON."""
        return max(self.vector_bytes // 4, 8)

    def register(self, dtype: DType) -> int:
        """Elements in one register."""
        return self.vector_bytes // dtype.itemsize


@dataclass(frozen=True)
class Cuda:
    """An NVIDIA GPU. One plan serves every model of them."""
