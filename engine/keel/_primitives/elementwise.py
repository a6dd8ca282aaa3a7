"""The family of element-wise primitives, and its members that select, compare and convert.

Operands have one shape, except that any of them may be a scalar.
"""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

import keel
from keel._core import dtypes
from keel._core.array import Array, scalar
from keel._core.dtypes import BOOL, DType, NDArray
from keel._core.loops import ON_COMPLEX, Expr, Op, Operand, Site
from keel._core.primitive import Primitive, Rule
from keel._core.types import ArrayType, Shape
from keel._primitives import views
from keel._primitives.rules import (
    BatchAxes,
    MaybeLinear,
    Tangents,
    batch_size,
    check_dtypes,
    has_complex,
    in_float32,
    no_derivative,
    partials,
)


def common_shape(name: str, types: Sequence[ArrayType]) -> Shape:
    shapes = {type.shape for type in types} - {()}
    if len(shapes) > 1:
        found = " and ".join(str(type.shape) for type in types)
        raise TypeError(f"{name} needs operands of one shape, or scalars, but got {found}.")
    return shapes.pop() if shapes else ()


def batch_elementwise(primitive: Primitive, xs: Sequence[Array], at: BatchAxes, **params: Any) -> tuple[Any, Any]:
    size = batch_size(xs, at)
    mapped = [(x, axis) for x, axis in zip(xs, at, strict=True) if axis is not None]
    rank = max(x.ndim + (axis is None) for x, axis in zip(xs, at, strict=True))
    # The batch axis stays where the first full operand has it, so that nothing is transposed without need.
    target = next((axis for x, axis in mapped if x.ndim == rank), 0)
    aligned = [
        x
        if axis is None and not x.ndim
        else views.place_batch(x, axis, size, target if x.ndim + (axis is None) > 1 else 0)
        for x, axis in zip(xs, at, strict=True)
    ]
    shape = next(x.shape for x in aligned if x.ndim == rank)
    result = primitive.bind(*(views.broadcast(x, shape, [target]) if x.ndim == 1 else x for x in aligned), **params)
    return result, primitive.unlisted([target] * len(primitive.listed(result)))


def family(name: str, infer: Rule, evaluate: Rule, jvp: Rule, transpose: Rule | None, emit: Rule | None) -> Primitive:
    """An element-wise primitive with a type rule of its own. `jvp` and `transpose` need not mind scalar operands."""

    def full_jvp(primitive: Primitive, primals: Sequence[Array], tangents: Tangents, **params: Any) -> Any:
        result, tangent = jvp(primitive, primals, tangents, **params)
        return result, None if tangent is None else views.broadcast(tangent, result.shape, ())

    def summed_transpose(ct: Array, *xs: MaybeLinear, **params: Any) -> list[Array | None]:
        assert transpose is not None
        return [
            None
            if not isinstance(x, ArrayType)
            else share
            if x.shape
            else keel.lax.reduce_sum(share, range(share.ndim))
            for x, share in zip(xs, transpose(ct, *xs, **params), strict=True)
        ]

    def lower(site: Site, *xs: Operand, **params: Any) -> Expr:
        args = tuple(x.at(site.position if x.type.shape else ()) for x in xs)
        result: Expr = emit(*args, **params) if emit else Op(name, site.type.dtype, args)
        return result

    return Primitive(
        name,
        infer=infer,
        evaluate=evaluate,
        jvp=full_jvp,
        transpose=summed_transpose if transpose else None,
        batch=batch_elementwise,
        lower=lower,
        elementwise=True,
    )


def elementwise(
    name: str,
    kinds: str,
    arity: int,
    evaluate: Rule,
    *derivatives: Rule,
    transpose: Rule | None = None,
    emit: Rule | None = None,
    predicate: bool = False,
) -> Primitive:
    """A primitive whose operands share a dtype of one of `kinds`.

    `derivatives` are as for `partials`. It lowers to the loop IR operation of its name, unless `emit` builds another
    expression from those of its operands.
    """

    @functools.lru_cache(maxsize=256)
    def infer(*xs: ArrayType) -> ArrayType:
        if len(xs) != arity:
            raise TypeError(f"{name} takes {arity} operands, but got {len(xs)}.")
        check_dtypes(name, xs, kinds)
        shape = common_shape(name, xs)
        return ArrayType(shape, BOOL) if predicate else ArrayType(shape, xs[0].dtype, all(x.weak for x in xs))

    jvp = partials(*derivatives) if derivatives else no_derivative
    primitive = family(name, infer, in_float32(evaluate), jvp, transpose, emit)
    if "c" in kinds and name not in ON_COMPLEX:
        primitive.on_host = has_complex
    return primitive


eq_p = elementwise("eq", "biufc", 2, np.equal, predicate=True)
ne_p = elementwise("ne", "biufc", 2, np.not_equal, predicate=True)
lt_p = elementwise("lt", "biuf", 2, np.less, predicate=True)
le_p = elementwise("le", "biuf", 2, np.less_equal, predicate=True)

stop_gradient_p = elementwise("stop_gradient", "biufc", 1, lambda x: x, emit=lambda x: x)


# select


def _select_type(predicate: ArrayType, on_true: ArrayType, on_false: ArrayType) -> ArrayType:
    check_dtypes("The condition of select", [predicate], "b")
    check_dtypes("select", [on_true, on_false])
    shape = common_shape("select", [predicate, on_true, on_false])
    return ArrayType(shape, on_true.dtype, on_true.weak and on_false.weak)


def _select_jvp(p: Primitive, primals: Sequence[Array], tangents: Tangents) -> tuple[Array, Array]:
    zero = scalar(0, primals[1].dtype, weak=primals[1].weak_type and primals[2].weak_type)
    return p(*primals), p(primals[0], *(zero if tangent is None else tangent for tangent in tangents[1:]))


def _select_transpose(ct: Array, predicate: Array, on_true: MaybeLinear, on_false: MaybeLinear) -> list[Array | None]:
    zero = scalar(0, ct.dtype, weak=ct.weak_type)
    return [
        None,
        select_p(predicate, ct, zero) if isinstance(on_true, ArrayType) else None,
        select_p(predicate, zero, ct) if isinstance(on_false, ArrayType) else None,
    ]


select_p: Primitive = family("select", _select_type, np.where, _select_jvp, _select_transpose, None)


# convert and bitcast


def convert(x: Array, dtype: DType, *, weak: bool = False) -> Array:
    if x.dtype == dtype and x.weak_type == weak:
        return x
    return convert_p(x, dtype=dtype, weak=True) if weak else convert_p(x, dtype=dtype)


def _convert_value(x: NDArray, *, dtype: DType, weak: bool = False) -> NDArray:
    if dtypes.kind(x.dtype) == "c" and dtypes.kind(dtype) not in "bc":
        x = x.real
    if x.dtype != dtype and (x.dtype in dtypes.HALVES or dtype in dtypes.HALVES):
        x = x.astype(dtypes.FLOAT32)
    if dtypes.kind(x.dtype) != "f" or dtypes.kind(dtype) not in "iu":
        return x.astype(dtype, copy=False)
    # C leaves these cases undefined, and processors disagree. Here they saturate, and NaN becomes 0.
    limits = np.iinfo(dtype)
    inside = np.where(np.isnan(x), 0, x).astype(dtype)
    inside = np.where(x <= float(limits.min), dtype.type(limits.min), inside)
    return np.where(x >= float(limits.max), dtype.type(limits.max), inside)


convert_p: Primitive = family(
    "convert",
    lambda x, dtype, weak=False: ArrayType(x.shape, dtype, weak),
    _convert_value,
    partials(lambda t, _, x, **params: convert_p(t, **params)),
    lambda ct, x, **_: [convert(ct, x.dtype, weak=x.weak)],
    lambda x, dtype, weak=False: x.convert(dtype),
)


def _bitcast_type(x: ArrayType, *, dtype: DType) -> ArrayType:
    if dtype.itemsize != x.dtype.itemsize or not {x.kind, dtypes.kind(dtype)} <= set("iuf"):
        raise TypeError(f"Cannot reinterpret {x.dtype} as {dtype}: both must be real numbers of the same width.")
    return ArrayType(x.shape, dtype)


bitcast_p = family("bitcast", _bitcast_type, lambda x, dtype: x.view(dtype), no_derivative, None, Expr.bitcast)
