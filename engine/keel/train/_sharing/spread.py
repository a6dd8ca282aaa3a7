"""A training's state, which is whole for checkpoints and callbacks, and spread over the devices for steps."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from keel._core.array import Array, as_array
from keel._core.dtypes import NDArray
from keel._core.places import uncommitted
from keel._core.pytree import tree_flatten, tree_leaves, tree_map
from keel.train._scoring import Scoring
from keel.train._sharing import processes
from keel.train._sharing.crew import Crew
from keel.train._sharing.scoring import merged, rides
from keel.train._sharing.step import Held
from keel.train._step import State
from keel.train._strategy import Cut, Plan


class Spread:
    """Each form is made when it is asked for. Joining what the plan has cut needs every process."""

    def __init__(self, crew: Crew, scoring: Scoring) -> None:
        self._crew, self._scoring = crew, scoring
        self._tallied = {n: metric for n, metric in enumerate(scoring.all()) if not rides(metric)}
        self._totals: list[Any] | None = None
        self.plan: Plan | None = None
        self._whole: State | None = None
        self._parts: list[State] | None = None
        self._stored: dict[str, NDArray] = {}
        self._residuals: list[Any] | None = None

    def replace(self, state: State) -> None:
        self._whole, self._parts, self._totals = state, None, state.totals

    def restart_totals(self) -> None:
        self._totals = self._scoring.start()
        self._whole = self._whole and self._whole._replace(totals=self._totals)
        self._parts = self._parts and [part._replace(totals=self._scoring.start()) for part in self._parts]

    def lacks_totals(self) -> bool:
        """Whether `totals` needs every process."""
        return self._totals is None and bool(self._tallied)

    def totals(self) -> list[Any]:
        if self._totals is None:
            assert self._parts is not None
            totals = tree_map(uncommitted, self._parts[0].totals)
            if self._tallied:
                tallies = [[part.totals[n] for n in self._tallied] for part in self._parts]
                for n, total in zip(self._tallied, merged(list(self._tallied.values()), tallies), strict=True):
                    totals[n] = total
            self._totals = totals
        return self._totals

    def local(self) -> State:
        """The whole state if it is at hand, and else the first device's."""
        found = self._whole or (self._parts and self._parts[0])
        assert found
        return found

    def lacks(self, field: str) -> bool:
        """Whether `local` has only a part of the "model" or the "optimizer". All processes get the same answer."""
        return self._whole is None and any(cut is not None for cut in getattr(self.plan, f"{field}_cuts"))

    def whole(self) -> State:
        if self._whole is None:
            assert self._parts is not None and self.plan is not None
            model = self.joined([part.model for part in self._parts], self.plan.model_cuts)
            optimizer = self.joined([part.optimizer for part in self._parts], self.plan.optimizer_cuts)
            key, scale = tree_map(uncommitted, (self._parts[0].key, self._parts[0].loss_scale))
            self._whole = State(model, optimizer, key, self.totals(), scale)
        return self._whole

    def joined(self, trees: Sequence[Any], cuts: Sequence[Cut | None]) -> Any:
        """One tree from those of the local devices. What was cut is put together on the host, an array at a time."""

        def join(cut: Cut | None, *parts: Array) -> Array:
            if cut is None:
                return uncommitted(parts[0])
            return as_array(cut.joined(processes.of_every_member(parts)), copy=False)

        return tree_flatten(trees[0])[1].unflatten(map(join, cuts, *map(tree_leaves, trees)))

    def parts(self) -> list[State]:
        if self._parts is None:
            assert self._whole is not None and self.plan is not None
            leaves, structure = tree_flatten(self._whole)
            cuts = [*self.plan.model_cuts, *self.plan.optimizer_cuts]
            cuts += [None] * (len(leaves) - len(cuts))

            def part(leaf: Array, cut: Cut | None, member: int) -> Array:
                return uncommitted(leaf) if cut is None else as_array(cut.part(np.asarray(leaf), member))

            self._parts = [structure.unflatten(map(part, leaves, cuts, [n] * len(leaves))) for n in self._crew.own]
            for member, state in zip(self._crew.own, self._parts, strict=True):
                for n, metric in self._tallied.items() if member else ():  # The first takes over what there is.
                    state.totals[n] = metric.init()
        return self._parts

    def for_a_step(self) -> list[Held]:
        """The whole state is let go, so that the step can write over what it shares with the parts."""
        assert self.plan is not None
        if self._residuals is None:
            self._residuals, self._stored = [self.plan.residuals(self._stored, n) for n in self._crew.own], {}
        held, self._whole, self._totals = list(map(Held, self.parts(), self._residuals)), None, None
        return held

    def advance(self, held: Sequence[Held]) -> None:
        self._parts, self._residuals = [each.state for each in held], [each.residuals for each in held]

    def stored_residuals(self) -> dict[str, NDArray]:
        """For a checkpoint. Once a step has been taken, every process must ask."""
        if self.plan is None or self._residuals is None or not tree_leaves(self._residuals):
            return self._stored
        return self.plan.stored(processes.of_every_member(self._residuals))

    def restore_residuals(self, stored: dict[str, NDArray]) -> None:
        self._stored, self._residuals = stored, None
