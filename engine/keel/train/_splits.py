"""How an array is dealt out to the members of a group, in parts of one shape."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from keel import lax
from keel import numpy as knp
from keel._core.array import Array
from keel._core.dtypes import NDArray
from keel._core.types import Shape
from keel._primitives import bounds, views
from keel.train._strategy import AXIS

_TOLERATED_PADDING = 1 / 16


class Split(NamedTuple):
    """An axis of `length` slices, dealt out to `members`. A part that falls short ends in padding."""

    axis: int
    length: int
    members: int
    cyclic: bool = False
    """Slice i goes to member i mod `members`. Otherwise each member gets a run of neighbours."""
    only: int = 0
    """If it is set, a part is just this many slices of a member's own choosing. It cannot be dealt or collected."""

    @classmethod
    def of(cls, shape: Shape, members: int) -> Self:
        """In runs, along the first axis that needs little padding, or else the one that needs least."""
        waste = [max(-length % members / length, _TOLERATED_PADDING) for length in shape]
        axis = waste.index(min(waste))
        return cls(axis, shape[axis], members)

    @property
    def share(self) -> int:
        """The length of a part."""
        return self.only or -(-self.length // self.members)

    @property
    def padding(self) -> int:
        return 0 if self.only else -self.length % self.members

    def part_shape(self, shape: Shape) -> Shape:
        return self._with(shape, self.share)

    def part_size(self, shape: Shape) -> int:
        return math.prod(self.part_shape(shape))

    def whole_shape(self, shape: Shape) -> Shape:
        return self._with(shape, self.length)

    def dealt(self, whole: Array) -> Array:
        """Every member's part, stacked."""
        padded = knp.pad(whole, self._widths(whole.ndim, self.padding)) if self.padding else whole
        pair = (self.share, self.members) if self.cyclic else (self.members, self.share)
        return views.move_axis(padded.reshape(self._with(whole.shape, *pair)), self.axis + self.cyclic, 0)

    def collected(self, parts: Array) -> Array:
        """The inverse of `dealt`."""
        padded = self._with(parts.shape[1:], self.length + self.padding)
        whole = views.move_axis(parts, 0, self.axis + self.cyclic).reshape(padded)
        return views.slice_along(whole, self.axis, 0, self.length)

    def own(self, whole: Array) -> Array:
        """This member's part."""
        return lax.dynamic_index_in_dim(self.dealt(whole), lax.axis_index(AXIS), keepdims=False)

    def padded_with(self, value: float, part: Array) -> Array:
        """This member's part, with `value` as its padding."""
        if not self.padding:
            return part
        member = lax.axis_index(AXIS)
        place = views.iota(bounds.index_dtype(self.length + self.padding), part.shape, self.axis)
        position = place * self.members + member if self.cyclic else member * self.share + place
        return knp.where(position < self.length, part, knp.asarray(value, part.dtype))

    def part(self, whole: NDArray, index: int) -> NDArray:
        """On the host. It is a copy, so that it does not keep the whole alive."""
        real = whole[self._slices(index)]
        return np.pad(real, self._widths(whole.ndim, self.share - real.shape[self.axis]))

    def joined(self, parts: Sequence[NDArray]) -> NDArray:
        """On the host."""
        whole = np.empty(self.whole_shape(parts[0].shape), parts[0].dtype)
        for member, part in enumerate(parts):
            place = whole[self._slices(member)]
            place[...] = part[tuple(map(slice, place.shape))]
        return whole

    def _with(self, shape: Shape, *lengths: int) -> Shape:
        return (*shape[: self.axis], *lengths, *shape[self.axis + 1 :])

    def _widths(self, ndim: int, after: int) -> list[tuple[int, int]]:
        return [(0, after if axis == self.axis else 0) for axis in range(ndim)]

    def _slices(self, member: int) -> tuple[slice, ...]:
        run = slice(member * self.share, (member + 1) * self.share)
        return (*[slice(None)] * self.axis, slice(member, None, self.members) if self.cyclic else run)


def splits_by_shape(arrays: Sequence[Array], members: int) -> dict[Shape, Split]:
    """For all but scalars and empty arrays."""
    return {x.shape: Split.of(x.shape, members) for x in arrays if x.ndim and x.size}
