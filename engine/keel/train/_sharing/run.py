"""The `Run` of a training on several devices."""

from collections.abc import Callable
from typing import Any

from keel._core.places import uncommitted
from keel._core.pytree import tree_map
from keel.train._run import Run, layout_of
from keel.train._sharing.meeting import Ballot
from keel.train._sharing.spread import Spread
from keel.train._step import State, strong


def _too_late(_: Ballot) -> None:
    raise RuntimeError("This training ended in an error while its state was spread over the devices.")


class SharedRun(Run):
    """A callback may be on one process only, so what it sets takes effect when all have met after their callbacks."""

    def __init__(self, spread: Spread, *args: Any, **options: Any) -> None:
        self._spread = spread
        self._offered: Any = None
        """The model that a callback has set, until the processes have agreed on one."""
        self._ask: Callable[[Ballot], object] = _too_late
        super().__init__(*args, **options)

    @property
    def _state(self) -> State:
        return self._spread.whole()

    @_state.setter
    def _state(self, state: State) -> None:
        self._spread.replace(state)

    def _local(self) -> State:
        return self._spread.local()

    def _restart_totals(self) -> None:
        self._spread.restart_totals()

    def running(self) -> dict[str, float]:
        if self._spread.lacks_totals():
            self._ask(Ballot(wants_totals=True))
        return self._scoring.results(self._spread.totals())

    def _all_of(self, field: str) -> Any:
        if self._spread.lacks(field):
            self._ask(Ballot(wants_whole=True))
        return getattr(self._local(), field)

    @property
    def model(self) -> Any:
        return tree_map(uncommitted, self._all_of("model") if self._offered is None else self._offered)

    @model.setter
    def model(self, model: Any) -> None:
        self._offered = strong(model)
        self._reshaped = layout_of(self._offered) != self._layout

    @property
    def optimizer_state(self) -> Any:
        return tree_map(uncommitted, self._all_of("optimizer"))
