"""The loss and the metrics of a batch of which each member has some rows.

A member keeps a *tally* of its own examples for each metric, and the tallies are merged when someone reads them. In
training, the few sums of most metrics *ride* with the gradients instead, so reading those takes no other process.
"""

import functools
from collections.abc import Sequence
from typing import Any

from keel import lax
from keel import numpy as knp
from keel._core.array import as_array
from keel._core.devices import CPU, with_default
from keel._core.pytree import tree_map
from keel._parallel.portions import Deal, Portion
from keel._transforms.shapes import eval_shape
from keel.data._dealing import has_rows
from keel.nn._streaming import Summed, weighted
from keel.nn.metrics import Mean, Metric
from keel.train._batches import Batch
from keel.train._scoring import Loss, Scoring
from keel.train._sharing import processes
from keel.train._sharing.forward import Applied, Verdict, examined, whole
from keel.train._step import either
from keel.train._strategy import AXIS

_MOST_RIDING = 64


def check_mergeable(scoring: Scoring) -> None:
    for metric in scoring.metrics:
        if not hasattr(metric, "merge"):
            raise TypeError(f"With a strategy, the metric {metric.name!r} needs `merge`, to join the devices' states.")


def rides(metric: Metric) -> bool:
    is_summed = getattr(type(metric), "merge", None) is Summed.merge and type(metric).update is Summed.update
    return is_summed and eval_shape(metric.init).high.size <= _MOST_RIDING


def merged(metrics: Sequence[Metric], own: Sequence[Sequence[Any]]) -> list[Any]:
    """Each metric's state for all members, from the tallies of each local device. Every process must ask."""

    def merge(metric: Metric, *tallies: Any) -> Any:
        return functools.reduce(metric.merge, tree_map(as_array, tallies))

    every = processes.of_every_member(own)
    return with_default(CPU, lambda: list(map(merge, metrics, *every)))


class Scores:
    """For one model in one mode."""

    def __init__(self, scoring: Scoring, *, local_batch: bool) -> None:
        self._scoring = scoring
        self._verdict = Verdict() if local_batch else None

    def __call__(self, tallies: list[Any], applied: Applied, batch: Batch, deal: Deal) -> tuple[Any, list[Any]]:
        """This member's term of the batch's mean loss, and its tallies with its share of the batch."""
        scoring, outputs, value = self._scoring, applied.outputs, None
        if applied.is_whole or self._needs_whole(outputs, batch, deal):
            outputs, batch = outputs if applied.is_whole else whole(outputs, deal), whole(batch, deal)
            if scoring.loss is not None:
                value = scoring.objective(outputs, batch) / deal.members
            after = scoring.add(tallies, lax.stop_gradient(outputs), batch)
            return value, either(lax.axis_index(AXIS) == 0, after, tallies)
        count = Portion(deal, AXIS).real_rows()
        if scoring.loss is not None:
            losses = scoring.losses(outputs, batch)
            losses = losses if batch.weights is None else weighted(batch.weights, losses)
            losses = losses.mean(tuple(range(1, losses.ndim)))
            value = knp.sum(knp.where(knp.arange(deal.rows) < count, losses, 0) if deal.is_uneven else losses)
            value /= deal.examples
        outputs = lax.stop_gradient(outputs)
        after = scoring.add(tallies, outputs, batch)
        if deal.is_uneven:  # Cutting the padding off, and not weighting it, is right for any metric.
            fewer = tree_map(lambda leaf: leaf[:-1] if has_rows(leaf, deal.rows) else leaf, (outputs, batch))
            after = either(count == deal.rows, after, scoring.add(tallies, *fewer) if deal.rows > 1 else tallies)
        return value, after

    def _needs_whole(self, outputs: Any, batch: Batch, deal: Deal) -> bool:
        """A contrastive loss does, or one that divides by the number of labels that count."""
        scoring = self._scoring
        functions: list[Loss] = [metric._values for metric in scoring.metrics if isinstance(metric, Mean)]
        functions += [] if scoring.loss is None else [scoring.loss]
        if self._verdict is None:
            self._verdict = examined(lambda pair: ([f(*pair) for f in functions], ()), deal, (outputs, batch.targets))
        # Without its padding, a member of two rows has one.
        if self._verdict.needs_whole(deal) or (deal.is_uneven and deal.rows - 1 in self._verdict.misleading):
            return True
        return scoring.loss is not None and not eval_shape(scoring.loss, outputs, batch.targets).shape
