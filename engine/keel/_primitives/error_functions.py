"""The error function, its complements and their inverses."""

import math
from collections.abc import Callable
from typing import Any

from keel._core.array import Array, scalar
from keel._core.dtypes import FLOAT32, FLOAT64
from keel._core.loops import Const, Expr
from keel._core.primitive import Primitive, Rule
from keel._primitives.arithmetic import sign_p
from keel._primitives.elementwise import elementwise, select_p
from keel._primitives.exponential import exp_p, log_p, sqrt_p
from keel._primitives.special import from_scipy, in_float64, polynomial
from keel._primitives.widening import narrow, widen

_HALF_ROOT_PI = math.sqrt(math.pi) / 2

erf_p = elementwise("erf", "f", 1, from_scipy("erf"), lambda t, y, x: t * (exp_p(-x * x) / _HALF_ROOT_PI))
erfc_p = elementwise("erfc", "f", 1, from_scipy("erfc"), lambda t, y, x: t * (exp_p(-x * x) / -_HALF_ROOT_PI))

# For large x, √π x erfcx(x) = 1 + Σ (−1)ᵏ (2k − 1)!! uᵏ with u = 1 / 2x². Twelve terms are exact from these x on.
_SERIES = (*(float((-1) ** k * math.prod(range(1, 2 * k, 2))) for k in range(12, 0, -1)), 0.0)
_LARGE = {FLOAT32: 5.0, FLOAT64: 12.0}


def _erfcx_lower(x: Expr) -> Expr:
    series = (polynomial(Const(0.5, x.dtype) / (x * x), _SERIES) + 1) / math.sqrt(math.pi) / x
    return x.op("lt", _LARGE[FLOAT64]).select((x * x).op("exp") * x.op("erfc"), series)


def _erfcx_tangent(t: Array, y: Array, x: Array) -> Array:
    # The two terms of 2x·y − 2/√π cancel for large x, and what they leave is the series.
    wide = widen(x)
    large = wide > _LARGE[wide.dtype]
    # Each form gets only operands on which it is finite, or the other's derivative would be NaN.
    one = scalar(1, wide.dtype, weak=wide.weak_type)
    near, far = select_p(large, one, wide), select_p(large, wide, one)
    slope = select_p(large, polynomial(0.5 / far / far, _SERIES), near * widen(y) * (2 * _HALF_ROOT_PI) - 1)
    return t * narrow(slope / _HALF_ROOT_PI, x)


erfcx_p = elementwise("erfcx", "f", 1, from_scipy("erfcx"), _erfcx_tangent, emit=in_float64(_erfcx_lower))
"""exp(x²) · erfc(x), which does not underflow."""


def _expanded(name: str, evaluate: Rule, derivative: Rule, formula: Callable[[Array], Array]) -> Primitive:
    def expand(x: Array) -> Any:
        return narrow(formula(widen(x)), x)

    primitive = elementwise(name, "f", 1, evaluate, derivative)
    primitive.lower, primitive.expand = None, expand
    return primitive


# With w = −log(1 − x²), erf⁻¹(x) / x is smooth in w near the middle and in √w in the tails. These interpolate it at
# Chebyshev points, highest power first, in w − 2.5 on [0, 5] and in √w − 3.5 on [√5, 6.1], to within 2.5e-8.
_MIDDLE = (
    -8.931925923e-09, 2.333596730e-08, 4.681313474e-07, -3.463985269e-06, -4.972419687e-06,
    2.183493862e-04, -1.252726392e-03, -4.177392875e-03, 2.466402791e-01, 1.501409360e00,
)  # fmt: skip
_TAIL = (
    9.759081282e-08, -1.214053735e-06, 5.964981134e-06, -1.299435676e-05, 5.094775984e-07,
    7.356017410e-05, -2.287216651e-04, 4.358241858e-04, -6.793640426e-04, 1.091653804e-03,
    -2.063048811e-03, 3.277037452e-03, 1.007368800e00, 3.335485717e00,
)  # fmt: skip


def _erf_inv(x: Array) -> Array:
    w = -log_p((1 - x) * (1 + x))
    factor = select_p(w < 5, polynomial(w - 2.5, _MIDDLE), polynomial(sqrt_p(w) - 3.5, _TAIL))
    if x.dtype == FLOAT32:
        return select_p(w == math.inf, x * math.inf, x * factor)
    # A step of Halley's method triples the digits. Near 1, only erfc can tell how far off the estimate is.
    size = abs(x)
    y = size * factor
    step = select_p(size < 0.5, erf_p(y) - size, (1 - size) - erfc_p(y)) * exp_p(y * y) * _HALF_ROOT_PI
    y = y - step / (1 + y * step)
    return select_p(w == math.inf, x * math.inf, y * sign_p(x))


erf_inv_p = _expanded("erf_inv", from_scipy("erfinv"), lambda t, y, x: t * (exp_p(y * y) * _HALF_ROOT_PI), _erf_inv)


def _ndtri(p: Array) -> Array:
    # In the tails 2p − 1 loses the digits of p. There Newton's method solves erfc(z) = 2p, in logarithms.
    tail = select_p(p < 0.5, p, 1 - p)
    depth = -log_p(2 * tail)
    z = sqrt_p(depth - log_p(math.pi * depth) / 2)
    for _ in range(2 if p.dtype == FLOAT32 else 3):
        scaled = erfcx_p(z)
        z = z + (log_p(scaled) - z * z + depth) * scaled * _HALF_ROOT_PI
    z = select_p(tail == 0, depth, z)
    return math.sqrt(2) * select_p(tail > 0.02, _erf_inv(2 * p - 1), select_p(p < 0.5, -z, z))


ndtri_p = _expanded(
    "ndtri", from_scipy("ndtri"), lambda t, y, x: t * (exp_p(y * y / 2) * math.sqrt(2 * math.pi)), _ndtri
)
"""The inverse of the standard normal distribution function."""
