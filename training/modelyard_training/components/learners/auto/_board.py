"""The search's results by the user's metric: the last word on the blend, and the leaderboard."""

from collections.abc import Collection, Mapping, Sequence
from statistics import fmean, pstdev

import numpy as np
from numpy.typing import NDArray

from modelyard_training.components._scores import classification_scores, regression_scores
from modelyard_training.components.judging._metrics import gain
from modelyard_training.components.learners.auto._candidates import TITLES, Candidate
from modelyard_training.components.learners.auto._folds import Folds
from modelyard_training.components.learners.auto._trials import Blend, Trial
from modelyard_training.graph.exhibits import Leaderboard, Standing

_SHOWN = 12
_COLUMNS = ("accuracy", "auc", "log_loss", "r2", "rmse", "mae")


class Board:
    def __init__(self, folds: Folds, used: int, metric: str) -> None:
        self._folds, self._used, self._metric = folds, used, metric

    def scores(self, blend: Blend, only: Collection[str] | None = None) -> list[dict[str, float]]:
        """For each fold."""
        total = sum(blend.values())
        return [
            self._scores(
                fold, np.asarray(sum(w / total * trial.fits[fold].outputs for trial, w in blend.items())), only
            )
            for fold in range(self._used)
        ]

    def choice(self, blend: Blend, singles: Sequence[Trial]) -> Blend:
        """The blend minimises a smooth loss. One model replaces it only if it beats it by the metric in every fold."""

        def gains(candidate: Blend) -> NDArray[np.float64]:
            scores = self.scores(candidate, [self._metric])
            return np.array([gain(self._metric, fold.get(self._metric, np.nan)) for fold in scores])

        bar = gains(blend)
        margins = {trial: gains({trial: 1}) - bar for trial in singles}
        better = [trial for trial in singles if (margins[trial] > 0).all()]
        return {max(better, key=lambda trial: margins[trial].sum()): 1} if better else blend

    def leaderboard(self, node: str, blend: Blend, finals: Mapping[Trial, Candidate]) -> Leaderboard:
        """The best few, with the blend's members and the best of each family."""
        metric, total = self._metric, sum(blend.values())
        if metric not in means(self.scores(blend, [metric])):
            metric = "log_loss" if self._folds.classes else "rmse"
        ranked = sorted(finals, key=lambda trial: -gain(metric, means(self.scores({trial: 1}, [metric]))[metric]))
        leaders = {trial.candidate.family: trial for trial in reversed(ranked)}
        entries = []
        if len(blend) > 1:
            entries.append(self._standing("Blend", blend, metric, f"{len(blend)} models", chosen=True))
        for trial in ranked:
            if trial in blend or trial in ranked[:_SHOWN] or trial in leaders.values():
                share = [f"{blend[trial] / total:.0%} of the blend"] if trial in blend and len(blend) > 1 else []
                detail, title = " · ".join([*share, finals[trial].detail()]), TITLES[trial.candidate.family]
                entries.append(self._standing(title, {trial: 1}, metric, detail, chosen=list(blend) == [trial]))
        entries.sort(key=lambda entry: -gain(metric, entry.scores[metric]))
        truths = self._folds.truths[: self._used]
        baseline = [
            self._scores(fold, np.tile(self._folds.constants[fold], (len(y), 1)), (metric, *_COLUMNS))
            for fold, y in enumerate(truths)
        ]
        rows, folds = sum(map(len, truths)), self._used if self._used > 1 else None
        return Leaderboard(node=node, metric=metric, entries=entries, baseline=means(baseline), rows=rows, folds=folds)

    def _standing(self, name: str, blend: Blend, metric: str, detail: str, *, chosen: bool) -> Standing:
        folds = self.scores(blend, (metric, *_COLUMNS))
        scores = means(folds)
        spread = {name: pstdev(fold[name] for fold in folds if name in fold) for name in scores if self._used > 1}
        seconds = sum(fit.seconds for trial in blend for fit in trial.fits)
        return Standing(name=name, scores=scores, spread=spread, detail=detail, seconds=seconds, chosen=chosen)

    def _scores(self, fold: int, outputs: NDArray[np.float64], only: Collection[str] | None) -> dict[str, float]:
        y = self._folds.truths[fold]
        return (
            classification_scores(y, outputs, only=only) if self._folds.classes else regression_scores(y, outputs[:, 0])
        )


def means(folds: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """Each score's mean over the folds that define it."""
    names = dict.fromkeys(name for fold in folds for name in fold)
    return {name: fmean(fold[name] for fold in folds if name in fold) for name in names}
