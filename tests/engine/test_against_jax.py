"""Random programs under random stacks of transformations must give what JAX gives."""

from types import SimpleNamespace

import jax
import numpy as np
import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

import keel
from tests.engine.cases.table import KEEL, jax_library
from tests.engine.checks import assert_same

JAX = jax_library()

# No value lands on this by accident of structure, as one may on 0, so rounding cannot choose a different branch.
EDGE = 0.1234567


def loop(m, x, y, axis):
    return (
        m.lax.while_loop(lambda c: c[1] < 2, lambda c: (m.np.cos(c[0]), c[1] + 1), (m.lax.stop_gradient(x), 0))[0] * y
    )


def custom(m, x, y, axis):
    function = m.custom_jvp(m.np.sin)
    function.defjvps(lambda t, _, v: t * 0.5 * m.np.cos(v))
    return function(x) * y


def window(m, x, y, axis):
    start = m.np.argmax(y.sum(1) + m.np.arange(len(y)) * EDGE)
    return m.lax.dynamic_update_slice(x, m.lax.dynamic_slice(y, (start, 0), (1, y.shape[1])), (start + axis, 0))


def convolution(m, x, y, axis):
    return (
        m.lax.conv_general_dilated(x[None, None], y[None, None, :2, :2], (1, 1), "SAME", rhs_dilation=(1, 1 + axis))[
            0, 0
        ]
        / 4
    )


# Each takes two matrices of one shape to a third, and keeps values near 1. JAX flushes subnormals, so none may arise.
OPERATIONS = {
    "add": lambda m, x, y, axis: (x + y) / 2,
    "multiply": lambda m, x, y, axis: x * y + 0.25,
    "divide": lambda m, x, y, axis: x / (1 + y * y),
    "tanh": lambda m, x, y, axis: m.np.tanh(x - y / 3),
    "power": lambda m, x, y, axis: (1 + x * x) ** m.np.sin(y),
    "logaddexp": lambda m, x, y, axis: m.np.logaddexp(x, y) - 0.5,
    "erf": lambda m, x, y, axis: m.special.erf(x) * m.special.expit(y),
    "where": lambda m, x, y, axis: m.np.where(x > EDGE, y, -x),
    "maximum": lambda m, x, y, axis: m.np.maximum(x, EDGE) * y,
    "centre": lambda m, x, y, axis: x - y.mean(axis, keepdims=True),
    "normalise": lambda m, x, y, axis: x / m.np.sqrt(y.var(axis, keepdims=True) + 1),
    "softmax": lambda m, x, y, axis: m.nn.softmax(x, axis) * y,
    "logsumexp": lambda m, x, y, axis: m.special.logsumexp(x, axis, keepdims=True) * y / 3,
    "prod": lambda m, x, y, axis: m.np.prod(1 + m.np.sin(x) / 4, axis, keepdims=True) * y,
    "cumsum": lambda m, x, y, axis: m.np.cumsum(x, axis) / 4,
    "sort": lambda m, x, y, axis: m.np.sort(x + m.np.linspace(0, EDGE, x.size).reshape(x.shape), axis),
    "products": lambda m, x, y, axis: m.np.einsum("ij,kj,kl->il", x, y, x) / x.size,
    "solve": lambda m, x, y, axis: m.np.linalg.solve(x @ x.T + m.np.eye(len(x)), y),
    "fft": lambda m, x, y, axis: (m.np.fft.fft(x, axis=axis) * m.np.exp(1j * y)).imag / 4,
    "reshape": lambda m, x, y, axis: x.T.reshape(x.shape)[::-1] - y / 2,
    "roll": lambda m, x, y, axis: m.np.roll(x, 1, axis) * y,
    "pad": lambda m, x, y, axis: m.np.pad(x, ((1, 0), (0, 1)), "edge" if axis else "constant")[:-1, 1:],
    "gather": lambda m, x, y, axis: m.np.take_along_axis(x, (y > EDGE) - 1 + 0, axis),
    "scatter": lambda m, x, y, axis: x.at[(y[:, 0] > EDGE) * 9 * axis].add(y / 4).at[:, ::2].set(y[:, ::2]),
    "window": window,
    "convolution": convolution,
    "cond": lambda m, x, y, axis: m.lax.cond(x[0, 0] > EDGE, lambda v: m.np.sin(v * y), lambda v: y - v / 2, x),
    "while": loop,
    "custom": custom,
}


def grad(m, f, axis):
    return lambda x, y: sum(m.grad(lambda *xs: m.np.sin(f(*xs)).sum(), (0, 1))(x, y)) / 2


def vmap(m, f, axis):
    def mapped(x, y):
        batch = m.np.stack([x, y, x * y], axis)
        results = m.vmap(f, (axis, None), 2)(batch, y) if axis else m.vmap(f)(batch, batch[::-1])
        return results.mean(2 * axis)

    return mapped


def scan(m, f, axis):
    def scanned(x, y):
        last, seen = m.lax.scan(lambda c, row: (m.np.tanh(f(c, row)), c * y), x, m.np.stack([y, x]), reverse=bool(axis))
        return last + seen.mean(0)

    return scanned


def unrolled_scan(f, carry, xs, reverse):
    ys = [None] * len(xs)
    for n in range(len(xs))[:: -1 if reverse else 1]:
        carry, ys[n] = f(carry, xs[n])
    return carry, jax.numpy.stack(ys)


# JAX's scan loses a custom rule at the second derivative, and so disagrees with JAX's own result for the plain loop.
JAX_UNROLLED = SimpleNamespace(**vars(JAX) | {"lax": SimpleNamespace(**vars(jax.lax) | {"scan": unrolled_scan})})

TRANSFORMS = {
    "jit": lambda m, f, axis: m.jit(f),
    "grad": grad,
    "vmap": vmap,
    "scan": scan,
    "jvp": lambda m, f, axis: lambda x, y: m.jvp(f, (x, y), (y, x))[1],
    "checkpoint": lambda m, f, axis: m.checkpoint(f),
}

axes, earlier = st.integers(0, 1), st.integers(1, 4)
programs = st.lists(st.tuples(st.sampled_from(list(OPERATIONS)), earlier, earlier, axes), min_size=2, max_size=6)
stacks = st.lists(st.tuples(st.sampled_from([*TRANSFORMS, "grad", "vmap", "scan"]), axes), min_size=2, max_size=4)
shapes = st.tuples(st.sampled_from([2, 1, 3, 9]), st.sampled_from([3, 1, 17]))


def build(m, program, stack):
    def function(x, y):
        values = [x, y]
        for name, first, second, axis in program:
            values.append(OPERATIONS[name](m, values[-first % len(values)], values[-second % len(values)], axis))
        return sum(values[2:]) / len(program)

    for name, axis in stack:
        function = TRANSFORMS[name](m, function, axis)
    return function


@pytest.mark.parametrize(
    ("number", "examples"), [(0, 20), *(pytest.param(n, 50, marks=pytest.mark.slow) for n in range(1, 5))]
)
def test_a_random_program_under_random_transformations_agrees_with_jax(number, examples, x64):
    @seed(number)
    @settings(max_examples=examples, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    @given(programs, stacks, shapes)
    def check(program, stack, shape):
        x, y = np.random.default_rng(len(program)).uniform(-1, 1, (2, *shape))
        oracle = JAX_UNROLLED if any(name == "custom" for name, *_ in program) else JAX
        expected = jax.jit(build(oracle, program, stack))(x, y)
        ours = build(KEEL, program, stack)
        assert np.isfinite(expected).all()
        assert_same([ours(*keel.device_put((x, y))), keel.jit(ours)(x, y)], [expected] * 2, 1e-8)

    check()
