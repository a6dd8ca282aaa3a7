"""What refitting on all the rows will take, judged by the clock from the folds, and the settings to refit with."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from modelyard_training.components.learners.auto._candidates import Candidate
from modelyard_training.components.learners.auto._folds import Folds
from modelyard_training.components.learners.auto._trials import Trial

# Writing, checking and blending a bundle, on an idle processor.
_SECONDS_FOR_A_BUNDLE = 0.15
_SECONDS_FOR_A_LEAF = 6e-6
_SECONDS_FOR_A_TREE = 1e-4
# What each further thread adds to one learner's speed, and to that of several side by side.
_WITHIN, _BESIDE = 0.5, 0.85
_FEWEST_TREES = 20
_HIGHEST_RATE = 0.3


@dataclass
class Costs:
    """`rows` will be learnt from. `slowness` is the clock's time for each second of a processor's."""

    folds: Folds
    rows: int
    threads: int
    slowness: float = 1

    @property
    def growth(self) -> float:
        return self.rows / self.folds.training_rows

    def seconds(self, trials: Sequence[Trial]) -> float:
        """For the blend of these, from the table to the bundle."""
        each = [self._fitting(trial, self._scaled(trial)) for trial in trials]
        alone = 1 + _WITHIN * (max(self.threads // len(each), 1) - 1)
        together = 1 + _BESIDE * (min(self.threads, len(each)) - 1)
        saving = sum(self.saving(self._scaled(trial)) for trial in trials)
        return self.preparing(trials) + max(max(each), sum(each) / together) / alone + saving

    def affords(self, trials: Sequence[Trial], seconds: float) -> bool:
        """Trees by themselves can always be made fewer."""
        return (len(trials) == 1 and trials[0].candidate.is_trees) or self.seconds(trials) <= seconds

    def preparing(self, trials: Sequence[Trial]) -> float:
        views = {trial.candidate.view for trial in trials}
        return self.growth * sum(self.folds.fold(0, view).seconds for view in views)

    def saving(self, candidate: Candidate) -> float:
        classes, settings = len(self.folds.classes or []), candidate.settings
        trees = settings.get("trees", 0) * (classes if classes > 2 else 1)
        leaves: float = trees and trees * min(settings["leaves"], self.rows / settings["leaf_rows"])
        return self.slowness * (_SECONDS_FOR_A_BUNDLE + _SECONDS_FOR_A_TREE * int(trees) + _SECONDS_FOR_A_LEAF * leaves)

    def final(self, trial: Trial, seconds: float = math.inf) -> Candidate:
        """Boosting that cannot have all its trees within `seconds` takes fewer and longer steps."""
        candidate = self._scaled(trial)
        if candidate.family != "boosted_trees" or self.seconds([trial]) <= seconds:
            return candidate
        trees, rate = candidate.settings["trees"], candidate.settings["learning_rate"]
        speed = 1 + _WITHIN * (self.threads - 1)
        setting_up = self._fitting(trial, candidate.changed(trees=0))
        growing = (self._fitting(trial, candidate) - setting_up) / speed + self.saving(candidate)
        fewer = min(max(int(trees * (seconds - setting_up / speed) / growing), _FEWEST_TREES), trees)
        return candidate.changed(
            trees=fewer, learning_rate=round(max(min(rate * trees / fewer, _HIGHEST_RATE), rate), 3)
        )

    def _scaled(self, trial: Trial) -> Candidate:
        """More rows bear more and larger trees, and need fewer passes."""
        candidate, growth = trial.candidate, self.growth
        if candidate.family == "boosted_trees":
            trees = round(fmean(fit.trees for fit in trial.fits) * min(growth**0.5, 2.5))
            leaves = candidate.settings["leaves"]
            return candidate.changed(trees=trees, leaves=round(leaves * growth**0.25) if growth > 2 else leaves)
        if candidate.family == "network" and growth > 2:
            return candidate.changed(epochs=max(round(candidate.settings["epochs"] / growth**0.75), 2))
        return candidate

    def _fitting(self, trial: Trial, final: Candidate) -> float:
        """On one thread. The first fold also paid for compiling and importing, so it counts only if it is alone."""
        fits = trial.fits[1:] or trial.fits
        seconds = fmean(fit.seconds - fit.growing - fit.wasted for fit in fits)
        if final.is_trees:
            seconds += final.settings["trees"] * sum(fit.growing for fit in fits) / sum(fit.trees for fit in fits)
        elif final.family == "network":
            seconds *= final.settings["epochs"] / trial.candidate.settings["epochs"]
        return seconds * self.growth
