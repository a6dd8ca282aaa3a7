"""The search: a thread for each processor takes candidates through the folds, until the refit needs the time left."""

import math
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import numpy as np

import keel
from modelyard.tables.wording import count
from modelyard_training.components.learners.auto._candidates import TITLES, Candidate, Family, Shape, portfolio
from modelyard_training.components.learners.auto._costs import Costs
from modelyard_training.components.learners.auto._fits import fit_fold
from modelyard_training.components.learners.auto._folds import Folds
from modelyard_training.components.learners.auto._nodes import OutOfTime
from modelyard_training.components.learners.auto._trials import Blend, Loss, Trial, blended, select
from modelyard_training.components.learners.auto._tuning import Tuner
from modelyard_training.graph.declare import Step
from modelyard_training.graph.params import Fault

# Shares of the budget: for one trial, for the first trial before folds are given up, and for the refit.
_FOR_A_TRIAL, _FOR_THE_FIRST = 0.25, 0.12
_FOR_THE_REFIT, _FOR_THE_REFIT_AFTER_A_SAMPLE = 0.25, 0.65
_CAUTION = 1.25
# The search ends when this many tuned trials in a row have not lowered the blend's loss by this share.
_STALE_TRIALS, _GAIN = 30, 0.002
# Or when the loss is this share of the baseline's.
_PERFECT = 1e-4
_LEAST_SHARE_OF_TUNING = 0.08
_ON_KEEL: tuple[Family, ...] = ("linear", "network")
# Python's default of 5 ms would make each boosting round wait that long, several times, for a thread that compiles.
_SWITCH_SECONDS = 1e-4

Tell = Callable[[float | None], None]


class Search:
    """`used` is the number of folds that count. It only falls, when all of them would be too slow."""

    def __init__(self, step: Step, folds: Folds, shape: Shape, costs: Costs, budget: float, deadline: float) -> None:
        self._step, self._folds, self._shape, self._costs = step, folds, shape, costs
        self._budget, self._deadline = budget, deadline
        self.loss = Loss(bool(shape.classes), shape.by_median)
        self.used = len(folds.truths)
        self.trials: list[Trial] = []
        self.blend: Blend = {}
        self.tried = 0
        self._waiting, self._tuner = portfolio(shape), Tuner(shape)
        self._first = self._waiting[0]
        self._lock = threading.Condition()
        self._running: list[Candidate] = []
        self._spent = Counter[Family]()
        self._faults: list[Fault] = []
        self._end = deadline - budget * _FOR_THE_REFIT
        self._record, self._stale = math.inf, 0
        self._why_stopped = ""

    def run(self) -> None:
        interval = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_SECONDS)
        try:
            with ThreadPoolExecutor(self._costs.threads) as pool:
                for worker in [pool.submit(self._work) for _ in range(self._costs.threads)]:
                    worker.result()
        finally:
            sys.setswitchinterval(interval)
        if not self.blend:
            raise self._faults[0]
        finished = (
            f"{count(self.tried, 'model')}, of which {len(self.trials):,} went through {count(self.used, 'fold')}"
        )
        self._step.log(f"tried {finished}, and stopped because {self._why_stopped}.")

    def _work(self) -> None:
        try:
            # The other processors have workers of their own, which keel's threads would only wait behind.
            with keel.config.overriding("cpu_threads", 1):
                while job := self._next():
                    self._attempt(*job)
        except BaseException:
            with self._lock:
                self._why_stopped, self._end = "of an error", -math.inf
                self._lock.notify_all()
            raise

    def _next(self) -> tuple[Candidate, Tell | None] | None:
        with self._lock:
            while not self._why_stopped:
                # keel compiles and makes its batches in Python, so two of its learners would only queue.
                is_keel_busy = any(candidate.family in _ON_KEEL for candidate in self._running)
                free = [family for family in get_args(Family) if not (is_keel_busy and family in _ON_KEEL)]
                ready = [candidate for candidate in self._waiting if candidate.family in free]
                tunable = {trial.candidate.family for trial in self.trials}.intersection(free)
                job: tuple[Candidate, Tell | None]
                if self.blend and time.monotonic() >= self._end:
                    self._why_stopped = "the rest of the budget is needed to refit"
                elif ready:
                    self._waiting.remove(ready[0])
                    job = ready[0], None
                    break
                elif self._stale >= _STALE_TRIALS or not (tunable or self._running):
                    self._why_stopped = "further tuning gained nothing"
                elif tunable:
                    job = self._tuner.propose(min(sorted(tunable), key=self._neglect))
                    break
                else:
                    self._lock.wait()
            else:
                self._lock.notify_all()
                return None
            self._running.append(job[0])
            return job

    def _neglect(self, family: Family) -> float:
        """Each family is tuned for a time in proportion to its weight in the blend."""
        weight = sum(weight for trial, weight in self.blend.items() if trial.candidate.family == family)
        return self._spent[family] / (weight + _LEAST_SHARE_OF_TUNING)

    def _attempt(self, candidate: Candidate, tell: Tell | None) -> None:
        trial, started, fault = Trial(candidate), time.monotonic(), None
        try:
            self._cross_validate(trial, started)
        except OutOfTime:
            pass
        except Fault as error:
            fault = error
        with self._lock:
            self._running.remove(candidate)
            self._spent[candidate.family] += round(1000 * (time.monotonic() - started))
            self._faults += [fault] if fault else []
            self.tried += bool(trial.fits)
            if tell:
                self._stale += 1
                tell(self._expected_loss(trial) if trial.fits else None)
            if len(trial.fits) >= self.used:
                self._accept(trial)
            self._step.progress(min(1 - (self._deadline - time.monotonic()) / self._budget, 1))
            self._lock.notify_all()

    def _cross_validate(self, trial: Trial, started: float) -> None:
        is_first = trial.candidate is self._first
        while (done := len(trial.fits)) < self.used:
            allowance = self._budget * _FOR_A_TRIAL / self.used
            # Until one trial has ended, there is no model to fall back on.
            deadline = min(self._end, started + 1.5 * self._budget * _FOR_A_TRIAL)
            if is_first and not self.blend:
                allowance, deadline = self._budget * _FOR_THE_FIRST, math.inf
            elif time.monotonic() + (self.used - done) * (trial.fits[-1].seconds if done > 1 else 0) > deadline:
                raise OutOfTime
            before, worked = time.monotonic(), time.thread_time()
            fit = fit_fold(trial.candidate, self._folds, done, allowance, deadline)
            if not np.isfinite(fit.outputs).all():
                raise Fault("No model gave finite predictions. Look for extreme values in the target.")
            trial.fits.append(fit)
            trial.answers.append(self.loss.answers(fit.outputs, self._folds.truths[done]))
            if fit.was_cut and not done:
                trial.candidate = trial.candidate.changed(trees=fit.trees)
            with self._lock:
                took = time.monotonic() - before
                if trial.candidate.is_trees:
                    self._costs.slowness += 0.3 * (took / max(time.thread_time() - worked, 1e-3) - self._costs.slowness)
                if is_first and not self.blend and self._is_too_slow(trial, time.monotonic() - started):
                    self.used = done + 1
                if done + 1 < self.used and self._is_outrun(trial):
                    return

    def _is_too_slow(self, trial: Trial, spent: float) -> bool:
        return spent + trial.fits[-1].seconds > self._budget * _FOR_THE_FIRST and (
            len(trial.fits) > 1 or spent > 2 * self._budget * _FOR_THE_FIRST or trial.fits[0].was_cut
        )

    def _is_outrun(self, trial: Trial) -> bool:
        """On the folds so far it is clearly behind the best of its family, and adds nothing to the blend."""
        done, rival = len(trial.fits), self._leader(trial.candidate.family)
        if rival is None:
            return False
        own, blend = trial.joined(done), blended(self.blend, done)
        gaps = self.loss.each(own) - self.loss.each(rival.joined(done))
        is_behind = gaps.mean() > gaps.std() / math.sqrt(len(gaps))
        return bool(is_behind and self.loss(0.9 * blend + 0.1 * own) >= self.loss(blend) * (1 - _GAIN / 4))

    def _leader(self, family: Family) -> Trial | None:
        kin = [trial for trial in self.trials if trial.candidate.family == family]
        return min(kin, key=lambda trial: self.loss(trial.joined(self.used)), default=None)

    def _expected_loss(self, trial: Trial) -> float:
        """For a trial that ended early, its gap to the leader on the same folds is carried over to all."""
        done, rival = min(len(trial.fits), self.used), self._leader(trial.candidate.family) or trial
        return self.loss(trial.joined(done)) - self.loss(rival.joined(done)) + self.loss(rival.joined(self.used))

    def _accept(self, trial: Trial) -> None:
        costs, now = self._costs, time.monotonic()
        self.trials.append(trial)
        share = _FOR_THE_REFIT_AFTER_A_SAMPLE if costs.growth > 2 else _FOR_THE_REFIT
        seconds = min(self._budget * share, self._deadline - now) / _CAUTION
        blend = select(self.trials, self.used, self.loss, lambda trials: costs.affords(trials, seconds))
        loss = self.loss(blended(blend, self.used))
        if not self.blend or loss < self.loss(blended(self.blend, self.used)):
            self.blend = blend
        if not self._why_stopped:
            self._end = self._deadline - min(costs.seconds(list(self.blend)) * _CAUTION, self._budget * share)
        if loss < self._record * (1 - _GAIN):
            self._record, self._stale = loss, 0
        if loss <= _PERFECT * self._baseline() and len({one.candidate.family for one in self.trials}) > 2:
            self._why_stopped = "the blend makes next to no error"
        own, best = self.loss(trial.joined(self.used)), self.loss(blended(self.blend, self.used))
        title = f"{TITLES[trial.candidate.family]} ({costs.final(trial).detail()})"
        self._step.log(f"{title} has a loss of {own:.5g}; the best blend's is {best:.5g}.")
        if math.isfinite(best):
            self._step.metric("validation_loss", len(self.trials), best)

    def _baseline(self) -> float:
        constant, y = self._folds.constants[0], self._folds.truths[0]
        return self.loss(self.loss.answers(np.broadcast_to(constant, (len(y), len(constant))), y))
