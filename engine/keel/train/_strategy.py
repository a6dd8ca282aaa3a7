"""What a way of training on several devices must provide.

Every device is a *member* of the named axis `AXIS`, and runs the same step on its own part of each batch. A strategy
decides which part of the model and of the optimiser's state a member holds, and how gradients reach it.
"""

import abc
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar

from keel._core.dtypes import NDArray
from keel._core.pytree import tree_leaves

T = TypeVar("T")

AXIS = "keel.fit"


class Job(NamedTuple):
    """What a plan is made from. All is whole, as one process would have it."""

    model: Any
    optimizer_state: Any
    size: int
    """The number of members."""
    forward: Callable[[Any], Any]
    """Applies a model to a batch like the first, as a step does, penalty included. It is only for tracing,
    and needs no named axis."""


class Cut(Protocol):
    """How one array is divided among the members, whose parts all have one shape."""

    def part(self, whole: NDArray, index: int) -> NDArray: ...

    def joined(self, parts: Sequence[NDArray]) -> NDArray: ...


class Learnt(NamedTuple):
    trainable: Any
    optimizer_state: Any
    notes: Any
    """Small arrays that are the same on every member."""


Learn: TypeAlias = Callable[[Any, Any, Any, Any], Learnt]
"""One process's update, of (gradients, trainable, optimizer_state, riders): all whole, and summed over the members."""


class Plan(abc.ABC):
    """A strategy, applied to one training. `call` and `update` are traced with `AXIS` in scope."""

    def __init__(self, job: Job) -> None:
        self.size = job.size
        self.model_cuts: Sequence[Cut | None] = [None] * len(tree_leaves(job.model))
        """For each leaf. With None, every member holds all of it."""
        self.optimizer_cuts: Sequence[Cut | None] = [None] * len(tree_leaves(job.optimizer_state))

    def call(self, function: Callable[[Any], T], model: Any) -> T:
        """What `function` gives for the whole model, of which `model` is this member's part. It is differentiated."""
        return function(model)

    def differentiated(self, find: Callable[[], tuple[Any, T]]) -> tuple[Any, T]:
        """What `find` gives, with the gradients that come first in the form that suits `update`."""
        return find()

    @abc.abstractmethod
    def update(
        self, learn: Learn, gradients: Any, trainable: Any, optimizer_state: Any, riders: Any, residuals: Any
    ) -> tuple[Learnt, Any]:
        """This member's part of what `learn` gives, and its next residuals.

        `gradients` are this member's own, by its own `trainable`; those of the batch are their plain sum. `riders` is a
        tree of small float arrays, such as the loss, which are summed too, and never compressed.
        """

    def residuals(self, stored: Mapping[str, NDArray], index: int) -> Any:
        """What a member has still to send, as a tree of arrays.

        `stored` is empty at the start. From a checkpoint, it may be what `stored` gave under another plan or size.
        """
        return None

    def stored(self, residuals: Sequence[Any]) -> dict[str, NDArray]:
        """For a checkpoint, from the residuals of every member."""
        return {}


@dataclass(frozen=True, kw_only=True)
class Strategy(abc.ABC):
    """A way for `fit` to train on every device of every process.

    A model that looks across examples, other than by `BatchNorm`, is run on the whole batch by every device. With
    `local_batch` it sees only its device's rows, which is faster, and makes the result depend on the number of devices.
    """

    local_batch: bool = False

    @abc.abstractmethod
    def _plan(self, job: Job) -> Plan: ...
