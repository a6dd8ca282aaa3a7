"""A batch that is dealt out to the members of an axis, and the layers that must act as if it were whole.

Random numbers and batch statistics depend on which rows a member has, and an array does not say which of its axes
counts examples. So the function is first *rehearsed*: traced with the shapes of the whole batch, while each call of
`locate` notes its shape. When the function is then traced for one member, the axis that has shrunk is the batch's.
"""

import contextlib
import math
from collections import deque
from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from keel import lax
from keel import numpy as knp
from keel._core.array import Array
from keel._core.dtypes import UINT32, NDArray
from keel._core.primitive import MappedAxis, current_trace
from keel._core.types import Shape


class Deal(NamedTuple):
    """Each member gets a run of neighbouring examples, and the first ones get one more if some are left over.

    All have the same number of rows, so the last row of the others is padding. It repeats a real example, and thus
    holds no value that could spoil a gradient.
    """

    examples: int
    members: int

    @property
    def rows(self) -> int:
        return -(-self.examples // self.members)

    @property
    def is_uneven(self) -> bool:
        return self.examples % self.members != 0

    def positions(self, member: int) -> NDArray:
        """Where in the batch a member's rows are."""
        each, extra = divmod(self.examples, self.members)
        first = member * each + min(member, extra)
        return np.minimum(np.arange(first, first + self.rows), self.examples - 1)

    def real(self) -> NDArray:
        """Which of all members' rows, one after another, are the batch."""
        each, extra = divmod(self.examples, self.members)
        counts = each + (np.arange(self.members) < extra)
        return np.flatnonzero(np.arange(self.rows) < counts[:, None])


class Portion(NamedTuple):
    """A member's part of a deal, inside a function that is traced with the axis in scope."""

    deal: Deal
    axis_name: Hashable

    def first(self) -> Array:
        each, extra = divmod(self.deal.examples, self.deal.members)
        member = lax.axis_index(self.axis_name)
        return member * each + knp.minimum(member, extra)

    def real_rows(self) -> Array:
        each, extra = divmod(self.deal.examples, self.deal.members)
        return each + (lax.axis_index(self.axis_name) < extra).astype("int32")


class Spot(NamedTuple):
    """Where a member's array lies in the one that the whole batch would give."""

    portion: Portion
    shape: Shape
    axis: int | None
    """The one that counts examples, each perhaps several times. With None there is no single such axis, and the
    members' arrays are taken to follow each other."""

    def offsets(self) -> Array:
        """Each element's row-major position in the whole."""
        size, deal = math.prod(self.shape), self.portion.deal
        own = lax.iota(UINT32, size)
        if self.axis is None:
            return (own + lax.axis_index(self.portion.axis_name).astype(UINT32) * np.uint32(size)).reshape(self.shape)
        run = math.prod(self.shape[self.axis :])
        each = run // deal.rows
        if run != size:
            own += own // np.uint32(run) * np.uint32(each * (deal.examples - deal.rows))
        return (own + self.portion.first().astype(UINT32) * np.uint32(each)).reshape(self.shape)

    def real(self) -> Array | None:
        """Which elements are no padding, for broadcasting against the array. None if all are real on every member."""
        if self.axis is None or not self.portion.deal.is_uneven:
            return None
        length = self.shape[self.axis]
        real = knp.arange(length) < self.portion.real_rows() * (length // self.portion.deal.rows)
        return real.reshape([length if axis == self.axis else 1 for axis in range(len(self.shape))])


class _Pass:
    """One trace of the function. It is in scope as the name of an axis, so no cached trace of a part is reused."""

    def __init__(self, shapes: deque[Shape] | None, portion: Portion | None) -> None:
        self.shapes, self.portion = shapes, portion


@contextlib.contextmanager
def _during(current: _Pass) -> Iterator[None]:
    trace = current_trace()
    before = trace.named_axes
    trace.named_axes = (*before, MappedAxis(1, current))
    try:
        yield
    finally:
        trace.named_axes = before


def rehearsing(shapes: deque[Shape]) -> contextlib.AbstractContextManager[None]:
    """Inside a trace with the shapes of the whole batch. It fills `shapes`."""
    return _during(_Pass(shapes, None))


def performing(shapes: deque[Shape], portion: Portion) -> contextlib.AbstractContextManager[None]:
    """Inside the trace for one member. It uses up the `shapes` of the rehearsal."""
    return _during(_Pass(shapes, portion))


def examining() -> contextlib.AbstractContextManager[None]:
    """Inside a trace that is searched for what looks across examples. What this module takes care of is left out."""
    return _during(_Pass(None, None))


def _current() -> _Pass | None:
    return next((axis.name for axis in current_trace().named_axes if isinstance(axis.name, _Pass)), None)


def is_examined() -> bool:
    return (current := _current()) is not None and current.shapes is None


def counters(shape: Shape) -> Array:
    """For random numbers: each element's row-major position in the array that the whole batch would give."""
    if is_examined():
        return knp.zeros(shape, UINT32)
    return lax.iota(UINT32, math.prod(shape)).reshape(shape) if (spot := locate(shape)) is None else spot.offsets()


def locate(shape: Shape) -> Spot | None:
    """None unless an array of this shape is a member's part of a larger one."""
    if (current := _current()) is None or current.shapes is None:
        return None
    if current.portion is None:
        current.shapes.append(shape)
        return None
    whole, deal = current.shapes.popleft() if current.shapes else None, current.portion.deal
    if whole == shape or not math.prod(shape):
        return None
    if whole is not None and len(whole) == len(shape):
        axis, *others = (axis for axis in range(len(shape)) if whole[axis] != shape[axis])
        if not others and shape[axis] % deal.rows == 0 and shape[axis] * deal.examples == whole[axis] * deal.rows:
            return Spot(current.portion, shape, axis)
    return Spot(current.portion, shape, None)
