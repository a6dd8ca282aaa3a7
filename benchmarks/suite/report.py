"""The figures as Markdown."""

from collections.abc import Sequence

from benchmarks.suite.entries import FRAMEWORKS
from benchmarks.suite.figures import Comparison, Figures, geometric_mean
from benchmarks.suite.workloads import DEEPER, MEAN_TARGET, ODD_TARGET

ABSENT = "–"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ABSENT
    scale, unit = (1, "s") if seconds >= 0.9995 else (1e3, "ms") if seconds >= 0.9995e-3 else (1e6, "µs")
    return f"{seconds * scale:#.3g}".rstrip(".") + f" {unit}"


def _time(figures: Figures | None) -> str:
    return duration(figures.time if figures else None)


def _judged(ratio: float | None, target: float) -> str:
    return ABSENT if ratio is None else f"{ratio:.2f}×" + ("" if ratio >= target else " **missed**")


def table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)]
    return "\n".join([f"## {title}", "", *lines]) if rows else ""


def _speed(comparisons: Sequence[Comparison]) -> str:
    rows = [
        [
            f"`{each.workload}`",
            each.size,
            *(_time(each.best(framework)) for framework in FRAMEWORKS),
            each.best_peer.entry.label if each.best_peer else ABSENT,
            _judged(each.ratio, each.target),
            f"{each.target:g}×",
        ]
        for each in comparisons
    ]
    for size, target in (("stated", MEAN_TARGET), ("odd", ODD_TARGET)):
        if found := geometric_mean(comparisons, size):
            mean, count = found
            blanks = [""] * (len(FRAMEWORKS) + 1)
            rows.append([f"Geometric mean of {count}", size, *blanks, _judged(mean, target), f"{target:g}×"])
    header = ["Workload", "Size", *FRAMEWORKS.values(), "Best peer", "Ratio", "Target"]
    return table("Median time of a call, each peer at its best", header, rows)


def _costs(comparisons: Sequence[Comparison]) -> str:
    rows = []
    for each in comparisons:
        ours, theirs = pair = each.plain("keel"), each.plain("jax")
        if ours or theirs:
            rows.append(
                [
                    f"`{each.workload}`",
                    each.size,
                    *(duration(side.first_call) if side else ABSENT for side in pair),
                    _judged(theirs.first_call / ours.first_call if ours and theirs else None, 1),
                    *(f"{side.peak_memory / 1e6:,.0f} MB" if side else ABSENT for side in pair),
                    _judged(theirs.peak_memory / ours.peak_memory if ours and theirs else None, 1),
                ]
            )
    header = ["Workload", "Size", "First call: keel", "JAX", "Ratio", "Peak memory: keel", "JAX", "Ratio"]
    return table("First call and peak resident memory, against plain JAX (target 1×)", header, rows)


def _scaling(comparisons: Sequence[Comparison]) -> str:
    stated = {each.workload: each for each in comparisons if each.size == "stated"}
    rows = []
    for each in comparisons:
        if each.size != "deep" or each.workload not in stated:
            continue
        for framework in ("keel", "jax"):
            if (shallow := stated[each.workload].plain(framework)) and (deep := each.plain(framework)):
                growth = deep.first_call / shallow.first_call
                mark = " **missed**" if framework == "keel" and growth > DEEPER else ""
                times = duration(shallow.first_call), duration(deep.first_call)
                rows.append([f"`{each.workload}`", FRAMEWORKS[framework], *times, f"{growth:.1f}×{mark}"])
    header = ["Workload", "Framework", "Stated depth", f"{DEEPER} times as deep", "Growth"]
    return table(f"First call by depth (target: growth of at most {DEEPER}×)", header, rows)


def tables(comparisons: Sequence[Comparison]) -> str:
    timed = [each for each in comparisons if each.size != "deep"]
    return "\n\n".join(filter(None, [_speed(timed), _costs(timed), _scaling(comparisons)]))
