"""A training's state, which is whole for checkpoints and callbacks, and spread over the devices for steps."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from keel._core.array import Array, as_array
from keel._core.dtypes import NDArray
from keel._core.places import uncommitted
from keel._core.pytree import tree_flatten, tree_leaves, tree_map
from keel.train._sharing import processes
from keel.train._sharing.crew import Crew
from keel.train._sharing.step import Held
from keel.train._step import State
from keel.train._strategy import Cut, Plan


class Spread:
    """Each form is made when it is asked for. Joining what the plan has cut needs every process."""

    def __init__(self, crew: Crew) -> None:
        self._crew = crew
        self.plan: Plan | None = None
        self._whole: State | None = None
        self._parts: list[State] | None = None
        self._stored: dict[str, NDArray] = {}
        self._residuals: list[Any] | None = None

    def replace(self, state: State) -> None:
        self._whole, self._parts = state, None

    def change(self, change: Callable[[State], State]) -> None:
        """For what is never cut."""
        self._whole = self._whole and change(self._whole)
        self._parts = self._parts and list(map(change, self._parts))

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
            self._whole = State(model, optimizer, *tree_map(uncommitted, self._parts[0][2:]))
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
        return self._parts

    def for_a_step(self) -> list[Held]:
        """The whole state is let go, so that the step can write over what it shares with the parts."""
        assert self.plan is not None
        if self._residuals is None:
            self._residuals, self._stored = [self.plan.residuals(self._stored, n) for n in self._crew.own], {}
        held, self._whole = list(map(Held, self.parts(), self._residuals)), None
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
