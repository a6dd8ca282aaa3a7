"""Element-wise primitives as functions."""

from typing import Any

from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array
from keel._core.dtypes import DTypeLike
from keel._core.pytree import tree_map
from keel._primitives import arithmetic, elementwise, promotion, transcendental
from keel.lax._operands import apply, arrays

__all__ = [
    "abs", "add", "bitcast_convert_type", "bitwise_and", "bitwise_not", "bitwise_or", "bitwise_xor", "ceil",
    "convert_element_type", "cos", "div", "eq", "erf", "erf_inv", "exp", "expm1", "floor", "ge", "gt", "le", "log",
    "log1p", "logistic", "lt", "max", "min", "mul", "ne", "neg", "pow", "rem", "rsqrt", "select", "shift_left", "sign",
    "sin", "sqrt", "stop_gradient", "sub", "tanh",
]  # fmt: skip


def neg(x: ArrayLike) -> Array:
    return apply(arithmetic.neg_p, x)


def abs(x: ArrayLike) -> Array:
    return apply(arithmetic.abs_p, x)


def sign(x: ArrayLike) -> Array:
    return apply(arithmetic.sign_p, x)


def floor(x: ArrayLike) -> Array:
    return apply(arithmetic.floor_p, x)


def ceil(x: ArrayLike) -> Array:
    return apply(arithmetic.ceil_p, x)


def bitwise_not(x: ArrayLike) -> Array:
    return apply(arithmetic.not_p, x)


def sqrt(x: ArrayLike) -> Array:
    return apply(transcendental.sqrt_p, x)


def exp(x: ArrayLike) -> Array:
    return apply(transcendental.exp_p, x)


def expm1(x: ArrayLike) -> Array:
    return apply(transcendental.expm1_p, x)


def log(x: ArrayLike) -> Array:
    return apply(transcendental.log_p, x)


def log1p(x: ArrayLike) -> Array:
    return apply(transcendental.log1p_p, x)


def tanh(x: ArrayLike) -> Array:
    return apply(transcendental.tanh_p, x)


def logistic(x: ArrayLike) -> Array:
    """1 / (1 + e⁻ˣ)."""
    return apply(transcendental.logistic_p, x)


def sin(x: ArrayLike) -> Array:
    return apply(transcendental.sin_p, x)


def cos(x: ArrayLike) -> Array:
    return apply(transcendental.cos_p, x)


def erf(x: ArrayLike) -> Array:
    return apply(transcendental.erf_p, x)


def erf_inv(x: ArrayLike) -> Array:
    return apply(transcendental.erf_inv_p, x)


def rsqrt(x: ArrayLike) -> Array:
    return 1 / sqrt(x)


def add(x: ArrayLike, y: ArrayLike) -> Array:
    return apply(arithmetic.add_p, x, y)


def sub(x: ArrayLike, y: ArrayLike) -> Array:
    return apply(arithmetic.sub_p, x, y)


def mul(x: ArrayLike, y: ArrayLike) -> Array:
    return apply(arithmetic.mul_p, x, y)


def div(x: ArrayLike, y: ArrayLike) -> Array:
    """Integers round towards zero."""
    return apply(arithmetic.div_p, x, y)


def rem(x: ArrayLike, y: ArrayLike) -> Array:
    """The remainder, with the sign of `x`."""
    return apply(arithmetic.rem_p, x, y)


def max(x: ArrayLike, y: ArrayLike) -> Array:
    return apply(arithmetic.max_p, x, y)


def min(x: ArrayLike, y: ArrayLike) -> Array:
    return apply(arithmetic.min_p, x, y)


def shift_left(x: ArrayLike, y: ArrayLike) -> Array:
    return apply(arithmetic.shift_left_p, x, y)


def bitwise_and(x: ArrayLike, y: ArrayLike) -> Array:
    return apply(arithmetic.and_p, x, y)


def bitwise_or(x: ArrayLike, y: ArrayLike) -> Array:
    return apply(arithmetic.or_p, x, y)


def bitwise_xor(x: ArrayLike, y: ArrayLike) -> Array:
    return apply(arithmetic.xor_p, x, y)


def pow(x: ArrayLike, y: ArrayLike) -> Array:
    return apply(transcendental.pow_p, x, y)


def eq(x: ArrayLike, y: ArrayLike) -> Array:
    return apply(elementwise.eq_p, x, y)


def ne(x: ArrayLike, y: ArrayLike) -> Array:
    return apply(elementwise.ne_p, x, y)


def lt(x: ArrayLike, y: ArrayLike) -> Array:
    return apply(elementwise.lt_p, x, y)


def le(x: ArrayLike, y: ArrayLike) -> Array:
    return apply(elementwise.le_p, x, y)


def gt(x: ArrayLike, y: ArrayLike) -> Array:
    return lt(y, x)


def ge(x: ArrayLike, y: ArrayLike) -> Array:
    return le(y, x)


def select(pred: ArrayLike, on_true: ArrayLike, on_false: ArrayLike) -> Array:
    return elementwise.select_p(as_array(pred), *arrays(on_true, on_false))


def stop_gradient(x: Any) -> Any:
    """The same pytree, which differentiation takes for a constant."""
    return tree_map(lambda leaf: elementwise.stop_gradient_p(leaf) if isinstance(leaf, Array) else leaf, x)


def convert_element_type(operand: ArrayLike, new_dtype: DTypeLike) -> Array:
    """A float becomes an integer by rounding towards zero and saturating. NaN becomes 0."""
    return promotion.cast(operand, dtypes.canonical(new_dtype))


def bitcast_convert_type(operand: ArrayLike, new_dtype: DTypeLike) -> Array:
    """The same bits, read as another dtype of the same width."""
    return elementwise.bitcast_p(as_array(operand), dtype=dtypes.canonical(new_dtype))
