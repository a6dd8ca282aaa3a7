"""Writing the text of one CUDA kernel: its parameters, its variables and its indices."""

import contextlib
import itertools
from collections.abc import Collection, Iterable, Iterator, Sequence

from keel._compiler.cuda.scalars import stored_type
from keel._core.loops import Axis, Buffer, Expr, Index, extent

# A counter passes its end by less than a grid before it is compared.
_NARROW_BELOW = 1 << 30


def _reach(expr: Expr) -> int:
    if not isinstance(expr, Index):
        return extent(expr.axes)
    return abs(expr.offset) + sum(abs(stride) * term.extent for term, stride in expr.terms.items())


class Function:
    def __init__(self, exprs: Iterable[Expr], axes: Iterable[Sequence[Axis]], written: Collection[Buffer]) -> None:
        """`axes` are the nests that it counts through."""
        largest = max([0, *(_reach(expr) for expr in exprs if isinstance(expr, Index)), *map(extent, axes)])
        self.index = "i32" if largest < _NARROW_BELOW else "i64"
        """The type of an index. A GPU takes several instructions for each operation on 64 bits."""
        self.buffers: dict[Buffer, str] = {}
        self._written, self._numbers = written, itertools.count()
        self._lines: list[str] = []
        self._depth = 1

    def pointer(self, buffer: Buffer) -> str:
        return self.buffers.setdefault(buffer, f"p{len(self.buffers)}")

    def name(self) -> str:
        return f"v{next(self._numbers)}"

    def line(self, text: str) -> None:
        self._lines.append("  " * self._depth + text)

    def let(self, type: str, value: str) -> str:
        self.line(f"const {type} {(name := self.name())} = {value};")
        return name

    @contextlib.contextmanager
    def block(self, head: str) -> Iterator[None]:
        self.line(f"{head} {{")
        self._depth += 1
        yield
        self._depth -= 1
        self.line("}")

    @contextlib.contextmanager
    def loop(self, start: object, stop: int, step: object = 1, *, unrolled: bool = False) -> Iterator[str]:
        counter = self.name()
        if unrolled:
            self.line("#pragma unroll")
        with self.block(f"for ({self.index} {counter} = {start}; {counter} < {stop}; {counter} += {step})"):
            yield counter

    def decode(self, flat: str, extents: Sequence[int]) -> list[str]:
        """The position in a nest of loops after `flat` passes. Unsigned division by a constant is a multiplication."""
        positions, unsigned = [], self.index.replace("i", "u")
        for size in reversed(extents[1:]):
            positions.append(self.let(self.index, f"({unsigned}){flat} % {size}"))
            flat = self.let(self.index, f"({unsigned}){flat} / {size}")
        return [flat, *reversed(positions)][: len(extents)]

    def offset(self, index: Index, positions: Sequence[str]) -> str:
        """An index, given the values of its terms."""
        terms = [
            at if stride == 1 else f"{at} * {stride}"
            for at, stride in zip(positions, index.terms.values(), strict=True)
        ]
        return " + ".join([*terms, str(index.offset)] if index.offset or not terms else terms)

    def text(self, threads: int) -> str:
        """With `{name}` left for the kernel's name. The bound keeps its registers few enough for so many threads."""
        parameters = ", ".join(
            f"{'const ' * (buffer not in self._written)}{stored_type(buffer.dtype)}* __restrict__ {name}"
            for buffer, name in self.buffers.items()
        )
        return "\n".join(
            [f'extern "C" __global__ void __launch_bounds__({threads}) {{name}}({parameters}) {{', *self._lines, "}"]
        )
