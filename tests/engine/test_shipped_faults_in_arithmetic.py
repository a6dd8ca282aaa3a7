"""Faults that other engines have shipped. The expected values are worked out on paper, since JAX has some of them."""

import numpy as np
import pytest

import keel
from keel import lax, nn
from keel import numpy as knp
from keel.scipy import special
from tests.engine.checks import assert_same

INF = np.inf
FLOATS = ["float16", "bfloat16", "float32"]
HALVES_ARE_SLOW = [*(pytest.param(dtype, marks=pytest.mark.slow) for dtype in FLOATS[:2]), "float32"]


@pytest.fixture(params=["eager", "compiled"])
def run(request):
    def call(function, *args):
        return (keel.jit(function) if request.param == "compiled" else function)(*map(knp.asarray, args))

    return call


def f32(*values):
    return [np.asarray(value, "float32") for value in values]


def forward(function):
    return lambda x, *rest: keel.jvp(lambda x: function(x, *rest), (x,), (knp.ones_like(x),))[1]


def hessian(function):
    def rows(x):
        return keel.vmap(lambda v: keel.grad(lambda x: (keel.grad(function)(x) * v).sum())(x))(knp.eye(len(x)))

    return rows


@pytest.mark.parametrize("derive", [keel.grad, forward], ids=["reverse", "forward"])
@pytest.mark.parametrize("dtype", ["int32", "float32"])
@pytest.mark.parametrize("power", [knp.power, knp.float_power, lax.pow], ids=["power", "float_power", "lax"])
def test_a_polynomial_has_every_derivative_at_zero(run, power, dtype, derive):
    def derivatives(x, traced):
        found = []
        for function in lambda x: power(x, knp.arange(4, dtype=dtype)).sum(), lambda x: power(x, traced).sum():
            for _ in range(4):
                function = derive(function)
                found.append(function(x))
        return found

    assert_same(run(derivatives, 0.0, np.arange(4, dtype=dtype)), f32(1, 2, 6, 0) * 2)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("exponents", [(0, 1, 2), (0.0, 1.0, 2.0)], ids=["integers", "floats"])
def test_python_exponents_have_derivatives_at_and_next_to_zero(run, exponents, dtype):
    first = keel.grad(lambda x: sum(x**n for n in exponents))
    zero, least = np.array([0, knp.finfo(dtype).smallest_subnormal], dtype)
    found = run(lambda x, y: (first(x), keel.grad(first)(x), first(y)), zero, least)
    assert_same(found, list(np.array([1, 2, 1], dtype)))


def test_a_power_of_zero_is_constant_in_its_exponent(run):
    by_exponent = keel.grad(lambda y, x: (x**y).sum())
    mixed = keel.grad(lambda x, y: by_exponent(y, x).sum())
    found = run(lambda x, y: (by_exponent(y, x), mixed(x, y)), *f32([0, 0, 0, 2], [0, 2, 3, 0]))
    assert_same(found, f32([0, 0, 0, np.log(2)], [0, 0, 0, 0.5]))


SOFT_MAXIMA = {
    "logsumexp": special.logsumexp,
    "weighted": lambda x: special.logsumexp(x, b=knp.array([3.0, 2.0])),
    "signed": lambda x: special.logsumexp(x, b=-1.0, return_sign=True)[0],
    "logaddexp": lambda x: knp.logaddexp(x[0], x[1]),
    "swapped": lambda x: knp.logaddexp(x[1], x[0]),
    "logaddexp2": lambda x: knp.logaddexp2(x[0], x[1]),
    "nested": lambda x: knp.logaddexp(knp.logaddexp(x[0], x[0]), x[1]),
    "nested logsumexp": lambda x: special.logsumexp(knp.stack([special.logsumexp(x[:1]), x[1]])),
    "reduce": knp.logaddexp.reduce,
    "softmax": lambda x: x[1] * nn.softmax(x)[1],
    "log_softmax": lambda x: x[1] - nn.log_softmax(x)[1],
}


@pytest.mark.parametrize("name", SOFT_MAXIMA)
def test_minus_infinity_gets_no_gradient_from_a_soft_maximum(run, name):
    function = SOFT_MAXIMA[name]
    found = run(lambda x: (keel.grad(function)(x), forward(function)(x), hessian(function)(x)), *f32([-INF, 1]))
    assert_same(found, f32([0, 1], 1, np.zeros((2, 2))))


@pytest.mark.parametrize("ignored", [-INF, 0, 1000, INF, np.nan])
def test_a_weight_of_zero_or_a_mask_removes_a_term_of_logsumexp(run, ignored):
    def found(x):
        functions = [
            lambda x: special.logsumexp(x, b=knp.array([0.0, 1.0])),
            lambda x: nn.logsumexp(x, where=knp.array([False, True])),
        ]
        return [(*keel.value_and_grad(function)(x), hessian(function)(x)) for function in functions]

    assert_same(run(found, *f32([ignored, 1])), f32(1, [0, 1], np.zeros((2, 2))) * 2)


def test_a_weight_of_zero_has_a_gradient_of_its_own(run):
    found = run(keel.grad(lambda b: special.logsumexp(knp.array([2.0, 1.0]), b=b)), *f32([0, 1]))
    assert_same(found, f32([np.e, 1]))


def test_logaddexp_is_curved_at_a_tie(run):
    assert_same(run(hessian(lambda x: knp.logaddexp(x[0], x[1])), *f32([3, 3])), f32([[0.25, -0.25], [-0.25, 0.25]]))


def test_ties_share_the_gradient_equally(run):
    def gradients(x):
        functions = [
            knp.max,
            lambda x: -knp.min(-x),
            lambda x: knp.nanmax(knp.where(x == 1, knp.nan, x)),
            lambda x: -knp.nanmin(-x),
            lambda x: x.reshape(2, 2).max((0, 1)),
            lambda x: x.max(where=x > 1, initial=0),
        ]
        return [keel.grad(function)(x) for function in functions]

    assert_same(run(gradients, *f32([2, 1, 2, 2])), f32([1 / 3, 0, 1 / 3, 1 / 3]) * 6)


def test_a_tie_of_two_operands_gives_each_a_half(run):
    def gradients(x, y):
        functions = [knp.maximum, knp.minimum, knp.fmax, knp.fmin, knp.clip, lambda x, y: lax.clamp(0.0, x, y)]
        return [keel.grad(function, (0, 1))(x, y) for function in functions]

    assert_same(run(gradients, 2.0, 2.0), f32(0.5) * 12)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_70_000_ties_share_the_gradient_in_16_bits(run, dtype):
    def derivatives(x):
        return [(keel.grad(f)(x), forward(f)(x)) for f in (knp.max, knp.min, knp.nanmax, knp.mean)]

    for gradient, slope in run(derivatives, np.ones(70_000, dtype)):
        assert_same((gradient, slope), (np.full(70_000, 1 / 70_000, dtype), np.ones((), dtype)), 0)


def _mixture(x):
    functions = [
        *(knp.sin, knp.arctan, knp.log2, knp.cbrt, knp.sinc, knp.i0, knp.abs, knp.deg2rad, knp.prod, knp.max, knp.std),
        *(special.erfinv, special.gammaln, special.log_ndtr, special.logit, special.logsumexp, nn.gelu, nn.softmax),
        lambda x: x ** knp.arange(3) + 2.0**x + x**1.5 + x**-2,
        lambda x: knp.logaddexp(x, 1) + knp.hypot(x, 2) + knp.clip(x, 0, 0.5) + knp.ldexp(x, 2) + x % 0.3,
    ]
    return sum(function(x).sum() for function in functions)


@pytest.mark.parametrize("dtype", HALVES_ARE_SLOW)
@pytest.mark.parametrize("wide", [False, True], ids=["x32", "x64"])
def test_a_gradient_has_the_dtype_of_its_input(run, request, wide, dtype):
    if wide:
        request.getfixturevalue("x64")
    x = np.array([0.25, 0.625, 0.75], dtype)
    value, gradient = run(keel.value_and_grad(_mixture), x)
    assert (value.dtype, gradient.dtype) == (x.dtype, x.dtype)
    assert_same(gradient, keel.grad(_mixture)(x.astype("float32")).astype(dtype), 0.1 if dtype != "float32" else 1e-5)


def test_a_gradient_stays_float32_through_float64(run, x64):
    assert_same(run(keel.grad(lambda x: (x * np.array([1.0, 2.0])).sum()), *f32(1)), f32(3))


@pytest.mark.parametrize("dtype", HALVES_ARE_SLOW)
@pytest.mark.parametrize(("shape", "axis"), [((0,), None), ((0, 3), 0), ((0, 3), 1), ((2, 0, 3), (0, 1))])
def test_empty_arrays_pass_through_reductions_and_their_gradients(run, shape, axis, dtype):
    answers = {knp.sum: 0, knp.prod: 1, knp.mean: np.nan, knp.var: np.nan, knp.nansum: 0, special.logsumexp: -INF}

    def both(x):
        return [(f(x, axis), keel.grad(lambda x, f=f: f(x, axis).sum())(x)) for f in answers]

    x = np.zeros(shape, dtype)
    assert_same(run(both, x), [(np.full(x.sum(axis).shape, answer, dtype), x) for answer in answers.values()])


@pytest.mark.parametrize("name", ["max", "min", "nanmax", "nanmin", "ptp", "argmax", "nanargmin"])
def test_the_extreme_of_nothing_raises(run, name):
    with pytest.raises(ValueError, match="empty axis"):
        run(getattr(knp, name), np.zeros((0, 3)))
    assert run(lambda x: getattr(knp, name)(x, 1), np.zeros((0, 3))).shape == (0,)
