"""What a profile says of each band: what it does, how much, and for which of the user's lines."""

from collections.abc import Iterable, Sequence

from keel._compiler.cost import band_cost
from keel._core import loops
from keel._core.loops import Buffer, Call, Kernel, Product, Reduce, Step, extent
from keel._core.plans import Band, Host, Plan
from keel._core.recording import KernelFacts


def describe(function: str, result_lines: Sequence[str | None], plan: Plan, bands: Iterable[Band]) -> list[KernelFacts]:
    """The bands may be those of the plan, or of any plan that it runs."""
    # A result that is computed in a donated argument has that argument's buffer, which no line made.
    results = dict(zip(plan.outputs, result_lines, strict=True))

    def lines_of(buffers: Iterable[Buffer]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(line for buffer in buffers if (line := buffer.line or results.get(buffer))))

    lines: dict[int, tuple[str, ...]] = {}
    visited = {plan}
    pending: list[tuple[Plan, tuple[str, ...]]] = [(plan, ())]
    for current, around in pending:
        for band in current.bands:
            steps = sorted(band.steps, key=lambda step: -_multiplications(step))
            own = lines_of(buffer for step in steps for buffer in loops.written(step))
            lines[id(band)] = own or around or lines_of(buffer for step in steps for buffer in loops.read(step))
            for inner in steps[0].action.plans if isinstance(steps[0], Call) else ():
                if inner not in visited:
                    visited.add(inner)
                    pending.append((inner, lines[id(band)]))

    facts = []
    for band in bands:
        cost = band_cost(band)
        counts = cost["flops"], cost["transcendentals"], cost["bytes accessed"]
        names = tuple(map(_name, band.steps))
        facts.append(KernelFacts(function, _in_short(names), names, lines[id(band)], *counts, band.threads))
    return facts


def _multiplications(step: Step) -> int:
    return extent(step.batch + step.rows + step.columns + step.inner) if isinstance(step, Product) else 0


def _in_short(names: Sequence[str]) -> str:
    products = [name for name in names if name.startswith("product")]
    others = dict.fromkeys(name for name in names if not name.startswith("product"))
    return " + ".join([f"{len(products)} products", *others] if len(products) > 1 else [*products, *others])


def _name(step: Step) -> str:
    if isinstance(step, Call):
        assert isinstance(step.action, Host)
        return f"host {step.action.primitive}"
    if isinstance(step, Product):
        groups = [step.batch] * bool(step.batch) + [step.rows, step.columns, step.inner]
        return f"product {'×'.join(str(extent(axes)) for axes in groups)}"
    if not isinstance(step, Kernel):
        return "packing"
    if any(store.combine for store in step.stores):
        return "scatter"
    return "reduction" if any(isinstance(expr, Reduce) for expr in loops.walk(step.roots())) else "map"
