"""Refitting the chosen models on all the rows, by running the nodes of the pipeline that Auto leaves."""

import math
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from modelyard.tables.wording import count
from modelyard_training.components._ports import Features, Model
from modelyard_training.components.learners._tree_params import BoostedTreesParams, RandomForestParams
from modelyard_training.components.learners.auto._candidates import TITLES, Candidate
from modelyard_training.components.learners.auto._costs import Costs
from modelyard_training.components.learners.auto._nodes import Call, OutOfTime, inner_step, without_checkpoints
from modelyard_training.components.learners.auto._trials import Blend, Trial
from modelyard_training.components.learners.auto._views import Views
from modelyard_training.components.learners.blend import PORTS, BlendParams, blend
from modelyard_training.components.learners.trees import learn_trees
from modelyard_training.graph.builder import Builder, Port
from modelyard_training.graph.declare import Step
from modelyard_training.graph.inlining import INLET
from modelyard_training.graph.results import MadePipeline
from modelyard_training.graph.rows import Rows

# Running over by this much costs less than a model cut down to a few trees.
_LEAST_SECONDS = 2.0


@dataclass(frozen=True)
class Member:
    trial: Trial
    candidate: Candidate
    model: Model
    weight: float


class Refit:
    """`start` are nodes that come before every view."""

    def __init__(self, step: Step, table: Rows, start: list[Call], views: Views, costs: Costs, folder: Path) -> None:
        self._step, self._costs, self._folder = step, costs, folder
        self._chains = {view: [*start, *calls] for view, calls in views.items()}
        self._values: dict[str, Any] = {repr([]): table}

    def members(self, chosen: Blend, deadline: float) -> list[Member]:
        """When time runs out, trees stop short and other learners are given up, but one model always remains."""
        from threadpoolctl import threadpool_limits

        costs, trials = self._costs, list(chosen)
        features = [self._value(self._chains[trial.candidate.view]) for trial in trials]
        deadline = max(deadline, time.monotonic() + _LEAST_SECONDS)
        seconds = deadline - time.monotonic() if len(trials) == 1 else math.inf
        finals = [costs.final(trial, seconds) for trial in trials]
        deadline -= sum(map(costs.saving, finals))
        needed = next((place for place, final in enumerate(finals) if final.is_trees), 0)
        workers = min(costs.threads, len(trials))

        def fit(place: int) -> Member | None:
            trial, final = trials[place], finals[place]
            try:
                with threadpool_limits(costs.threads // workers, "openmp"), without_checkpoints():
                    final, model = self._fit(place, final, features[place], deadline, place == needed)
            except OutOfTime:
                self._step.log(f"there was no time to refit {TITLES[final.family]} ({final.detail()}).")
                return None
            return Member(trial, final, model, chosen[trial])

        # The slowest go first, so that the threads end together, but not before the one that must remain.
        order = sorted(range(len(trials)), key=lambda place: (place != needed, -costs.seconds([trials[place]])))
        with ThreadPoolExecutor(workers) as pool:
            fitted = dict(zip(order, pool.map(fit, order), strict=True))
        members = [member for _, member in sorted(fitted.items()) if member]
        if any(
            one.candidate.is_trees and 2 * one.candidate.settings["trees"] < costs.final(one.trial).settings["trees"]
            for one in members
        ):
            self._step.warn(
                "The budget ran out, so the model has far fewer trees than the leaderboard's scores were measured "
                "with, and may do worse. Raise the budget."
            )
        return members

    def joined(self, members: Sequence[Member]) -> tuple[Model, MadePipeline]:
        builder, ports = Builder(), {repr([]): Port(INLET, "table")}

        def port(calls: list[Call]) -> Port:
            if repr(calls) not in ports:
                ports[repr(calls)] = builder.add(calls[-1].component, port(calls[:-1]), **calls[-1].params)
            return ports[repr(calls)]

        ends = [port([*self._chains[one.candidate.view], *one.candidate.calls()]) for one in members]
        model, end = members[0].model, ends[0]
        if len(members) > 1:
            weights: dict[str, Any] = {f"{name}_weight": one.weight for name, one in zip(PORTS, members, strict=False)}
            models = [*(one.model for one in members), *[None] * (len(PORTS) - len(members))]
            model = blend.run(inner_step("blend", self._folder), BlendParams(**weights), *models)
            end = builder.add("blend", *ends, **weights)
        return model, MadePipeline(node=self._step.node, graph=builder.graph(), outlet=end.node)

    def _value(self, calls: list[Call]) -> Any:
        if repr(calls) not in self._values:
            inner = inner_step(f"{self._step.node}-{calls[-1].component}")
            self._values[repr(calls)] = calls[-1].run(inner, self._value(calls[:-1]))
        return self._values[repr(calls)]

    def _fit(
        self, place: int, final: Candidate, features: Features, deadline: float, is_needed: bool
    ) -> tuple[Candidate, Model]:
        node, title, left = f"member-{place}", TITLES[final.family], deadline - time.monotonic()
        if left <= 0 and not is_needed:
            raise OutOfTime
        if not final.is_trees:
            step = inner_step(node, self._folder, title=title, deadline=math.inf if is_needed else deadline)
            value: Any = features
            for call in (
                final if is_needed or final.family == "linear" else final.changed(budget_seconds=left)
            ).calls():
                value = call.run(step, value)
            return final, value

        wanted = final.settings["trees"]
        # A few trees would be no model at all, so the last one left may run over.
        fewest = math.ceil(min(wanted, 2 / final.settings.get("learning_rate", 0.2))) if is_needed else 1
        params = (BoostedTreesParams if final.family == "boosted_trees" else RandomForestParams)(**final.settings)
        step = inner_step(node, self._folder, title=title)
        model, grown = learn_trees(step, params, features, lambda done: done >= fewest and time.monotonic() > deadline)
        if grown < wanted and time.monotonic() > deadline:
            if grown < wanted / 2 and not is_needed:
                raise OutOfTime
            self._step.log(f"there was time to refit only {grown:,} of the {count(wanted, 'tree')} of {title}.")
            final = final.changed(trees=grown)
        return final, model
