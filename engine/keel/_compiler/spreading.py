"""Give a long step enough rows for all the threads, where its outermost loop is short, as a batch of two is.

Such a step no longer shares a band with its neighbours, so this is done only if most of the threads would be idle.
"""

from collections.abc import Iterator, Sequence

from keel._compiler.cost import cycles
from keel._compiler.machine import Machine
from keel._compiler.products import copied
from keel._compiler.reductions import split_reductions
from keel._compiler.rows import cut_axis
from keel._compiler.sizing import WORTH_SHARING, balance
from keel._core import loops
from keel._core.loops import Axis, Expr, Index, Kernel, Load, Product, Reduce, Step

_LONG_PASS = 16 * WORTH_SHARING
_LEAST_GAIN = 1.8
_GRANULE = 64


def spread(steps: Sequence[Step], machine: Machine) -> list[Step]:
    return [new for step in steps for new in _spread(step, machine)]


def _spread(step: Step, machine: Machine) -> Iterator[Step]:
    if not isinstance(step, Kernel | Product) or not _leaves_threads_idle(step, machine):
        yield step
    elif isinstance(step, Kernel):
        *parts, rest = split_reductions([step], few_rows=machine.threads)
        assert isinstance(rest, Kernel)
        yield from parts
        yield from _spread_kernel(rest, machine) if _leaves_threads_idle(rest, machine) else [rest]
    elif not step.batch:
        yield step._replace(rows=_led_by_best(step.rows, step.rows[1:], machine))
    elif (batch := _led_by_best(step.batch, step.batch[1:], machine)) != step.batch:
        yield step._replace(batch=batch)
    elif len(batch) == 1 and _pass_cycles(step, batch[0], machine) >= _LONG_PASS * machine.threads / 4:
        for position in range(batch[0].extent):
            left, right, result = loops.substitute([*step.roots(), step.result], {batch[0]: Index((), position)})
            assert isinstance(result, Load)
            yield from _spread(step._replace(batch=(), left=left, right=right, result=result), machine)
    else:
        yield step


def _pass_cycles(step: Kernel | Product, axis: Axis, machine: Machine) -> float:
    return cycles(step, loops.walk(step.roots()), machine) / axis.extent


def _leaves_threads_idle(step: Kernel | Product, machine: Machine) -> bool:
    if isinstance(step, Kernel) and any(store.combine for store in step.stores):
        return False  # Passes of another loop may meet in one element.
    axis = cut_axis(step)
    # An axis of one marks what is left over of a sum in parts, which is short beside the rest.
    if axis is None or axis.extent == 1 or balance(axis.extent, machine.threads) * _LEAST_GAIN > 1:
        return False
    return _pass_cycles(step, axis, machine) >= _LONG_PASS


def _spread_kernel(kernel: Kernel, machine: Machine) -> Iterator[Kernel]:
    *outer, last = kernel.axes
    axes = _led_by_best(kernel.axes, outer[1:], machine)
    length = last.extent // machine.threads // _GRANULE * _GRANULE if outer else 0
    if axes != kernel.axes:
        *earlier, kernel = _with_totals_ahead(kernel, axes[0])
        yield from [*earlier, kernel._replace(axes=axes)]
    elif length:
        # The innermost axis holds the vectors, so a stretch of it stays there.
        *earlier, kernel = _with_totals_ahead(kernel, last)
        yield from earlier
        parts, left_over = divmod(last.extent, length)
        part, within, beyond = Axis(parts), Axis(length), Axis(left_over)
        pieces = [((part, *outer, within), Index([(part, length), (within, 1)]))]
        pieces += [((*outer, beyond), Index([(beyond, 1)], parts * length))] * bool(left_over)
        for axes, position in pieces:
            yield kernel.with_roots(loops.substitute(kernel.roots(), {last: position}))._replace(axes=axes)
    else:
        yield kernel


def _with_totals_ahead(kernel: Kernel, axis: Axis) -> list[Kernel]:
    """A reduction that is the same all along an axis would be repeated inside its loop, so it gets its own kernel."""
    earlier = []

    def replace(expr: Expr) -> Expr:
        if not isinstance(expr, Reduce) or not expr.axes <= set(kernel.axes) - {axis}:
            return expr
        own, total = copied(expr, tuple(x for x in kernel.axes if x in expr.axes), kernel.stores[0].buffer.line)
        earlier.append(own)
        return total

    rest = kernel.with_roots(loops.rewrite(kernel.roots(), replace))
    return [*earlier, rest]


def _led_by_best(axes: tuple[Axis, ...], candidates: Sequence[Axis], machine: Machine) -> tuple[Axis, ...]:
    best = max(candidates, key=lambda axis: balance(axis.extent, machine.threads), default=axes[0])
    if balance(best.extent, machine.threads) < _LEAST_GAIN * balance(axes[0].extent, machine.threads):
        return axes
    return (best, *(axis for axis in axes if axis is not best))
