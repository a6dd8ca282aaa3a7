"""The passes over the loop IR that a GPU alone needs."""

from collections.abc import Iterator, Sequence

from keel._compiler.collapse import collapse_axes
from keel._compiler.cuda.collectives import for_nccl
from keel._compiler.cuda.groups import FEW_ROWS, separate_reductions
from keel._compiler.cuda.parameters import within_limit
from keel._compiler.cuda.products import lower_products
from keel._compiler.reductions import split_reductions
from keel._core import loops
from keel._core.dtypes import INT32, INT64
from keel._core.loops import Buffer, Clamp, Const, Kernel, Load, Step, extent
from keel._core.plans import Band

# A kernel's parameters are limited, and each piece of a concatenation is one.
_MOST_STORES = 128


def lower(steps: Sequence[Step]) -> list[Step]:
    steps = [new for step in steps for new in (_ordered(step) if isinstance(step, Kernel) else for_nccl(step))]
    return split_reductions(list(map(_with_flat_reductions, lower_products(steps))), FEW_ROWS)


def _with_flat_reductions(step: Step) -> Step:
    """So that they can be cut into short parts. The kernel's own axes stay, since merging compares them."""
    if not isinstance(step, Kernel):
        return step
    collapsed = collapse_axes(step._replace(axes=()))
    assert isinstance(collapsed, Kernel)
    return collapsed._replace(axes=step.axes)


def arrange(steps: Sequence[Step]) -> list[Band]:
    return [Band((step,)) for step in within_limit(separate_reductions(steps))]


def _ordered(kernel: Kernel) -> Iterator[Kernel]:
    """Of several updates that set one element, the last wins, as on the CPU. Threads first agree on which that is."""
    store = kernel.stores[0]
    if store.combine != "set" or not any(isinstance(expr, Clamp) and expr.axes for expr in loops.walk([store.index])):
        for start in range(0, len(kernel.stores), _MOST_STORES):
            yield kernel._replace(stores=kernel.stores[start : start + _MOST_STORES])
        return
    dtype = INT32 if extent(kernel.axes) < 2**31 else INT64
    latest, turn = Buffer(dtype, store.buffer.size, store.buffer.line), loops.dense_index(kernel.axes).convert(dtype)
    wins = store.guard.op("and", Load(latest, store.index).op("eq", turn))
    for phase in (
        store._replace(buffer=latest, value=Const(-1, dtype), guard=loops.ALWAYS),
        store._replace(buffer=latest, value=turn, combine="max"),
        store._replace(guard=wins),
    ):
        yield Kernel(kernel.axes, (phase,))
