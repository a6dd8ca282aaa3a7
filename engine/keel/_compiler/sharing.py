"""Let one buffer take over the memory of another that is no longer needed, so that an update costs no copy."""

import bisect
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from keel._core import loops
from keel._core.loops import Axis, Buffer, Call, Expr, Index, Kernel, Load, Step, Store


def copied_from(step: Step) -> Buffer | None:
    """The buffer of which a step makes a whole copy, if that is all that it does."""
    if not isinstance(step, Kernel) or len(step.stores) != 1:
        return None
    (store,) = step.stores
    if not isinstance(store.value, Load) or store.combine:
        return None
    source, count = store.value.buffer, loops.extent(step.axes)
    whole = source.size == store.buffer.size == count
    return source if whole and step.is_dense(store.index) and step.is_dense(store.value.index) else None


def renamed(steps: Sequence[Step], names: Mapping[Buffer, Buffer]) -> list[Step]:
    """The steps with buffers replaced, and without the stores that then write what is already there."""

    def replace(expr: Expr) -> Expr:
        return Load(names[expr.buffer], expr.index) if isinstance(expr, Load) and expr.buffer in names else expr

    def changes(store: Store) -> bool:
        if store.combine or not isinstance(store.value, Load) or store.value.buffer is not store.buffer:
            return True
        return not isinstance(store.index, Index) or store.index.key() != store.value.index.key()

    kept: list[Step] = []
    for step in steps:
        if names.keys().isdisjoint([*loops.read(step), *loops.written(step)]):
            kept.append(step)
        elif isinstance(step, Call):
            kept.append(step.with_buffers(names))
        elif isinstance(step := step.with_roots(loops.rewrite(step.roots(), replace)), Kernel):
            stores = [store._replace(buffer=names.get(store.buffer, store.buffer)) for store in step.stores]
            if changing := tuple(filter(changes, stores)):
                kept.append(Kernel(step.axes, changing))
        else:
            kept.append(
                step._replace(result=Load(names.get(step.result.buffer, step.result.buffer), step.result.index))
            )
    return kept


class _Lifetimes:
    def __init__(self, steps: Sequence[Step]) -> None:
        self._steps = steps
        self._in_order: dict[int, tuple[set[Buffer], set[Buffer]]] = {}
        self.last_read = {buffer: time for time, step in enumerate(steps) for buffer in loops.read(step)}
        self.first_write = {b: time for time, step in reversed(list(enumerate(steps))) for b in loops.written(step)}

    def can_replace(self, old: Buffer, new: Buffer) -> bool:
        """Whether each element of `old` is read for the last time before that of `new` is first written."""
        last, first = self.last_read.get(old, -1), self.first_write.get(new, len(self._steps))
        if last != first:
            return last < first
        # An iteration loads all that it needs before it stores anything.
        if first not in self._in_order:
            self._in_order[first] = _in_order(self._steps[first])
        read, written = self._in_order[first]
        return old in read and new in written


def _in_order(step: Step) -> tuple[set[Buffer], set[Buffer]]:
    """The buffers of which iteration i reads only element i, and those of which it sets only that."""
    if not isinstance(step, Kernel):
        return set(), set()
    loads, stores = loops.loads(step), step.stores
    return (
        {load.buffer for load in loads} - {load.buffer for load in loads if not step.is_dense(load.index)},
        {s.buffer for s in stores} - {s.buffer for s in stores if s.combine or not step.is_dense(s.index)},
    )


def drop_copies(steps: Sequence[Step], external: Collection[Buffer]) -> list[Step]:
    """Where a temporary is copied and never read again, compute it in the place of the copy."""
    lifetimes = _Lifetimes(steps)
    names: dict[Buffer, Buffer] = {}
    for time, step in reversed(list(enumerate(steps))):
        source = copied_from(step)
        if source is not None and source not in external and lifetimes.last_read[source] == time:
            (target,) = loops.written(step)
            if lifetimes.first_write[target] == time:
                names[source] = names.get(target, target)
    return renamed(steps, names)


def carry_in_place(steps: Sequence[Step], before: Sequence[Buffer], after: Sequence[Buffer]) -> list[Step]:
    """Leave the values of `after` in the buffers `before`: directly where that is safe, or else by a final copy."""
    lifetimes = _Lifetimes(steps)
    names, copies = {}, []
    for old, new in zip(before, after, strict=True):
        if not old.size or lifetimes.can_replace(old, new):
            names[new] = old
        else:
            axis = Axis(old.size)
            index = Index([(axis, 1)])
            copies.append(Kernel((axis,), (Store(old, index, Load(new, index)),)))
    return [*renamed(steps, names), *copies]


def reuse_donated(
    steps: Sequence[Step], donated: Sequence[Buffer], outputs: Sequence[Buffer]
) -> tuple[list[Step], list[Buffer]]:
    """Put each output in a donated input of its size, where that is safe."""
    lifetimes = _Lifetimes(steps)

    def last_read(buffer: Buffer) -> int:
        return lifetimes.last_read.get(buffer, -1)

    free = defaultdict(list)
    # Of inputs that are read last by the same step, the first is at the end, and so is chosen first.
    for buffer in sorted(donated, key=last_read, reverse=True)[::-1]:
        free[buffer.dtype, buffer.size].append(buffer)
    names = {}
    # Outputs that are written early have the fewest inputs to choose from, so they choose first.
    for new in sorted(outputs, key=lambda buffer: lifetimes.first_write.get(buffer, 0)):
        candidates = free[new.dtype, new.size]
        finished = bisect.bisect_right(candidates, lifetimes.first_write.get(new, len(steps)), key=last_read)
        chosen = next((n for n in reversed(range(finished)) if lifetimes.can_replace(candidates[n], new)), None)
        if chosen is not None:
            names[new] = candidates.pop(chosen)
    return renamed(steps, names), [names.get(buffer, buffer) for buffer in outputs]
