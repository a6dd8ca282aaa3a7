"""`searchsorted`: how many elements of a sorted row come before each query. NaN comes last, as it does in sorting.

The rows lie along the last axis. Their other axes lead the shape of the queries too, so each row has its own.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from keel._core.array import Array
from keel._core.dtypes import INT64, NDArray
from keel._core.loops import Clamp, Const, Expr, Index, Operand, Site
from keel._core.primitive import Primitive
from keel._core.types import ArrayType
from keel._primitives import views
from keel._primitives.bounds import index_dtype
from keel._primitives.rules import BatchAxes, batch_size, check_dtypes, has_complex, in_float32, no_derivative


def _type(rows: ArrayType, queries: ArrayType, *, right: bool) -> ArrayType:
    check_dtypes("searchsorted", [rows, queries])
    if not rows.shape or rows.shape[:-1] != queries.shape[: rows.ndim - 1]:
        raise TypeError(f"Cannot search rows of shape {rows.shape} for queries of shape {queries.shape}.")
    return ArrayType(queries.shape, index_dtype(rows.shape[-1]))


def _strides(size: int) -> Iterator[int]:
    """The steps of a binary search. Each is taken if the last element that it passes comes before the query."""
    while size > 1:
        yield size // 2
        size -= size // 2
    if size:
        yield 1


def _value(rows: NDArray, queries: NDArray, *, right: bool) -> NDArray:
    size = rows.shape[-1]
    if rows.ndim == 1:
        return np.asarray(rows.searchsorted(queries, "right" if right else "left"), index_dtype(size))
    flat = queries.reshape(*rows.shape[:-1], -1 if queries.size else 0)
    passed = np.zeros(flat.shape, index_dtype(size))
    for stride in _strides(size):
        element = np.take_along_axis(rows, passed + (stride - 1), -1)
        before = (element <= flat) | (flat != flat) if right else ~(flat <= element) & (element == element)
        passed += before * passed.dtype.type(stride)
    return passed.reshape(queries.shape)


def _batch(p: Primitive, operands: Sequence[Array], at: BatchAxes, *, right: bool) -> tuple[Array, int]:
    (rows, queries), size = operands, batch_size(operands, at)
    if at[0] is None:
        return p(rows, views.place_batch(queries, at[1], size, rows.ndim - 1), right=right), rows.ndim - 1
    return p(views.move_axis(rows, at[0], 0), views.place_batch(queries, at[1], size), right=right), 0


def _lower(site: Site, rows: Operand, queries: Operand, *, right: bool) -> Expr:
    size, row, query = rows.type.shape[-1], site.position[: rows.type.ndim - 1], queries.at(site.position)
    passed: Expr = Const(0, INT64)
    for stride in _strides(size):
        element = rows.stored_at([*row, Index([(Clamp(passed, size - stride + 1), 1)], stride - 1)])
        if right:
            before = element.op("le", query).op("or", query.op("ne", query))
        else:
            before = query.op("le", element).op("not").op("and", element.op("eq", element))
        passed = before.select(passed + stride, passed)
    return passed.convert(site.type.dtype)


searchsorted_p = Primitive(
    "searchsorted",
    infer=_type,
    evaluate=in_float32(_value),
    jvp=no_derivative,
    batch=_batch,
    lower=_lower,
    on_host=has_complex,
)
