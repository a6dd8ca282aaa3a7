"""The loss and the metrics of a batch of which each member has some rows."""

import functools
from typing import Any, NamedTuple

from keel import lax
from keel import numpy as knp
from keel._core.array import Array
from keel._core.pytree import tree_map
from keel._parallel.portions import Deal, Portion
from keel._transforms.shapes import eval_shape
from keel.data._dealing import has_rows
from keel.nn._streaming import Summed, weighted
from keel.nn.metrics import Metric
from keel.train._batches import Batch
from keel.train._scoring import Scoring
from keel.train._step import either
from keel.train._strategy import AXIS


class Scores(NamedTuple):
    """What one member's rows add to the metrics. Each metric has None in one of the lists."""

    sums: list[Array | None]
    """To be summed over the members, which can ride with the gradients."""
    states: list[Any]
    """To be merged."""


def check_mergeable(scoring: Scoring) -> None:
    for metric in scoring.metrics:
        if not hasattr(metric, "merge"):
            raise TypeError(f"With a strategy, the metric {metric.name!r} needs `merge`, to join the devices' states.")


def _is_summed(metric: Metric) -> bool:
    return getattr(type(metric), "merge", None) is Summed.merge and type(metric).update is Summed.update


def whole(tree: Any, deal: Deal) -> Any:
    """Every member's real rows. A float without rows, such as a term for the whole batch, is averaged."""

    def gathered(leaf: Any) -> Any:
        if not has_rows(leaf, deal.rows):
            return lax.pmean(leaf, AXIS) if knp.asarray(leaf).kind in "fc" else leaf
        rows = lax.all_gather(leaf, AXIS, tiled=True)
        return rows[deal.real()] if deal.is_uneven else rows

    return tree_map(gathered, tree)


def scored(scoring: Scoring, outputs: Any, batch: Batch, deal: Deal) -> tuple[Array | None, Scores]:
    """This member's term of the batch's mean loss, and its scores."""
    value, start = None, scoring.start()
    if scoring.loss is not None and not eval_shape(scoring.loss, outputs, batch.targets).shape:
        # One number may be any function of the batch, such as a contrastive loss, so it has to see all of it.
        outputs, batch = whole((outputs, batch), deal)
        value = scoring.objective(outputs, batch) / deal.members
        states = either(lax.axis_index(AXIS) == 0, scoring.add(start, lax.stop_gradient(outputs), batch), start)
    else:
        count = Portion(deal, AXIS).real_rows()
        if scoring.loss is not None:
            losses = scoring.losses(outputs, batch)
            losses = losses if batch.weights is None else weighted(batch.weights, losses)
            losses = losses.mean(tuple(range(1, losses.ndim)))
            value = knp.sum(knp.where(knp.arange(deal.rows) < count, losses, 0) if deal.is_uneven else losses)
            value /= deal.examples
        outputs = lax.stop_gradient(outputs)
        states = scoring.add(start, outputs, batch)
        if deal.is_uneven:  # Cutting the padding off, and not weighting it, is right for any metric.
            fewer = tree_map(lambda leaf: leaf[:-1] if has_rows(leaf, deal.rows) else leaf, (outputs, batch))
            states = either(count == deal.rows, states, scoring.add(start, *fewer) if deal.rows > 1 else start)
    pairs = [(s.high, None) if _is_summed(m) else (None, s) for m, s in zip(scoring.all(), states, strict=True)]
    return value, Scores([pair[0] for pair in pairs], [pair[1] for pair in pairs])


def added(scoring: Scoring, totals: list[Any], scores: Scores, members: int) -> list[Any]:
    """The totals with a batch, whose `sums` are those of all members already. They are the same on every member."""

    def add(metric: Metric, total: Any, sums: Array | None, state: Any) -> Any:
        if sums is not None:
            return total.plus(sums)
        every = lax.all_gather(state, AXIS)
        states = (tree_map(lambda leaf, member=member: leaf[member], every) for member in range(members))
        return functools.reduce(metric.merge, states, total)

    return list(map(add, scoring.all(), totals, *scores))
