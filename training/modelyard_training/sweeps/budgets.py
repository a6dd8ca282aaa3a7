"""How many trials a sweep can still have."""

from modelyard_training.sweeps.models import Sweep
from modelyard_training.sweeps.space import size_of


def within_reach(sweep: Sweep, wanted: int) -> int:
    """The wanted budget, or less if the space has too few untried combinations."""
    size = size_of(sweep.plan.space)
    return wanted if size is None else min(wanted, sweep.spent().count() + size - sweep.standing().count())
