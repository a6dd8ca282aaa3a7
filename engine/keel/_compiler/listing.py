"""A plan as text."""

from collections.abc import Iterator, Sequence

from keel._core import loops
from keel._core.loops import Axis, Buffer, Call, Clamp, Const, Expr, Index, Kernel, Load, Op, Packing, Reduce, Step
from keel._core.plans import Band, Host, Plan, Scan


def listing(plan: Plan) -> str:
    groups = [("in", plan.inputs), ("out", plan.outputs), ("const", list(plan.constants)), ("tmp", list(plan.offsets))]
    groups.append(("local", [buffer for band in plan.bands for buffer in band.local]))
    names = {buffer: f"{prefix}{n}" for prefix, buffers in groups for n, buffer in enumerate(buffers)}
    lines = [
        f"{name}: {buffer.dtype}[{buffer.size}]" + (f" at {plan.offsets[buffer]}" if buffer in plan.offsets else "")
        for buffer, name in names.items()
        if buffer.size
    ]
    return "\n".join([*lines, *(line for band in plan.bands for line in _band(band, names))])


def _band(band: Band, names: dict[Buffer, str]) -> Iterator[str]:
    lines = [line for step in band.steps for line in _Printer(names).step(step)]
    if band.blocks == len(band.steps) == 1 and not band.once:
        yield from lines
        return
    blocks = f" in {band.blocks} blocks on {band.threads} thread{'s' * (band.threads > 1)}" * (band.blocks > 1)
    yield f"band{blocks}{', in the first pass only' * band.once}:"
    yield from (f"  {line}" for line in lines)


class _Printer:
    def __init__(self, buffers: dict[Buffer, str]) -> None:
        self._buffers = buffers
        self._axes: dict[Axis, str] = {}
        self._text: dict[Expr, str] = {}

    def _call(self, call: Call) -> Iterator[str]:
        action = call.action
        name = f"host {action.primitive}" if isinstance(action, Host) else type(action).__name__.lower()
        if isinstance(action, Scan):
            name += f" {action.length} times{' in reverse' * action.reverse}"
        reads, writes = (", ".join(self._buffers.get(b, "_") for b in group) for group in (call.reads, call.writes))
        yield f"{name} ({reads}) -> ({writes})"
        for plan in action.plans:
            yield "  plan:"
            yield from (f"    {line}" for line in listing(plan).splitlines())

    def step(self, step: Step) -> Iterator[str]:
        if isinstance(step, Call):
            yield from self._call(step)
        elif isinstance(step, Kernel):
            yield f"kernel {self._ranges(step.axes)}:"
            yield from self._define(step.roots())
            for buffer, index, value, combine, guard in step.stores:
                target = f"{self._buffers[buffer]}[{self._text[index]}]"
                condition = "" if guard is loops.ALWAYS else f" if {self._text[guard]}"
                yield f"  {target} {combine or ''}= {self._text[value]}{condition}"
        elif isinstance(step, Packing):
            ranges = self._ranges(step.batch + step.inner + step.columns)
            yield f"packing {ranges} in panels of {step.panel}:" if step.panel else f"transposition {ranges}:"
            yield from self._define([step.source])
            yield f"  {self._buffers[step.result.buffer]} = {self._text[step.source]}"
        else:
            outer = self._ranges(step.batch + step.rows + step.columns)
            yield f"product {outer} summed over {self._ranges(step.inner)}:"
            yield from self._define([step.result, step.left, step.right])
            right = f"panels of {self._buffers[loops.read(step)[-1]]}" if step.panel else self._text[step.right]
            yield f"  {self._text[step.result]} = {self._text[step.left]} * {right}"

    def _axis(self, axis: Axis) -> str:
        return self._axes.setdefault(axis, f"i{len(self._axes)}")

    def _ranges(self, axes: Sequence[Axis]) -> str:
        return f"({', '.join(f'{self._axis(axis)} < {axis.extent}' for axis in axes)})"

    def _define(self, roots: Sequence[Expr]) -> Iterator[str]:
        count = 0
        for expr in loops.walk(roots):
            self._text[expr] = self._describe(expr, [self._text[arg] for arg in expr.args])
            if isinstance(expr, Op | Reduce):
                yield f"  v{count} = {self._text[expr]}"
                self._text[expr], count = f"v{count}", count + 1

    def _describe(self, expr: Expr, args: list[str]) -> str:
        match expr:
            case Const():
                return str(expr.dtype.type(expr.value))
            case Axis():
                return self._axis(expr)
            case Clamp():
                return f"clamp({args[0]}, {expr.extent})"
            case Index():
                terms = [arg if n == 1 else f"{n}*{arg}" for arg, n in zip(args, expr.terms.values(), strict=True)]
                return " + ".join([*terms, str(expr.offset)] if expr.offset or not terms else terms)
            case Load():
                return f"{self._buffers[expr.buffer]}[{args[0]}]"
            case Reduce():
                return f"{expr.name} of {args[0]} over {self._ranges(expr.over)}"
        assert isinstance(expr, Op)
        return f"{expr.name}({', '.join([*args, str(expr.dtype)] if expr.name in ('convert', 'bitcast') else args)})"
