"""Primitives that combine the examples along a named axis. The `vmap` that names the axis replaces them."""

from collections.abc import Hashable, Sequence
from typing import Any, NoReturn

from keel._core.array import Array
from keel._core.dtypes import INT32
from keel._core.primitive import MappedAxis, Primitive, Rule, user_line
from keel._core.types import ArrayType
from keel._primitives import reductions, views
from keel._primitives.indexing import gather_p
from keel._primitives.rules import BatchAxes, check_dtypes, linear, no_derivative


def unbound(*_: Any, axis_name: Hashable, **__: Any) -> NoReturn:
    raise NameError(
        f"{user_line()}: no axis is named {axis_name!r} here. Call this inside vmap(f, axis_name={axis_name!r})."
    )


def _collective(name: str, over_axis: Rule, new_axes: int = 0, **rules: Any) -> Primitive:
    """`over_axis` gives the result from an array of all examples. The result has `new_axes` more leading axes."""

    def batch(axis: MappedAxis, xs: Sequence[Array], at: BatchAxes, *, axis_name: Hashable, **params: Any) -> Any:
        if axis.name == axis_name:
            return over_axis(views.place_batch(xs[0], at[0], axis.size)), None
        assert at[0] is not None
        return primitive(xs[0], axis_name=axis_name, **params), at[0] + new_axes

    primitive = Primitive(name, evaluate=unbound, expand=unbound, jvp=linear, batch=batch, sees_axis=True, **rules)
    return primitive


def _psum_type(x: ArrayType, *, axis_name: Hashable) -> ArrayType:
    check_dtypes("psum", [x], "iufc")
    return x


psum_p: Primitive = _collective(
    "psum",
    lambda x: reductions.sum_p(x, axes=(0,)),
    infer=_psum_type,
    transpose=lambda ct, x, axis_name: [psum_p(ct, axis_name=axis_name)],
)

all_gather_p = _collective(
    "all_gather",
    lambda x: x,
    new_axes=1,
    infer=lambda x, axis_name, size: x.with_shape((size, *x.shape)),
    transpose=lambda ct, x, axis_name, size: [
        gather_p(psum_p(ct, axis_name=axis_name), axis_index_p(axis_name=axis_name))
    ],
)

axis_index_p: Primitive = Primitive(
    "axis_index",
    infer=lambda axis_name: ArrayType((), INT32),
    evaluate=unbound,
    expand=unbound,
    jvp=no_derivative,
    batch=lambda axis, xs, at, axis_name: (views.iota(INT32, (axis.size,), 0), 0),
    sees_axis=True,
)
