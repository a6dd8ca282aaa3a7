"""Optuna's part: the next point, whether to prune, and importances.

Each answer comes from a study that is built from the trials and then dropped, so Optuna keeps nothing that a restart
could lose. Every study minimises, which lets the pruned curve and the objective point in different directions.
"""

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.pruners import BasePruner, MedianPruner, SuccessiveHalvingPruner
from optuna.samplers import BaseSampler, BruteForceSampler, RandomSampler, TPESampler
from optuna.trial import FrozenTrial, TrialState

from modelyard_training.sweeps.plan import Observation, Plan, Pruning, sign_of
from modelyard_training.sweeps.space import Dimension, Point, identity, size_of

optuna.logging.set_verbosity(optuna.logging.ERROR)

FEWEST_FOR_IMPORTANCES = 4
_RANDOM_AT_FIRST = 8
# A point that has been tried is drawn again: first by TPE, and then at random.
_TPE_DRAWS, _DRAWS = 5, 25
_MOST_TO_ENUMERATE = 100_000
_HALVING_KEEPS_ONE_IN = 3
_FOREST = {"n_trees": 24, "max_depth": 6, "seed": 0}

# A sampler ignores what failed, and would return to a region that runs out of memory. Pruned before any value, a
# trial counts as the worst instead.
_STATES = {
    "running": TrialState.RUNNING,
    "succeeded": TrialState.COMPLETE,
    "pruned": TrialState.PRUNED,
    "failed": TrialState.PRUNED,
    "skipped": TrialState.PRUNED,
    "cancelled": TrialState.FAIL,
}


def propose(plan: Plan, trials: Sequence[Observation], number: int) -> Point | None:
    """A point that none of `trials` has, or None once they cover the space. The same arguments give the same point."""
    size, tried = size_of(plan.space), {_key(plan, trial.point) for trial in trials}
    if size is not None and len(tried) >= size:
        return None
    seeds = np.random.SeedSequence([plan.seed, number]).generate_state(_DRAWS + 1).tolist()
    if plan.sampler != "grid":
        distributions = {dimension.name: _distribution(dimension) for dimension in plan.space}
        history = [_frozen(plan, trial) for trial in trials] if plan.sampler == "tpe" else []
        for turn, seed in enumerate(seeds[1:]):
            is_tpe = plan.sampler == "tpe" and turn < _TPE_DRAWS
            study = _study(history, sampler=_tpe(seed)) if is_tpe else _study([], sampler=RandomSampler(seed))
            drawn = study.ask(distributions).params
            point = {dimension.name: _from_optuna(dimension, drawn[dimension.name]) for dimension in plan.space}
            if _key(plan, point) not in tried:
                return point
        if size is None or size > _MOST_TO_ENUMERATE:
            return point
    return _untried(plan, trials, seeds[0])


def _tpe(seed: int) -> BaseSampler:
    with warnings.catch_warnings(action="ignore"):
        # The constant liar keeps trials that run side by side away from each other's points.
        return TPESampler(seed=seed, n_startup_trials=_RANDOM_AT_FIRST, multivariate=True, constant_liar=True)


def _untried(plan: Plan, trials: Sequence[Observation], seed: int) -> Point:
    """Unlike Optuna's GridSampler, this one tells what is left of a grid from the trials' values alone."""
    axes: dict[str, BaseDistribution] = {each.name: IntDistribution(0, (each.size or 1) - 1) for each in plan.space}
    places = [{each.name: each.index(trial.point[each.name]) for each in plan.space} for trial in trials]
    history = [optuna.create_trial(params=place, distributions=axes, value=0) for place in places]
    with warnings.catch_warnings(action="ignore"):
        sampler = BruteForceSampler(seed)
    drawn = _study(history, sampler=sampler).ask(axes).params
    return {dimension.name: dimension.at(drawn[dimension.name]) for dimension in plan.space}


class Judge:
    """Takes running trials' new checkpoints, and says who should stop."""

    def __init__(self, plan: Plan, trials: Sequence[Observation]) -> None:
        self._plan, self._trials = plan, {trial.number: trial for trial in trials}

    def should_prune(self, trial: Observation, new: Sequence[tuple[int, float | None]]) -> bool:
        """Adds `new` to the trial's checkpoints, and updates its notes."""
        pruning, sign = self._plan.pruning, sign_of(self._plan.pruning.goal)
        others = [_carried_to(new[-1][0], other) for other in self._trials.values() if other.number != trial.number]
        study = _study([_frozen(self._plan, other) for other in others], pruner=_pruner(pruning))
        # Only a trial that is asked for can report, and a waiting one is the first to be handed out.
        study.add_trial(optuna.create_trial(state=TrialState.WAITING, system_attrs=dict(trial.notes)))
        live, verdicts = study.ask(), []
        for index, (count, value) in enumerate([*trial.checkpoints, *new]):
            live.report(_signed(value, sign), count)
            if index >= len(trial.checkpoints):
                verdicts.append(live.should_prune())
        trial.checkpoints, trial.notes = [*trial.checkpoints, *new], study.trials[-1].system_attrs
        self._trials[trial.number] = trial
        # Halving judges a trial once at each rung. The median rule judges anew, so its latest word stands.
        return any(verdicts if pruning.method == "halving" else verdicts[-1:])


def _carried_to(count: int, trial: Observation) -> Observation:
    """One that finished sooner stands at its last value, or a slow trial would outlast every rival and run on."""
    if trial.state != "succeeded" or not trial.checkpoints or trial.checkpoints[-1][0] >= count:
        return trial
    return replace(trial, checkpoints=[*trial.checkpoints, (count, trial.checkpoints[-1][1])])


def _pruner(pruning: Pruning) -> BasePruner:
    if pruning.method == "halving":
        return SuccessiveHalvingPruner(min_resource=pruning.warmup, reduction_factor=_HALVING_KEEPS_ONE_IN)
    return MedianPruner(n_startup_trials=pruning.after_trials, n_warmup_steps=pruning.warmup)


def importances(plan: Plan, trials: Sequence[Observation]) -> dict[str, float]:
    """Each dimension's share of the variance in the trials' standing, by fANOVA, or nothing if that cannot be told.

    Ranks stand in for values. Pruned trials then count too, and one trial that diverged cannot drown the others.
    """
    standings = {trial.number: _standing(plan, trial) for trial in trials if trial.state in ("succeeded", "pruned")}
    ranks = {standing: rank for rank, standing in enumerate(sorted(set(standings.values())))}
    judged = [trial for trial in trials if trial.number in standings]
    varied = [each for each in plan.space if len({identity(trial.point[each.name]) for trial in judged}) > 1]
    if len(judged) < FEWEST_FOR_IMPORTANCES or len(ranks) < 2 or not varied:
        return {}
    distributions = {dimension.name: _distribution(dimension) for dimension in varied}
    history = [
        optuna.create_trial(
            params={each.name: _to_optuna(each, trial.point[each.name]) for each in varied},
            distributions=distributions,
            value=ranks[standings[trial.number]],
        )
        for trial in judged
    ]
    evaluator = optuna.importance.FanovaImportanceEvaluator(**_FOREST)
    shares = optuna.importance.get_param_importances(_study(history), evaluator=evaluator)
    return {name: float(share) for name, share in shares.items()}


def _standing(plan: Plan, trial: Observation) -> tuple[float, float]:
    """Less is better: first those that finished, and then the pruned, by how far they came."""
    if trial.state == "succeeded":
        return -math.inf, _signed(trial.value, sign_of(plan.objective.goal))
    count, value = trial.checkpoints[-1] if trial.checkpoints else (0, None)
    # When the controller happened to look must not matter, so only the order of magnitude of the count does.
    return -count.bit_length(), math.inf if value is None else sign_of(plan.pruning.goal) * value


def _study(
    history: Sequence[FrozenTrial], *, sampler: BaseSampler | None = None, pruner: BasePruner | None = None
) -> optuna.Study:
    study = optuna.create_study(sampler=sampler or RandomSampler(0), pruner=pruner)
    study.add_trials(history)
    return study


def _frozen(plan: Plan, trial: Observation) -> FrozenTrial:
    sign, watched = sign_of(plan.pruning.goal), trial.state in ("running", "succeeded", "pruned")
    return optuna.create_trial(
        state=_STATES[trial.state],
        params={each.name: _to_optuna(each, trial.point[each.name]) for each in plan.space},
        distributions={dimension.name: _distribution(dimension) for dimension in plan.space},
        value=_signed(trial.value, sign_of(plan.objective.goal)) if trial.state == "succeeded" else None,
        intermediate_values={count: _signed(value, sign) for count, value in trial.checkpoints if watched},
        system_attrs=trial.notes,
    )


def _signed(value: float | None, sign: int) -> float:
    return math.nan if value is None else sign * value


def _distribution(dimension: Dimension) -> BaseDistribution:
    """Optuna draws a place among countable values, so that they can be of any type."""
    if dimension.size is None:
        return FloatDistribution(*dimension.bounds, log=dimension.log)
    if dimension.log:
        low, high = dimension.bounds
        return IntDistribution(round(low), round(high), log=True)
    if dimension.is_ordered:
        return IntDistribution(0, dimension.size - 1)
    return CategoricalDistribution(range(dimension.size))


def _to_optuna(dimension: Dimension, value: Any) -> Any:
    return value if dimension.size is None or dimension.log else dimension.index(value)


def _from_optuna(dimension: Dimension, drawn: Any) -> Any:
    if dimension.size is None:
        return dimension.rounded(drawn)
    return drawn if dimension.log else dimension.at(drawn)


def _key(plan: Plan, point: Point) -> tuple[str, ...]:
    return tuple(identity(point[dimension.name]) for dimension in plan.space)
