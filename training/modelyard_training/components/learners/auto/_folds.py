"""The rows of the search, in folds. Every fitted step of a view learns afresh from each fold's training rows."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modelyard.tables import Table
from modelyard_training.components._ports import Features
from modelyard_training.components.learners.auto._nodes import Call, inner_step
from modelyard_training.components.learners.auto._views import View, Views
from modelyard_training.graph.rows import Rows

FOLDS = 5
T = TypeVar("T")


@dataclass(frozen=True)
class Fold:
    """`held` are the fold's own rows, with the columns that `features` have. `seconds` is what the features took."""

    features: Features
    held: Rows
    y: NDArray[Any]
    seconds: float


class Folds:
    """`y` holds numbers of `classes`, or the target's values. It is safe to use from several threads."""

    def __init__(self, rows: Rows, y: NDArray[Any], classes: list[str] | None, views: Views, seed: int) -> None:
        # Whatever made these columns upstream is not repeated, so here they count as raw.
        self._rows = replace(Rows.of(rows), blocks=rows.blocks)
        self._views, self.classes = views, classes
        self._of_row = _deal(y, bool(classes), np.random.default_rng(seed))
        self.truths = [y[self._of_row == fold] for fold in range(self._of_row.max() + 1)]
        self.training_rows = len(y) - len(self.truths[0])
        self.constants = [_constant(y[self._of_row != fold], classes) for fold in range(len(self.truths))]
        self._made: dict[Hashable, Any] = {}
        self._locks: defaultdict[Hashable, threading.Lock] = defaultdict(threading.Lock)

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._locks[key]:
            if key not in self._made:
                self._made[key] = make()
            made: T = self._made[key]
            return made

    def fold(self, number: int, view: View) -> Fold:
        return self.once((number, view), lambda: self._fold(number, self._views[view]))

    def _fold(self, number: int, calls: list[Call]) -> Fold:
        training, held, seconds = self._tables(number, calls[:-1])
        started = time.monotonic()
        features = calls[-1].run(inner_step("prepare"), training)
        return Fold(features, held, self.truths[number], seconds + time.monotonic() - started)

    def _tables(self, number: int, calls: list[Call]) -> tuple[Rows, Rows, float]:
        """The training rows and the held rows after these nodes, and the seconds that the former took."""

        def make() -> tuple[Rows, Rows, float]:
            if not calls:
                return self._rows.take(self._of_row != number), self._rows.take(self._of_row == number), 0
            before, held, seconds = self._tables(number, calls[:-1])
            started = time.monotonic()
            after = calls[-1].run(inner_step("step"), replace(Rows.of(before), blocks=before.blocks))
            seconds += time.monotonic() - started
            columns = after.recipe(after.slots).run({name: held.values(name) for name in before.slots})
            return after, Rows.of(Table(pl.DataFrame(columns), after.columns, [])), seconds

        return self.once((number, repr(calls)), make)


def sample_positions(y: NDArray[Any], is_classes: bool, size: int, seed: int) -> NDArray[np.intp]:
    """About `size` rows at random. A rare class keeps enough rows to be in every fold."""
    order = np.random.default_rng(seed).permutation(len(y))
    chosen = np.arange(len(y)) < size
    if is_classes:
        turn = pl.DataFrame({"y": y[order]}).select(pl.int_range(pl.len()).over("y")).to_series().to_numpy()
        chosen |= turn < 2 * FOLDS
    return np.sort(order[chosen])


def _deal(y: NDArray[Any], is_classes: bool, random: np.random.Generator) -> NDArray[np.intp]:
    """Each row's fold, so that all have a like spread of the target. A class's only row is never held out."""
    order = random.permutation(len(y))
    order = order[np.argsort(y[order], kind="stable")]
    if is_classes:
        order = order[np.bincount(y)[y[order]] > 1]
    folds = np.full(len(y), -1)
    folds[order] = np.arange(len(order)) % FOLDS
    return folds


def _constant(y: NDArray[Any], classes: list[str] | None) -> NDArray[np.float64]:
    return np.bincount(y, minlength=len(classes)) / len(y) if classes else np.array([y.mean()])
