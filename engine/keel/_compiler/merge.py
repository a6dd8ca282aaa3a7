"""Join kernels that loop over the same shape and share data, so that one loop has several results."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from keel._compiler.sharing import copied_from
from keel._core import loops
from keel._core.loops import Buffer, Call, Expr, Kernel, Load, Step

# A bound on the size of one loop body, since the time to compile it grows faster than its length.
_MAX_STORES, _PIECE = 256, 64


@dataclass(eq=False)
class _Group:
    step: Step
    time: int
    joinable: bool
    awaited: bool = False
    """A later step waits for it, so it cannot move later itself."""


def merge_kernels(steps: Sequence[Step], outputs: Collection[Buffer]) -> list[Step]:
    steps = [piece for step in steps for piece in _bounded(step)]
    writes = Counter(buffer for step in steps for buffer in loops.written(step))
    groups: list[_Group] = []
    writer: dict[Buffer, _Group] = {}
    readers: defaultdict[Buffer, list[_Group]] = defaultdict(list)

    for time, step in enumerate(steps):
        loads = loops.loads(step)
        sources = dict.fromkeys(step.reads if isinstance(step, Call) else [load.buffer for load in loads])
        needed = dict.fromkeys(writer[buffer] for buffer in sources if buffer in writer)
        joinable = isinstance(step, Kernel) and all(
            writes[s.buffer] == 1 and step.is_dense(s.index) for s in step.stores
        )
        siblings = [readers[load.buffer][-1] for load in loads if readers[load.buffer] and load.axes]
        group = _Group(step, time, joinable)
        for other in sorted([*needed, *siblings], key=lambda other: -other.time) if joinable else []:
            can_run_then = all(source is other or source.time < other.time for source in needed)
            if other.joinable and (can_run_then or not other.awaited) and _fits(other.step, step, loads):
                other.step, other.time = _joined(other.step, step), other.time if can_run_then else time
                group = other
                break
        else:
            groups.append(group)
        for source in needed:
            source.awaited |= source is not group
        writer.update(dict.fromkeys(loops.written(step), group))
        if not joinable and (original := copied_from(step)):
            # An update begins with this copy, which can be dropped only if nothing reads the original afterwards.
            for reader in readers[original]:
                reader.awaited = True
        for buffer in sources:
            readers[buffer].append(group)

    merged = [group.step for group in sorted(groups, key=lambda group: group.time)]
    return _without_dead_stores(merged, outputs)


def _bounded(step: Step) -> list[Step]:
    """A concatenation of very many pieces becomes several kernels."""
    if not isinstance(step, Kernel) or len(step.stores) <= _MAX_STORES:
        return [step]
    return [step._replace(stores=step.stores[n : n + _PIECE]) for n in range(0, len(step.stores), _PIECE)]


def _fits(first: Step, second: Step, loads: Sequence[Load]) -> bool:
    """Whether the loops agree, and each iteration of `second` reads only what the same iteration of `first` wrote."""
    assert isinstance(first, Kernel) and isinstance(second, Kernel)
    produced = set(loops.written(first))
    return (
        [axis.extent for axis in first.axes] == [axis.extent for axis in second.axes]
        and len(first.stores) < _MAX_STORES
        and all(second.is_dense(load.index) for load in loads if load.buffer in produced)
    )


def _joined(first: Step, second: Step) -> Kernel:
    assert isinstance(first, Kernel) and isinstance(second, Kernel)
    axes: dict[Expr, Expr] = dict(zip(second.axes, first.axes, strict=True))
    values = {store.buffer: store.value for store in first.stores}

    def replace(expr: Expr) -> Expr:
        return values.get(expr.buffer, expr) if isinstance(expr, Load) else axes.get(expr, expr)

    return Kernel(first.axes, first.stores + second.with_roots(loops.rewrite(second.roots(), replace)).stores)


def _without_dead_stores(steps: Sequence[Step], outputs: Collection[Buffer]) -> list[Step]:
    needed, kept = set(outputs), []
    for step in reversed(steps):
        if isinstance(step, Kernel):
            step = step._replace(stores=tuple(store for store in step.stores if store.buffer in needed))
        if isinstance(step, Call) or not needed.isdisjoint(loops.written(step)):
            needed.update(loops.read(step))
            kept.append(step)
    return kept[::-1]
