"""One pass over a dataset, and the position from which it can be continued."""

from __future__ import annotations

from typing import Any, Self, TypeAlias

from keel._core.devices import CPU, with_default
from keel.data._arguments import LARGEST
from keel.data._stage import Stage, State
from keel.data._threads import next_apart

Position: TypeAlias = dict[str, Any]
"""A few strings and ints, which survive JSON unchanged."""


def _checked(position: Any, stage: Stage, number: int) -> tuple[int, State]:
    """The count of elements given and the state in a position that fits this stage and epoch."""
    damaged = ValueError(
        f"{position!r:.200} is not a position in {stage.description}. Pass the `position` of an epoch as it was, "
        "or None to start from the beginning."
    )
    if not isinstance(position, dict) or position.keys() != {"pipeline", "epoch", "given", "state"}:
        raise damaged
    if position["pipeline"] != stage.description:
        raise ValueError(
            f"This position belongs to {position['pipeline']}, but the dataset is {stage.description}. "
            "Build the same pipeline on the same data, or pass position=None to start from the beginning."
        )
    given, state = position["given"], position["state"]
    if not isinstance(state, list | tuple) or len(state) != stage.counters:
        raise damaged
    if not all(type(count) is int and 0 <= count <= LARGEST for count in (position["epoch"], given, *state)):
        raise damaged
    if (stage.indexed and given != state[0]) or (stage.length is not None and given > stage.length):
        raise damaged
    if position["epoch"] != number:
        raise ValueError(
            f"This position lies in epoch {position['epoch']}, not in epoch {number}. "
            f"Call epoch({position['epoch']}, position) to finish that one first."
        )
    return given, tuple(state)


class Epoch:
    """An iterator over one pass. Its threads end when it finishes, fails, is closed or is dropped.

    The CPU is the default device of the functions in a pipeline, so that they do not queue behind the training.
    """

    def __init__(self, stage: Stage, number: int, position: Position | None) -> None:
        self._description, self._number = stage.description, number
        self._given, self._state = (0, (0,) * stage.counters) if position is None else _checked(position, stage, number)
        self._items = stage.items(number, self._state)

    @property
    def position(self) -> Position:
        """Stands for the elements that have been returned so far, whatever has been made ahead of them."""
        return {"pipeline": self._description, "epoch": self._number, "given": self._given, "state": list(self._state)}

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        try:
            self._state, _, element = with_default(CPU, next_apart, self._items)
        except StopIteration:
            raise
        except Exception as error:
            error.add_note(f"The dataset was making its element {self._given} of epoch {self._number}.")
            raise
        self._given += 1
        return element

    def close(self) -> None:
        """Ends the pass. `position` stays as it is."""
        self._items.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
