"""Whether two histograms differ by enough to matter, and by more than chance explains."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

FEWEST_ROWS = 50
# Of the population stability index. Moving a normal column by half its standard deviation gives about 0.24.
WARN_AT = 0.2
CLEAR_BELOW = 0.1
# The chance that any of a model's traits is found to differ when none does, each time they are compared.
FALSE_ALARMS = 1e-4
_STILL_DIFFERS = 0.01


@dataclass(frozen=True)
class Divergence:
    score: float
    """The population stability index, less what samples of these sizes would show by chance."""
    p_value: float

    def is_drift(self, traits: int, *, already: bool = False) -> bool:
        """It takes less to keep a warning than to raise one, so that one near the line does not come and go."""
        if already:
            return self.score >= CLEAR_BELOW and self.p_value < _STILL_DIFFERS
        return self.score >= WARN_AT and self.p_value < FALSE_ALARMS / traits


def compare(expected: Sequence[int], seen: Sequence[int]) -> Divergence | None:
    """By the G-test of homogeneity, which allows for both being samples. None if too few rows were seen."""
    from scipy.special import chdtrc, xlogy

    if sum(seen) < FEWEST_ROWS:
        return None
    table = np.array([expected, seen], np.float64)
    table = table[:, table.any(axis=0)]
    freedom = table.shape[1] - 1
    if not freedom:
        return Divergence(0, 1)
    sizes = table.sum(axis=1, keepdims=True)
    pooled = table.sum(axis=0) / sizes.sum()
    g = 2 * xlogy(table, table / (sizes * pooled)).sum()
    # Half a row a bin, spread as the pooled rows are, keeps an empty bin from making the index infinite.
    before, after = (table + pooled * table.shape[1] / 2) / (sizes + table.shape[1] / 2)
    index = ((after - before) * np.log(after / before)).sum() - freedom * (1 / sizes).sum()
    # What a bin that the profile left empty adds to G by chance is exponential: two degrees of freedom, and not one.
    p_value = chdtrc(freedom + np.count_nonzero(table[0] == 0), max(g, 0))
    return Divergence(max(float(index), 0), float(p_value))
