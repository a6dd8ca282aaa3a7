"""Finding columns that give the target away.

A strong column is no leak. One column is suspected only if it leaves almost nothing of the target unexplained, and a
set only if the target is all but a formula of it, since a few honest columns together often predict very well.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modelyard.bundle import Task
from modelyard.bundle.keys import distinct_values
from modelyard.bundle.preprocessing import as_floats
from modelyard.bundle.recipe import canonical
from modelyard.tables.wording import listed, quote
from modelyard_training.components.guards._formulas import linear_sets
from modelyard_training.components.guards._neighbours import Neighbours
from modelyard_training.graph.rows import Rows

_SAMPLE_ROWS = 5000
_MIN_ROWS = 30
_MAX_COLUMNS = 2000
_MAX_PAIRED = 16
# The share of the target's variation that may be left. With two classes, 5% is about one wrong row in eighty.
_ALONE: dict[Task, float] = {"classification": 0.05, "regression": 0.02}
_TOGETHER = 0.002
# Among many pairs, one may fit a small table by luck.
_MIN_ROWS_FOR_PAIRS = 500


@dataclass(frozen=True)
class Leak:
    """`explained` is the share of the target's variation that the columns account for."""

    columns: tuple[str, ...]
    explained: float

    def message(self, target: str) -> str:
        names = listed([quote(name) for name in self.columns], len(self.columns))
        one = len(self.columns) == 1
        share = "all" if self.explained > 0.9995 else f"{self.explained:.1%}"
        return (
            f"{names} may leak the target: {'alone it explains' if one else 'together they explain'} {share} of the "
            f"variation in {quote(target)}. If {'it is' if one else 'they are'} not known when a prediction is needed, "
            f"leave {'it' if one else 'them'} out, or the scores will be too good to be true."
        )


def find_leaks(rows: Rows, target: str, task: Task, names: Iterable[str]) -> list[Leak]:
    """The leaks among the named columns, from a sample of the labelled rows. No column is in two of them."""
    names = [name for name in names if name != target and name not in rows.blocks][:_MAX_COLUMNS]
    labels, columns = _sample(rows, target, task, names)
    if len(labels) < _MIN_ROWS or not columns:
        return []
    numbers = {name: as_floats(values) for name, values in columns.items() if values.dtype != pl.String}
    leaks = []
    if task == "regression":
        # Formulas come first, since the larger part of a sum may look like a leak by itself.
        leaks += [Leak(found, explained) for found, explained in linear_sets(numbers, as_floats(labels), _TOGETHER)]

    neighbours = Neighbours.of(labels, task)
    named = {name for leak in leaks for name in leak.columns}
    groups = {name: distinct_values(values)[1] for name, values in columns.items() if name not in named}
    left = {name: neighbours.within(places) for name, places in groups.items()}
    left |= {name: min(left[name], neighbours.along(numbers[name])) for name in groups if name in numbers}
    leaks += [Leak((name,), 1 - share) for name, share in left.items() if share <= _ALONE[task]]

    if len(labels) >= _MIN_ROWS_FOR_PAIRS:
        honest = sorted((name for name in left if left[name] > _ALONE[task]), key=left.__getitem__)
        for pair, share in _pairs(neighbours, honest, groups, numbers if task == "classification" else {}):
            if share <= _TOGETHER and named.isdisjoint(pair):
                named.update(pair)
                leaks.append(Leak(tuple(name for name in names if name in pair), 1 - share))
    return leaks


def _pairs(
    neighbours: Neighbours,
    names: list[str],
    groups: dict[str, NDArray[np.integer]],
    numbers: dict[str, NDArray[np.float64]],
) -> Iterator[tuple[tuple[str, str], float]]:
    """What is left by each combination of two columns of few values, and by each comparison of two numbers."""
    few = [name for name in names if groups[name].max() < 64]
    for a, b in combinations(few[:_MAX_PAIRED], 2):
        yield (a, b), neighbours.within(groups[a] * 64 + groups[b])
    for a, b in combinations([name for name in names if name in numbers][:_MAX_PAIRED], 2):
        yield (a, b), neighbours.along(numbers[a] / 2 - numbers[b] / 2)


def _sample(rows: Rows, target: str, task: Task, names: list[str]) -> tuple[pl.Series, dict[str, pl.Series]]:
    """Labelled rows in a random order. Classes get equal room, so that a rare one is not lost."""
    labels = rows.values(target)
    positions = np.random.default_rng(0).permutation(labels.is_not_null().arg_true().to_numpy())
    if task == "classification" and len(positions) > _SAMPLE_ROWS:
        classes, places = distinct_values(labels.gather(positions))
        room = max(_SAMPLE_ROWS // len(classes), 5)
        turn = pl.DataFrame({"class": places}).select(pl.int_range(pl.len()).over("class")).to_series().to_numpy()
        positions = positions[turn < room]
    else:
        positions = positions[:_SAMPLE_ROWS]
    sample = [canonical(rows.values(name).gather(positions)) for name in (target, *names)]
    # Copies of a row agree with each other whatever the column. But where values are few, all rows are copies.
    first = pl.DataFrame({str(place): values for place, values in enumerate(sample)}).to_struct().is_first_distinct()
    if first.sum() >= 2 * _MIN_ROWS and not first.all():
        sample = [values.filter(first) for values in sample]
    return sample[0], dict(zip(names, sample[1:], strict=True))
