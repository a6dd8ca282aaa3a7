"""Rules for element-wise equations. They keep NaN, infinities, the sign of zero, and every bit of + − × ÷."""

import math
from collections.abc import Callable

from keel._compiler.rewriter import Rewriter, literal
from keel._core import dtypes
from keel._core.dtypes import FLOAT32, FLOAT64
from keel._core.primitive import EAGER, Primitive
from keel._core.program import Atom, Equation, Literal
from keel._primitives import views
from keel._primitives.arithmetic import add_p, div_p, mul_p, neg_p, not_p, sub_p
from keel._primitives.elementwise import convert_p, eq_p, select_p, stop_gradient_p
from keel._primitives.exponential import pow_p, sqrt_p

_LARGEST_EXPONENT = 16


def simplify_elementwise(r: Rewriter, equation: Equation) -> Atom | None:
    primitive, operands, params, (result,) = equation
    constants = list(map(r.constant, operands))
    if all(constants):
        folded = Literal(EAGER.run(primitive.bind, *(c.value for c in constants if c), **params))
        return r.broadcast(folded, result.type.shape)
    if (smaller := _before_broadcast(r, equation)) is not None:
        return smaller
    if primitive in _RULES and (found := _RULES[primitive](r, *operands, **params)) is not None:
        return r.broadcast(found, result.type.shape)
    return None


def _before_broadcast(r: Rewriter, equation: Equation) -> Atom | None:
    """Work along an axis on which every operand is repeated is done once, and its result is repeated."""
    primitive, operands, params, (result,) = equation
    shape = result.type.shape
    sources: list[tuple[Atom, tuple[int, ...]]] = []
    for operand in operands:
        if spread := r.made_by(operand, views.broadcast_p):
            sources.append((spread.operands[0], spread.params["axes"]))
        elif operand.type.shape:
            return None
        else:
            sources.append((operand, ()))
    axes = sorted({axis for _, own in sources for axis in own})
    small = tuple(shape[axis] for axis in axes)
    if math.prod(small) >= result.type.size:
        return None
    given = [r.broadcast(x, small, map(axes.index, own)) if own else x for x, own in sources]
    return r.broadcast(r.emit(primitive, *given, **params), shape, axes)


def _number(r: Rewriter, x: Atom) -> float | None:
    """The value of a real constant. No rule takes complex ones: (∞ + 0i) × (1 + 0i) has a NaN in it."""
    constant = r.constant(x)
    return None if constant is None or x.type.kind == "c" else float(constant.value.data)


def _is_zero(r: Rewriter, x: Atom, sign: int) -> bool:
    value = _number(r, x)
    return value == 0 and (x.type.kind != "f" or math.copysign(1, value) == sign)


def _add(r: Rewriter, x: Atom, y: Atom) -> Atom | None:
    # Adding +0.0 would turn −0.0 into +0.0.
    return x if _is_zero(r, y, -1) else y if _is_zero(r, x, -1) else None


def _sub(r: Rewriter, x: Atom, y: Atom) -> Atom | None:
    return x if _is_zero(r, y, 1) else None


def _mul(r: Rewriter, x: Atom, y: Atom) -> Atom | None:
    for factor, other in [(x, y), (y, x)]:
        value = _number(r, factor)
        if value == 1:
            return other
        if value == 0 and factor.type.kind != "f":
            return factor
    return None


def _div(r: Rewriter, x: Atom, y: Atom) -> Atom | None:
    divisor = _number(r, y)
    if divisor == 1:
        return x
    if divisor is None or y.type.kind != "f" or abs(math.frexp(divisor)[0]) != 0.5:
        return None
    limits = dtypes.finfo(y.type.dtype)
    exact = float(limits.tiny) <= abs(1 / divisor) <= float(limits.max)
    return r.emit(mul_p, x, literal(1 / divisor, y)) if exact else None


def _pow(r: Rewriter, x: Atom, y: Atom) -> Atom | None:
    """Powers that can be had with one rounding to the result's dtype, as libm has them."""
    exponent = _number(r, y)
    if exponent is None:
        return None
    if exponent == 0.5:
        # At −∞ and −0 the power is positive, and the root is not.
        root = r.emit(add_p, r.emit(sqrt_p, x), literal(0, x))
        return r.emit(select_p, r.emit(eq_p, x, literal(-math.inf, x)), literal(math.inf, x), root)
    if exponent in (-1, 0, 1, 2):
        return _by_squaring(r, x, int(exponent))
    if x.type.dtype == FLOAT32 and exponent.is_integer() and abs(exponent) <= _LARGEST_EXPONENT:
        return r.emit(convert_p, _by_squaring(r, r.emit(convert_p, x, dtype=FLOAT64), int(exponent)), dtype=FLOAT32)
    return None


def _by_squaring(r: Rewriter, x: Atom, exponent: int) -> Atom:
    if exponent < 0:
        return r.emit(div_p, literal(1, x), _by_squaring(r, x, -exponent))
    if exponent < 2:
        return x if exponent else literal(1, x)
    even = _by_squaring(r, r.emit(mul_p, x, x), exponent // 2)
    return r.emit(mul_p, even, x) if exponent % 2 else even


def _select(r: Rewriter, predicate: Atom, on_true: Atom, on_false: Atom) -> Atom | None:
    if (known := _number(r, predicate)) is not None:
        return on_true if known else on_false
    if negation := r.made_by(predicate, not_p):
        return r.emit(select_p, negation.operands[0], on_false, on_true)
    return on_true if on_true is on_false else None


def _undoes_itself(primitive: Primitive) -> Callable[[Rewriter, Atom], Atom | None]:
    return lambda r, x: inner.operands[0] if (inner := r.made_by(x, primitive)) else None


_RULES: dict[Primitive, Callable[..., Atom | None]] = {
    add_p: _add,
    sub_p: _sub,
    mul_p: _mul,
    div_p: _div,
    pow_p: _pow,
    select_p: _select,
    neg_p: _undoes_itself(neg_p),
    not_p: _undoes_itself(not_p),
    convert_p: lambda r, x, dtype, weak=False: x if x.type.dtype == dtype else None,
    stop_gradient_p: lambda r, x: x,
}
