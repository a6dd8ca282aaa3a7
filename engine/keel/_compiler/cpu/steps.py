"""What the functions of all steps have in common: their parameters."""

from typing import TypeAlias

from keel._compiler.cpu.builder import Builder, Count, Value
from keel._core.dtypes import INT64, UINT8
from keel._core.loops import Buffer

Span: TypeAlias = tuple[int, ...]
"""The lengths that a block's range of the outermost loop can have, the usual one first. A whole step has none."""

ROOM = Buffer(UINT8, 0)
"""Among the buffers of a function, this stands for the start of the thread's room."""


class StepFunction:
    """It takes the two ends of its range, if it has a span, and then its buffers in the order of their first use."""

    def __init__(self, builder: Builder, span: Span) -> None:
        self.builder, self.span = builder, span
        self.buffers: dict[Buffer, str] = {}

    def pointer(self, buffer: Buffer) -> str:
        return self.buffers.setdefault(buffer, f"%p{len(self.buffers)}")

    def range(self, extent: int) -> tuple[Count, Count]:
        return (Value("%begin", INT64), Value("%end", INT64)) if self.span else (0, extent)

    def text(self) -> str:
        ends = ["i64 %begin", "i64 %end"] if self.span else []
        return self.builder.text([*ends, *(f"ptr noalias {name}" for name in self.buffers.values())])
