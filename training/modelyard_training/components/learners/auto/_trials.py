"""A candidate's out-of-fold predictions, the loss that judges them, and greedy ensemble selection."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modelyard_training.components.learners.auto._candidates import Candidate
from modelyard_training.components.learners.auto._fits import Fit
from modelyard_training.components.learners.blend import PORTS

_LEAST_PROBABILITY = 1e-6
_GREEDY_STEPS = 20
_SHORTLIST = 24
# A further member must lower the loss by this share, to be worth its time in training and in every prediction.
_WORTH_A_MEMBER = 2e-4


@dataclass(eq=False)
class Trial:
    """`fits` are for the first folds, and `answers` hold what `Loss.answers` made of each."""

    candidate: Candidate
    fits: list[Fit] = field(default_factory=list)
    answers: list[NDArray[np.float64]] = field(default_factory=list)

    def joined(self, folds: int) -> NDArray[np.float64]:
        return np.concatenate(self.answers[:folds])


Blend = dict[Trial, float]


@dataclass(frozen=True)
class Loss:
    """Log loss, or the squared or absolute error. Each needs one number for a row, which blends as the outputs do:
    the probability of the true class, or the residual.
    """

    is_classes: bool
    by_median: bool

    def answers(self, outputs: NDArray[np.float64], y: NDArray[Any]) -> NDArray[np.float64]:
        return np.asarray(outputs[np.arange(len(y)), y] if self.is_classes else outputs[:, 0] - y)

    def each(self, answers: NDArray[np.float64]) -> NDArray[np.float64]:
        if self.is_classes:
            return -np.log(np.maximum(answers, _LEAST_PROBABILITY))
        return np.abs(answers) if self.by_median else np.square(answers)

    def __call__(self, answers: NDArray[np.float64]) -> float:
        return float(self.each(answers).mean())


def blended(blend: Blend, folds: int) -> NDArray[np.float64]:
    return np.asarray(sum(weight * trial.joined(folds) for trial, weight in blend.items()))


def select(trials: Sequence[Trial], folds: int, loss: Loss, affordable: Callable[[list[Trial]], bool]) -> Blend:
    """Caruana's selection: add whichever trial most lowers the mean's loss, again and again, and keep the best mean."""
    ranked = sorted(trials, key=lambda trial: loss(trial.joined(folds)))
    leaders = {trial.candidate.family: trial for trial in reversed(ranked)}
    shortlist = list(dict.fromkeys([*ranked[:_SHORTLIST], *leaders.values()]))
    answers = np.stack([trial.joined(folds) for trial in shortlist]).astype(np.float32 if loss.is_classes else float)
    counts, total = Counter[Trial](), np.zeros_like(answers[0])
    allowed = np.array([affordable([trial]) for trial in shortlist])
    if not allowed.any():
        return {min(trials, key=lambda trial: trial.fits[0].seconds): 1}
    best, lowest = counts, np.inf
    for size in range(1, _GREEDY_STEPS + 1):
        is_new = np.array([trial not in counts for trial in shortlist])
        losses = loss.each((total + answers) / size).mean(axis=1) * (1 + _WORTH_A_MEMBER * is_new)
        chosen = int(np.where(allowed, losses, np.inf).argmin())
        counts, total = counts + Counter([shortlist[chosen]]), total + answers[chosen]
        if losses[chosen] < lowest:
            best, lowest = counts, loss(total / size)
        if is_new[chosen]:
            has_room = len(counts) < len(PORTS)
            allowed = np.array([one in counts or (has_room and affordable([*counts, one])) for one in shortlist])
    return {trial: count / best.total() for trial, count in best.most_common()}
