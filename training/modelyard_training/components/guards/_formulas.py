"""Finding a few columns of which a numeric target is a weighted sum, or a product of powers."""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]

_LARGEST_SET = 4
_MAX_COLUMNS = 300
_MAX_SETS = 5
_MIN_ROWS = 28


def linear_sets(columns: Mapping[str, Numbers], y: Numbers, tolerance: float) -> list[tuple[tuple[str, ...], float]]:
    """Sets that leave at most `tolerance` of the variance, each with its R². None has a column to spare."""
    # One huge row would make any column that is huge there too seem a perfect fit.
    low, high = np.quantile(y, 0.01, method="higher"), np.quantile(y, 0.99, method="lower")
    ordinary = (low <= y) & (y <= high)
    remaining, y = {name: values[ordinary] for name, values in columns.items()}, y[ordinary]
    found: list[tuple[tuple[str, ...], float]] = []
    for scale in (np.asarray, _logarithm):
        goal = scale(y)
        usable = np.isfinite(goal)
        if usable.sum() < max(_MIN_ROWS, len(y) / 2) or (standard := _standardised(goal[usable])) is None:
            continue
        scaled = {name: _standardised(scale(values)[usable]) for name, values in remaining.items()}
        candidates = {name: values for name, values in scaled.items() if values is not None}
        while len(found) < _MAX_SETS and (best := _smallest_set(candidates, standard, tolerance)):
            found.append((tuple(name for name in columns if name in best[0]), best[1]))
            for name in best[0]:
                del candidates[name], remaining[name]
    return found


def _logarithm(values: Numbers) -> Numbers:
    return np.log(np.where(values > 0, values, np.nan))


def _standardised(values: Numbers) -> Numbers | None:
    """None for a column that is constant or mostly missing."""
    present = values[np.isfinite(values)]
    if len(present) <= len(values) / 2 or present.min() == present.max():
        return None
    size = np.abs(present).max()
    unit = present / size
    return np.asarray((values / size - unit.mean()) / unit.std())


def _smallest_set(columns: dict[str, Numbers], y: Numbers, tolerance: float) -> tuple[list[str], float] | None:
    names = sorted(columns, key=lambda name: -abs(np.nansum(columns[name] * y)))[:_MAX_COLUMNS]
    if not names:
        return None
    x = np.column_stack([columns[name] for name in names])
    for chosen in _growing_sets(np.nan_to_num(x), y):
        if _unexplained(x[:, chosen], y) <= tolerance:
            for place in list(chosen):
                rest = [other for other in chosen if other != place]
                if rest and _unexplained(x[:, rest], y) <= tolerance:
                    chosen = rest
            small = len(chosen) <= _LARGEST_SET
            return ([names[place] for place in chosen], 1 - _unexplained(x[:, chosen], y)) if small else None
    return None


def _growing_sets(x: Numbers, y: Numbers) -> Iterator[list[int]]:
    """The best column, the best pair, and then forward selection. Each part of a difference may be useless alone."""
    x = x / np.linalg.norm(x, axis=0)
    between, with_y = x.T @ x, x.T @ y
    yield [int(np.abs(with_y).argmax())]
    if len(with_y) < 2:
        return
    squares = with_y**2
    gains = (squares[:, None] + squares - 2 * np.outer(with_y, with_y) * between) / np.maximum(1 - between**2, 1e-12)
    gains[np.abs(between) > 1 - 1e-12] = -1
    pair, chosen = divmod(int(gains.argmax()), len(with_y)), list[int]()
    for turn in range(min(2 * _LARGEST_SET, len(with_y))):
        lengths = between.diagonal()
        best = pair[turn] if turn < 2 else int((with_y**2 / np.where(lengths > 1e-12, lengths, np.inf)).argmax())
        if lengths[best] <= 1e-12:
            return
        # What is left of each column, and of the target, once the chosen one is accounted for.
        shares = between[best] / lengths[best]
        with_y, between = with_y - shares * with_y[best], between - np.outer(shares, between[best])
        chosen = [*chosen, best]
        if turn:
            yield chosen


def _unexplained(x: Numbers, y: Numbers) -> float:
    """1 - adjusted R², on the rows that have every column."""
    complete = np.isfinite(x).all(axis=1)
    rows, terms = int(complete.sum()), x.shape[1]
    if rows < max(_MIN_ROWS, len(y) / 2, 5 * terms) or np.ptp(y[complete]) == 0:
        return 1.0
    x, y = x[complete] - x[complete].mean(axis=0), y[complete] - y[complete].mean()
    residuals = y - x @ np.linalg.lstsq(x, y)[0]
    return float(residuals @ residuals / (rows - terms - 1) / (y @ y / (rows - 1)))
