"""The primitives as functions, under the names of `jax.lax`. They are stricter than `keel.numpy`: dtypes must agree."""

import builtins
import operator
from collections.abc import Sequence
from typing import Any

from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array, type_of
from keel._core.dtypes import DTypeLike
from keel._core.primitive import Primitive
from keel._core.pytree import tree_map
from keel._core.types import as_axis, as_ints, as_shape
from keel._primitives import arithmetic, assembly, dot, elementwise, promotion, reductions, transcendental, views

__all__ = [
    "abs", "add", "argmax", "argmin", "bitcast_convert_type", "bitwise_and", "bitwise_not", "bitwise_or",
    "bitwise_xor", "broadcast_in_dim", "broadcasted_iota", "ceil", "concatenate", "convert_element_type", "cos", "div",
    "dot_general", "eq", "erf", "erf_inv", "exp", "expm1", "floor", "ge", "gt", "iota", "le", "log", "log1p",
    "logistic", "lt", "max", "min", "mul", "ne", "neg", "pad", "pow", "reduce_max", "reduce_min", "reduce_prod",
    "reduce_sum", "rem", "reshape", "rev", "rsqrt", "select", "shift_left", "sign", "sin", "slice", "sqrt",
    "stop_gradient", "sub", "tanh", "transpose",
]  # fmt: skip


def _arrays(*values: Any) -> list[Array]:
    """A weak operand takes the dtype of the others. Strong ones that differ are left for the primitive to reject."""
    if len({found.dtype for found in map(type_of, values) if not found.weak}) > 1:
        return list(map(as_array, values))
    return promotion.promote(*values)


def _apply(primitive: Primitive, *values: ArrayLike) -> Array:
    return primitive(*promotion.align(*_arrays(*values)))


def neg(x: ArrayLike) -> Array:
    return _apply(arithmetic.neg_p, x)


def abs(x: ArrayLike) -> Array:
    return _apply(arithmetic.abs_p, x)


def sign(x: ArrayLike) -> Array:
    return _apply(arithmetic.sign_p, x)


def floor(x: ArrayLike) -> Array:
    return _apply(arithmetic.floor_p, x)


def ceil(x: ArrayLike) -> Array:
    return _apply(arithmetic.ceil_p, x)


def bitwise_not(x: ArrayLike) -> Array:
    return _apply(arithmetic.not_p, x)


def sqrt(x: ArrayLike) -> Array:
    return _apply(transcendental.sqrt_p, x)


def exp(x: ArrayLike) -> Array:
    return _apply(transcendental.exp_p, x)


def expm1(x: ArrayLike) -> Array:
    return _apply(transcendental.expm1_p, x)


def log(x: ArrayLike) -> Array:
    return _apply(transcendental.log_p, x)


def log1p(x: ArrayLike) -> Array:
    return _apply(transcendental.log1p_p, x)


def tanh(x: ArrayLike) -> Array:
    return _apply(transcendental.tanh_p, x)


def logistic(x: ArrayLike) -> Array:
    """1 / (1 + e⁻ˣ)."""
    return _apply(transcendental.logistic_p, x)


def sin(x: ArrayLike) -> Array:
    return _apply(transcendental.sin_p, x)


def cos(x: ArrayLike) -> Array:
    return _apply(transcendental.cos_p, x)


def erf(x: ArrayLike) -> Array:
    return _apply(transcendental.erf_p, x)


def erf_inv(x: ArrayLike) -> Array:
    return _apply(transcendental.erf_inv_p, x)


def rsqrt(x: ArrayLike) -> Array:
    return 1 / sqrt(x)


def add(x: ArrayLike, y: ArrayLike) -> Array:
    return _apply(arithmetic.add_p, x, y)


def sub(x: ArrayLike, y: ArrayLike) -> Array:
    return _apply(arithmetic.sub_p, x, y)


def mul(x: ArrayLike, y: ArrayLike) -> Array:
    return _apply(arithmetic.mul_p, x, y)


def div(x: ArrayLike, y: ArrayLike) -> Array:
    """Integers round towards zero."""
    return _apply(arithmetic.div_p, x, y)


def rem(x: ArrayLike, y: ArrayLike) -> Array:
    """The remainder, with the sign of `x`."""
    return _apply(arithmetic.rem_p, x, y)


def max(x: ArrayLike, y: ArrayLike) -> Array:
    return _apply(arithmetic.max_p, x, y)


def min(x: ArrayLike, y: ArrayLike) -> Array:
    return _apply(arithmetic.min_p, x, y)


def shift_left(x: ArrayLike, y: ArrayLike) -> Array:
    return _apply(arithmetic.shift_left_p, x, y)


def bitwise_and(x: ArrayLike, y: ArrayLike) -> Array:
    return _apply(arithmetic.and_p, x, y)


def bitwise_or(x: ArrayLike, y: ArrayLike) -> Array:
    return _apply(arithmetic.or_p, x, y)


def bitwise_xor(x: ArrayLike, y: ArrayLike) -> Array:
    return _apply(arithmetic.xor_p, x, y)


def pow(x: ArrayLike, y: ArrayLike) -> Array:
    return _apply(transcendental.pow_p, x, y)


def eq(x: ArrayLike, y: ArrayLike) -> Array:
    return _apply(elementwise.eq_p, x, y)


def ne(x: ArrayLike, y: ArrayLike) -> Array:
    return _apply(elementwise.ne_p, x, y)


def lt(x: ArrayLike, y: ArrayLike) -> Array:
    return _apply(elementwise.lt_p, x, y)


def le(x: ArrayLike, y: ArrayLike) -> Array:
    return _apply(elementwise.le_p, x, y)


def gt(x: ArrayLike, y: ArrayLike) -> Array:
    return lt(y, x)


def ge(x: ArrayLike, y: ArrayLike) -> Array:
    return le(y, x)


def select(pred: ArrayLike, on_true: ArrayLike, on_false: ArrayLike) -> Array:
    return elementwise.select_p(as_array(pred), *_arrays(on_true, on_false))


def stop_gradient(x: Any) -> Any:
    """The same pytree, which differentiation takes for a constant."""
    return tree_map(lambda leaf: elementwise.stop_gradient_p(leaf) if isinstance(leaf, Array) else leaf, x)


def convert_element_type(operand: ArrayLike, new_dtype: DTypeLike) -> Array:
    """A float becomes an integer by rounding towards zero and saturating. NaN becomes 0."""
    return promotion.cast(operand, dtypes.canonical(new_dtype))


def bitcast_convert_type(operand: ArrayLike, new_dtype: DTypeLike) -> Array:
    """The same bits, read as another dtype of the same width."""
    return elementwise.bitcast_p(as_array(operand), dtype=dtypes.canonical(new_dtype))


def iota(dtype: DTypeLike, size: int) -> Array:
    return broadcasted_iota(dtype, (size,), 0)


def broadcasted_iota(dtype: DTypeLike, shape: Sequence[int], dimension: int) -> Array:
    """An array in which each element is its own index along `dimension`."""
    return views.iota(dtypes.canonical(dtype), as_shape(shape), as_axis(dimension, len(shape)))


def broadcast_in_dim(operand: ArrayLike, shape: Sequence[int], broadcast_dimensions: Sequence[int]) -> Array:
    """Repeat `operand` to fill `shape`, in which its own axes stand at `broadcast_dimensions`."""
    return promotion.stretch(as_array(operand), as_shape(shape), as_ints(broadcast_dimensions))


def reshape(operand: ArrayLike, new_sizes: Sequence[int], dimensions: Sequence[int] | None = None) -> Array:
    return views.reshape(
        as_array(operand) if dimensions is None else transpose(operand, dimensions), as_ints(new_sizes)
    )


def transpose(operand: ArrayLike, permutation: Sequence[int]) -> Array:
    return views.transpose(as_array(operand), as_ints(permutation))


def rev(operand: ArrayLike, dimensions: Sequence[int]) -> Array:
    return views.reverse_p(as_array(operand), axes=as_ints(dimensions))


def slice(
    operand: ArrayLike,
    start_indices: Sequence[int],
    limit_indices: Sequence[int],
    strides: Sequence[int] | None = None,
) -> Array:
    step = (1,) * len(start_indices) if strides is None else as_ints(strides)
    return views.slice_p(as_array(operand), start=as_ints(start_indices), stop=as_ints(limit_indices), step=step)


def concatenate(operands: Sequence[ArrayLike], dimension: int) -> Array:
    return assembly.concatenate_p(*map(as_array, operands), axis=operator.index(dimension))


def pad(operand: ArrayLike, padding_value: ArrayLike, padding_config: Sequence[tuple[int, int, int]]) -> Array:
    """Pad each axis by (before, after, between elements). A negative amount before or after cuts."""
    low, high, interior = (as_ints([amounts[n] for amounts in padding_config]) for n in range(3))

    def with_zeros(x: Array) -> Array:
        before, after = (tuple(builtins.max(amount, 0) for amount in side) for side in (low, high))
        x = assembly.pad_p(x, low=before, high=after, interior=interior)
        for axis, size in enumerate(x.shape):
            x = views.slice_along(x, axis, before[axis] - low[axis], size + high[axis] - after[axis])
        return x

    x, value = _arrays(operand, padding_value)
    if type(padding_value) is int and padding_value == 0:
        return with_zeros(x)
    return select(with_zeros(views.full(x.type._replace(dtype=dtypes.BOOL), True)), with_zeros(x), value)


def _reduce(primitive: Primitive, operand: ArrayLike, axes: Sequence[int]) -> Array:
    return primitive(as_array(operand), axes=tuple(sorted(as_ints(axes)))) if len(axes) else as_array(operand)


def reduce_sum(operand: ArrayLike, axes: Sequence[int]) -> Array:
    return _reduce(reductions.sum_p, operand, axes)


def reduce_prod(operand: ArrayLike, axes: Sequence[int]) -> Array:
    return _reduce(reductions.prod_p, operand, axes)


def reduce_max(operand: ArrayLike, axes: Sequence[int]) -> Array:
    return _reduce(reductions.max_p, operand, axes)


def reduce_min(operand: ArrayLike, axes: Sequence[int]) -> Array:
    return _reduce(reductions.min_p, operand, axes)


def argmax(operand: ArrayLike, axis: int, index_dtype: DTypeLike) -> Array:
    return reductions.argmax_p(as_array(operand), axis=operator.index(axis), dtype=dtypes.canonical(index_dtype))


def argmin(operand: ArrayLike, axis: int, index_dtype: DTypeLike) -> Array:
    return reductions.argmin_p(as_array(operand), axis=operator.index(axis), dtype=dtypes.canonical(index_dtype))


def dot_general(lhs: ArrayLike, rhs: ArrayLike, dimension_numbers: Sequence[Sequence[Sequence[int]]]) -> Array:
    """A product over ((lhs contracting, rhs contracting), (lhs batch, rhs batch)) axes.

    The result has the batch axes, then the other axes of `lhs`, then those of `rhs`.
    """
    contract, batch = ([as_ints(axes) for axes in pair] for pair in dimension_numbers)
    left, right = _arrays(lhs, rhs)
    return dot.dot(left, right, contract, batch)
