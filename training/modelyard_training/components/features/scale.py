from typing import Literal

import numpy as np
from pydantic import Field

from modelyard.bundle.transforms.numbers import Interpolate, Rescale
from modelyard_training.components.features._columns import (
    QUANTITIES,
    Excluded,
    QuantityColumns,
    chosen,
    require,
    summary,
)
from modelyard_training.components.features._numbers import Numbers, mean_and_deviation, present
from modelyard_training.graph.declare import Draft, Step, component
from modelyard_training.graph.params import Params
from modelyard_training.graph.rows import Derivation, NewColumn, Rows, TableSketch

_KNOTS = 1000

Method = Literal["standard", "min_max", "robust", "rank", "bell_curve"]


class ScaleParams(Params):
    columns: QuantityColumns = Field([], title="Columns", description="Leave it empty for every column of numbers.")
    exclude: Excluded = Field([])
    method: Method = Field(
        "standard",
        title="Method",
        description="Standard gives a mean of 0 and a deviation of 1, and min-max a range of 0 to 1. Robust ignores "
        "outliers. Rank and bell curve also even out a skewed column.",
    )


def _preview(draft: Draft, params: ScaleParams, table: TableSketch | None) -> TableSketch | None:
    if table is None:
        return None
    columns = chosen(table, params.columns, QUANTITIES, params.exclude)
    require(columns, "numbers")
    draft.summary = f"{summary(columns)} · {params.method.replace('_', ' ')}"
    return table.renumber(columns)


@component(
    "Scale",
    "Features",
    preview=_preview,
    role="fitted",
    methods="Z-scores; min-max scaling; the median and interquartile range; or a quantile transform to a uniform or a "
    "normal distribution, by mid-ranks interpolated between 1,000 points.",
)
def scale(step: Step, params: ScaleParams, table: Rows) -> Rows:
    """Puts numbers on a common scale, which is learnt from the training rows. A missing value stays missing."""
    names = [column.name for column in chosen(table, params.columns, QUANTITIES, params.exclude)]
    fitted = (Derivation(_fit(present(table, name), params.method), [name], [NewColumn(name)]) for name in names)
    return table.derive(step.node, fitted)


def _fit(numbers: Numbers, method: Method) -> Rescale | Interpolate:
    if len(numbers) == 0:
        return Rescale(centre=0, scale=1)
    if method in ("rank", "bell_curve"):
        return _by_rank(np.sort(numbers), normal=method == "bell_curve")
    if method == "standard":
        centre, spread = mean_and_deviation(numbers)
    elif method == "min_max":
        centre, spread = float(numbers.min()), float(np.ptp(numbers))
    else:
        low, centre, high = np.quantile(numbers, [0.25, 0.5, 0.75]).tolist()
        spread = high - low
    return Rescale(centre=centre, scale=spread or 1)


def _by_rank(ordered: Numbers, *, normal: bool) -> Interpolate:
    from scipy.special import ndtri

    knots = np.unique(ordered[np.linspace(0, len(ordered) - 1, _KNOTS).round().astype(int)])
    shares = (np.searchsorted(ordered, knots, "left") + np.searchsorted(ordered, knots, "right")) / (2 * len(ordered))
    return Interpolate(x=knots.tolist(), y=(ndtri(shares) if normal else shares).tolist())
