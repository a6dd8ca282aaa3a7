"""Random loop bodies, compiled as loops, against the same passes run one by one from Python."""

import random

import pytest

import keel
from keel import lax
from keel import numpy as knp
from tests.engine.checks import assert_same
from tests.engine.passes.programs import normal

OPERATIONS = [
    lambda x, y: x + y,
    lambda x, y: x * y,
    lambda x, y: x @ y,
    lambda x, y: (x.T @ y).T,
    lambda x, y: knp.tanh(x),
    lambda x, y: knp.sin(x) * (1 - y),
    lambda x, y: x[::-1].T,
    lambda x, y: knp.broadcast_to(x.sum(0), y.shape),
    lambda x, y: knp.concatenate([x[:, 1:], y[:, :1]], 1),
    lambda x, y: knp.where(knp.arange(3) > 0, x, 0.5),
    lambda x, y: lax.fori_loop(0, 2, lambda _, z: knp.sin(z @ y) + x * x, x),
]


def random_step(choose):
    """(two shared values, three carried ones, two rows) → (the next carry, two rows)."""
    recipe = [(choose.choice(OPERATIONS), choose.randrange(n), choose.randrange(n)) for n in range(7, 14)]
    picks = [choose.randrange(14) for _ in range(5)]
    kinds = [choose.choice(["new", "new", "total", "same"]) for _ in range(3)]

    def step(shared, carry, rows):
        values = [*shared, *carry, *rows]
        for operation, left, right in recipe:
            values.append(operation(values[left], values[right]))
        following = [
            {"new": values[pick], "total": old + values[pick].T @ rows[0], "same": old}[kind]
            for old, pick, kind in zip(carry, picks, kinds, strict=False)
        ]
        return following, [values[pick] for pick in picks[3:]]

    return step


@pytest.mark.parametrize("seed", [*range(6), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(6, 150))])
def test_a_random_loop_and_its_gradient_agree_with_python(seed, x64):
    step, reverse = random_step(random.Random(seed)), seed % 2 == 1
    values = knp.asarray(normal(11, 3, 3).astype("float64") / 2)
    arguments = list(values[:2]), list(values[2:5]), [values[5:8], values[8:]]

    def by_scan(shared, carry, sequences):
        return lax.scan(lambda carry, rows: step(shared, carry, rows), carry, sequences, reverse=reverse)

    def by_python(shared, carry, sequences):
        rows = {}
        for n in range(3)[:: -1 if reverse else 1]:
            carry, rows[n] = step(shared, carry, [sequence[n] for sequence in sequences])
        return carry, [knp.stack([rows[n][part] for n in range(3)]) for part in range(2)]

    def by_while(shared, carry, sequences):
        def advance(state):
            n = 2 - state[0] if reverse else state[0]
            return state[0] + 1, step(shared, state[1], [sequence[n] for sequence in sequences])[0]

        return lax.while_loop(lambda state: state[0] < 3, advance, (0, carry))[1]

    def with_gradient(loop):
        def loss(*arguments):
            results = loop(*arguments)
            return sum(knp.sin(x).sum() for x in keel.tree.leaves(results)), results

        return keel.grad(loss, (0, 1, 2), has_aux=True)

    expected = with_gradient(by_python)(*arguments)
    assert_same(keel.jit(with_gradient(by_scan))(*arguments), expected, 1e-9)
    assert_same(keel.jit(by_while)(*arguments), expected[1][0], 1e-9)
