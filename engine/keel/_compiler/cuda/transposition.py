"""A transposition through shared memory, so that both its reads and its writes are of neighbouring elements."""

from keel._compiler.cuda.function import Function
from keel._compiler.cuda.groups import BLOCK, WARP
from keel._compiler.cuda.kernels import Rendered
from keel._compiler.cuda.scalars import stored_type
from keel._core import loops
from keel._core.loops import Axis, Load, Packing, extent


def render_transposition(step: Packing) -> Rendered:
    """Each block turns one square."""
    (down,), (across,), source, result = step.inner, step.columns, step.source, step.result
    assert isinstance(source, Load)
    f = Function([source.index, result.index], [(*step.batch, down, across)], loops.written(step))
    squares = [-(-axis.extent // WARP) for axis in (down, across)]
    *batch, top, left = f.decode(f.let(f.index, "blockIdx.x"), [*(axis.extent for axis in step.batch), *squares])
    lane = f.let(f.index, f"threadIdx.x % {WARP}")
    # The odd width puts the elements of a column in different banks.
    f.line(f"__shared__ {stored_type(result.dtype)} square[{WARP}][{WARP + 1}];")

    def each_element(access: Load, along: Axis, statement: str) -> None:
        with f.loop(f"threadIdx.x / {WARP}", WARP, BLOCK // WARP) as line:
            row, column = (lane, line) if along is down else (line, lane)
            at = dict(zip(step.batch, batch, strict=True))
            at |= {
                down: f.let(f.index, f"{top} * {WARP} + {row}"),
                across: f.let(f.index, f"{left} * {WARP} + {column}"),
            }
            offset = f.offset(access.index, [at[term] for term in access.index.terms if isinstance(term, Axis)])
            moved = statement.format(memory=f"{f.pointer(access.buffer)}[{offset}]", square=f"square[{row}][{column}]")
            f.line(f"if ({at[down]} < {down.extent} && {at[across]} < {across.extent}) {moved}")

    each_element(source, down, "{square} = {memory};")
    f.line("__syncthreads();")
    each_element(result, across, "{memory} = {square};")
    return Rendered(f.text(BLOCK), extent(step.batch) * squares[0] * squares[1], BLOCK, tuple(f.buffers))
