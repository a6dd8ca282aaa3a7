"""What a GPU is told to do, as plain data. A plan's commands run in order on one stream.

The inputs, outputs, constants and workspace of the outermost plan must be contiguous and start at multiples of
`ALIGNMENT`. The four bytes around each element must be addressable, since an atomic update takes a whole word.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from keel._core.dtypes import DType
from keel._core.loops import Buffer, Call
from keel._core.plans import Band, Plan

ALIGNMENT = 16

NVRTC_OPTIONS = ("--std=c++17", "--fmad=false", "--diag-suppress=177")
"""The source needs no header. Contracting a product with a sum would change what users wrote. Warning 177
is of unused variables."""


class Launch(NamedTuple):
    """An `extern "C"` kernel on a grid of one dimension. Its parameters are the addresses of `buffers`, and no more."""

    kernel: str
    blocks: int
    threads: int
    buffers: tuple[Buffer, ...]


class Matrix(NamedTuple):
    """A batch of column-major matrices. All three numbers count elements."""

    buffer: Buffer
    offset: int
    leading: int
    stride: int
    transposed: bool = False


class Gemm(NamedTuple):
    """c = op(a) op(b), in the very terms of `cublasGemmStridedBatchedEx`. Sums of 16-bit floats are in float32."""

    m: int
    n: int
    k: int
    batch: int
    a: Matrix
    b: Matrix
    c: Matrix
    dtype: DType


Command: TypeAlias = Launch | Gemm | Call
"""The action of a `Call` means what it does on the CPU. Its plans have their workspace in its scratch."""


class Module(NamedTuple):
    plan: Plan
    source: str
    kernels: Sequence[str]
    commands: Mapping[Plan, Sequence[tuple[Band, Command]]]
    """For the outermost plan and each that is nested in it. The band tells a profiler the cost and the user's line."""
