"""Seeded random programs reach the combinations of fusion, views and merging that no table lists."""

import random

import numpy as np
import pytest

import keel
from keel import numpy as knp
from tests.engine.checks import assert_same

SIZES = [1, 2, 3, 8, 17, 33]


def random_step(rng, values):
    """Every step is smooth and keeps values near 1, so that a difference in rounding stays small."""
    x = rng.choice(values[-4:] if rng.random() < 0.7 else values)
    y = rng.choice([value for value in values if value.shape == x.shape])
    if not x.ndim:
        other = rng.choice(values)
        return knp.tanh(x * other + 0.5)
    axis = rng.randrange(x.ndim)
    size = x.shape[axis]
    before = (slice(None),) * axis
    partners = [value for value in values if value.ndim in (1, 2) and value.shape[0] == size]
    steps = [
        lambda: knp.tanh(x + y),
        lambda: knp.sin(x * y) - x / 2,
        lambda: knp.log1p(knp.exp(-x * x)),
        lambda: knp.where(knp.arange(x.shape[-1]) % 3 == 0, x, -y),
        lambda: x.mean(axis, keepdims=rng.random() < 0.5),
        lambda: x - x.mean(axis, keepdims=True),
        lambda: keel.nn.softmax(x, axis),
        lambda: keel.nn.logsumexp(x) / 8,
        lambda: x.transpose(rng.sample(range(x.ndim), x.ndim)),
        lambda: x.reshape(rng.choice([(-1,), (size, -1), (-1, 1, size)])),
        lambda: x[(*before, slice(rng.randrange(size), None, rng.choice([1, 2, -1])))],
        lambda: knp.take(x, np.array([rng.randrange(size) for _ in range(rng.choice(SIZES))]), axis),
        lambda: knp.concatenate([x, y], axis),
        lambda: keel.lax.pad(x, 0, [(1, 2, 1) if n == axis else (0, 0, 0) for n in range(x.ndim)]),
        lambda: x[..., None] * knp.linspace(0, 1, rng.choice(SIZES)) if x.ndim < 3 else -x,
        lambda: knp.tensordot(x, rng.choice(partners), (axis, 0)) / size if partners else x * x,
        lambda: keel.jit(lambda a: a * knp.cos(y))(x),
    ]
    result = rng.choice(steps)()
    return result if result.size < 20_000 else result.mean(0)


def random_program(seed):
    def program(*inputs):
        rng, values = random.Random(seed), list(map(knp.asarray, inputs))
        for _ in range(rng.randint(4, 20)):
            values.append(random_step(rng, values))
        return [values[-1], *rng.sample(values, 2)]

    rng = random.Random(-seed)
    a, b, c = (rng.choice(SIZES) for _ in range(3))
    data = np.random.default_rng(seed)
    return program, [data.uniform(-1, 1, shape).astype("float32") for shape in [(a, b), (b, c), (a, b), (c, a, b)]]


@pytest.mark.parametrize("seed", [*range(45), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(45, 400))])
def test_compiled_equals_eager(seed, request):
    if seed % 2:
        request.getfixturevalue("tiny_thresholds")
    program, inputs = random_program(seed)
    if seed % 3 == 1:
        forward = program
        program = keel.value_and_grad(lambda *xs: sum(knp.sin(y).mean() for y in forward(*xs)), (0, 1, 2, 3))
    elif seed % 3 == 2:
        program = keel.vmap(program, (0, None, 1, None))
        inputs[0], inputs[2] = np.stack([inputs[0], inputs[2]]), np.stack([inputs[2], -inputs[0]], 1)
    assert_same(keel.jit(program)(*inputs), program(*inputs), 1e-4)
