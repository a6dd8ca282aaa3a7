"""Primitives that combine the examples, or the devices, along a named axis.

A `vmap` that names the axis replaces them with operations on all examples. Under `pmap` they stay in the program, and
the thread's member carries them out. Those that split or stack do so along their first axis.
"""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from keel._core.array import Array, from_numpy
from keel._core.dtypes import INT32, NDArray
from keel._core.primitive import MappedAxis, Primitive, Rule, current_trace, user_line
from keel._core.types import ArrayType
from keel._parallel import member as members
from keel._parallel.member import Member, Pairs, Reduction
from keel._primitives import reductions, views
from keel._primitives.assembly import concatenate_p
from keel._primitives.elementwise import convert
from keel._primitives.indexing import gather_p
from keel._primitives.rules import BatchAxes, check_dtypes, linear, no_derivative, partials
from keel._primitives.widening import narrow, widen

if TYPE_CHECKING:
    from keel._core.plans import Host


def unbound(axis_name: Hashable) -> NoReturn:
    known = [repr(axis.name) for axis in current_trace().named_axes if isinstance(axis.name, str | int)]
    others = f", only {' and '.join(known)}" if known else ""
    wanted = "i" if axis_name is None else axis_name
    raise NameError(
        f"{user_line()}: no axis is named {axis_name!r} here{others}. A collective over {wanted!r} belongs inside "
        f"vmap(f, axis_name={wanted!r}) or pmap(f, axis_name={wanted!r})."
    )


def member_of(axis_name: Hashable) -> Member:
    return members.current(axis_name) or unbound(axis_name)


def exchange(call: "Host", buffers: Sequence[NDArray]) -> None:
    """Carry out a step of a plan whose primitive is a collective. The buffers are its operands, then its results."""
    assert call.primitive.exchange is not None
    params = dict(call.params)
    call.primitive.exchange(member_of(params.pop("axis_name")), *buffers, **params)


def collective(name: str, *, infer: Rule, exchange: Rule, has_effects: bool = True, **rules: Any) -> Primitive:
    """A collective counts as an effect: the other devices need it even where this one has no use for its result."""

    def evaluate(*data: NDArray, axis_name: Hashable, **params: Any) -> NDArray:
        type = infer(*(ArrayType(x.shape, x.dtype) for x in data), axis_name=axis_name, **params)
        result = np.empty(type.shape, type.dtype)
        exchange(member_of(axis_name), *(np.asarray(x, order="C") for x in data), result, **params)
        return result

    return Primitive(
        name, infer=infer, evaluate=evaluate, exchange=exchange, sees_axis=True, has_effects=has_effects, **rules
    )


def _unary(name: str, over_axis: Rule, *, splits: bool = False, stacks: bool = False, **rules: Any) -> Primitive:
    """`over_axis` gives the result and its batch axis, from an array of all examples."""

    def batch(axis: MappedAxis, xs: Sequence[Array], at: BatchAxes, *, axis_name: Hashable, **params: Any) -> Any:
        (x,), (position,) = xs, at
        if axis.name == axis_name:
            return over_axis(views.place_batch(x, position, axis.size), **params)
        assert position is not None
        if splits and not position:
            x, position = views.move_axis(x, 0, 1), 1
        return primitive(x, axis_name=axis_name, **params), position + stacks - splits

    primitive = collective(name, batch=batch, **{"jvp": linear, **rules})
    return primitive


def _reduction(reduction: Reduction, over: Primitive, kinds: str, **rules: Any) -> Primitive:
    def infer(x: ArrayType, *, axis_name: Hashable) -> ArrayType:
        check_dtypes(f"p{reduction}", [x], kinds)
        return x

    return _unary(
        f"p{reduction}",
        lambda every: (over(every, axes=(0,)), None),
        infer=infer,
        exchange=lambda member, x, result: member.all_reduce(x, result, reduction),
        **rules,
    )


psum_p: Primitive = _reduction(
    "sum", reductions.sum_p, "iufc", transpose=lambda ct, x, axis_name: [psum_p(ct, axis_name=axis_name)]
)


def _extreme_tangent(t: Array, result: Array, x: Array, *, axis_name: Hashable) -> Array:
    """Ties share the derivative equally, as they do in `max`."""
    t = widen(t)
    ties = convert(x == result, t.dtype, weak=t.weak_type)
    return narrow(psum_p(t * ties, axis_name=axis_name) / psum_p(ties, axis_name=axis_name), x)


pmax_p = _reduction("max", reductions.max_p, "biuf", jvp=partials(_extreme_tangent))
pmin_p = _reduction("min", reductions.min_p, "biuf", jvp=partials(_extreme_tangent))

all_gather_p: Primitive = _unary(
    "all_gather",
    lambda every, size: (every, None),
    stacks=True,
    infer=lambda x, axis_name, size: x.with_shape((size, *x.shape)),
    exchange=lambda member, x, result, size: member.all_gather(x, result),
    transpose=lambda ct, x, **params: [psum_scatter_p(ct, **params)],
)


def _part(name: str, x: ArrayType, size: int) -> ArrayType:
    if x.shape[:1] != (size,):
        raise ValueError(f"{name} over an axis of size {size} needs a first axis of that length, but got {x}.")
    return x.with_shape(x.shape[1:])


def _psum_scatter_type(x: ArrayType, *, axis_name: Hashable, size: int) -> ArrayType:
    check_dtypes("psum_scatter", [x], "iufc")
    return _part("psum_scatter", x, size)


psum_scatter_p: Primitive = _unary(
    "psum_scatter",
    lambda every, size: (reductions.sum_p(every, axes=(0,)), 0),
    splits=True,
    infer=_psum_scatter_type,
    exchange=lambda member, x, result, size: member.reduce_scatter(x, result),
    transpose=lambda ct, x, **params: [all_gather_p(ct, **params)],
)

all_to_all_p: Primitive = _unary(
    "all_to_all",
    lambda every, size: (every, 1),
    splits=True,
    stacks=True,
    infer=lambda x, axis_name, size: _part("all_to_all", x, size).with_shape(x.shape),
    exchange=lambda member, x, result, size: member.all_to_all(x, result),
    transpose=lambda ct, x, **params: [all_to_all_p(ct, **params)],
)


def _permuted(every: Array, *, pairs: Pairs) -> tuple[Array, int]:
    size, senders = every.shape[0], {destination: source for source, destination in pairs}
    if len(pairs) < size:
        every = concatenate_p(every, views.full(every.type.with_shape((1, *every.shape[1:])), 0), axis=0)
    return gather_p(
        every, from_numpy(np.array([senders.get(n, size) for n in range(size)], INT32))
    ) if size else every, 0


ppermute_p: Primitive = _unary(
    "ppermute",
    _permuted,
    infer=lambda x, axis_name, pairs: x,
    exchange=lambda member, x, result, pairs: member.permute(x, result, pairs),
    transpose=lambda ct, x, axis_name, pairs: [
        ppermute_p(ct, axis_name=axis_name, pairs=tuple(sorted((to, source) for source, to in pairs)))
    ],
)

axis_index_p = collective(
    "axis_index",
    infer=lambda axis_name: ArrayType((), INT32),
    exchange=lambda member, result: result.fill(member.index),
    has_effects=False,
    jvp=no_derivative,
    batch=lambda axis, xs, at, axis_name: (views.iota(INT32, (axis.size,), 0), 0),
)
