"""Who takes part in a collective: everyone along some named axes, or groups along one. Parts lie along a first axis."""

import math
import operator
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeAlias

import keel
from keel._core.array import Array
from keel._core.dtypes import INT32
from keel._core.primitive import current_trace, user_line
from keel._parallel.member import Pairs
from keel._primitives import views
from keel._primitives.collectives import (
    all_gather_p,
    all_to_all_p,
    axis_index_p,
    pmax_p,
    pmin_p,
    ppermute_p,
    psum_scatter_p,
    unbound,
)
from keel._primitives.joint_sums import psum_each
from keel._primitives.promotion import cast
from keel._primitives.reductions import sum_p

IndexGroups: TypeAlias = Sequence[Sequence[int]] | None


class Everyone:
    """Several axes count as one, in row-major order."""

    def __init__(self, axis_name: Any) -> None:
        known = {axis.name: axis for axis in current_trace().named_axes}
        names = axis_name if isinstance(axis_name, tuple | list) else [axis_name]
        self.axes = [known.get(name) or unbound(name) for name in names]
        self.size = math.prod(axis.size for axis in self.axes)

    def index(self) -> Array:
        position = cast(0, INT32)
        for axis in self.axes:
            position = position * axis.size + axis_index_p(axis_name=axis.name)
        return position

    def sums(self, xs: list[Array]) -> list[Array]:
        for axis in self.axes:
            xs = psum_each(xs, axis.name)
        return xs

    def extreme(self, x: Array, *, highest: bool) -> Array:
        # One axis at a time would share the derivative unequally among ties, and no library orders complex numbers.
        if len(self.axes) != 1 or x.kind == "c":
            return (keel.numpy.max if highest else keel.numpy.min)(self.gather(x), 0)
        return (pmax_p if highest else pmin_p)(x, axis_name=self.axes[0].name)

    def gather(self, x: Array) -> Array:
        every = x
        for axis in reversed(self.axes):
            every = all_gather_p(every, axis_name=axis.name, size=axis.size)
        return views.reshape(every, (self.size, *x.shape))

    def _by_axis(self, parts: Array) -> Array:
        return views.reshape(parts, (*(axis.size for axis in self.axes), *parts.shape[1:]))

    def scatter(self, parts: Array) -> Array:
        total = self._by_axis(parts)
        for axis in self.axes:
            total = psum_scatter_p(total, axis_name=axis.name, size=axis.size)
        return total

    def deal(self, parts: Array) -> Array:
        dealt = self._by_axis(parts)
        for n, axis in enumerate(self.axes):
            dealt = all_to_all_p(views.move_axis(dealt, n, 0), axis_name=axis.name, size=axis.size)
            dealt = views.move_axis(dealt, 0, n)
        return views.reshape(dealt, parts.shape)

    def permute(self, x: Array, pairs: Pairs) -> Array:
        if len(self.axes) == 1:
            return ppermute_p(x, axis_name=self.axes[0].name, pairs=tuple(sorted(pairs)))
        senders = {destination: source for source, destination in pairs}
        sender = keel.numpy.array([senders.get(n, self.size) for n in range(self.size)], INT32)[self.index()]
        received: Array = self.gather(x).at[sender].get(mode="fill", fill_value=0)
        return received


def _total(parts: Array) -> Array:
    return sum_p(parts, axes=(0,))


class Groups:
    """Equal groups that exchange side by side. In round n, everyone sends to the member n places on in its group."""

    def __init__(self, everyone: Everyone, groups: Sequence[Sequence[int]]) -> None:
        self._everyone, self._groups = everyone, [list(map(operator.index, group)) for group in groups]
        listed = sorted(index for group in self._groups for index in group)
        if not listed or listed != list(range(everyone.size)) or len(set(map(len, self._groups))) > 1:
            raise ValueError(
                f"{user_line()}: axis_index_groups must divide range({everyone.size}) into groups of one size, but is "
                f"{self._groups}."
            )
        self.size = len(self._groups[0])

    def sums(self, xs: list[Array]) -> list[Array]:
        return [self._reduced(x, _total) for x in xs]

    def extreme(self, x: Array, *, highest: bool) -> Array:
        return self._reduced(x, lambda parts: (keel.numpy.max if highest else keel.numpy.min)(parts, 0))

    def _reduced(self, x: Array, reduce: Callable[[Array], Array]) -> Array:
        parts = keel.numpy.pad(x.ravel(), (0, -x.size % self.size)).reshape(self.size, -(-x.size // self.size))
        return self.gather(reduce(self.deal(parts))).ravel()[: x.size].reshape(x.shape)

    def gather(self, x: Array) -> Array:
        return self.deal(views.place_batch(x, None, self.size))

    def scatter(self, parts: Array) -> Array:
        return _total(self.deal(parts))

    def deal(self, parts: Array) -> Array:
        places = {index: place for group in self._groups for place, index in enumerate(group)}
        place = keel.numpy.array([places[index] for index in sorted(places)], INT32)[self._everyone.index()]
        received = [parts[place]]
        for n in range(1, self.size):
            pairs = tuple(pair for group in self._groups for pair in zip(group, group[n:] + group[:n], strict=True))
            received.append(self._everyone.permute(parts[(place + n) % self.size], pairs))
        return keel.numpy.stack(received)[(place - keel.numpy.arange(self.size)) % self.size]


def peers(axis_name: Hashable, groups: IndexGroups) -> Everyone | Groups:
    return Everyone(axis_name) if groups is None else Groups(Everyone(axis_name), groups)
