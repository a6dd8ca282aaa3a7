import itertools
import random

import numpy as np
import pytest

import keel
from keel import lax
from keel import numpy as knp
from keel._core.program import interpret
from tests.engine.passes.programs import names, normal, simplified

EDGES = np.array([0.0, -0.0, np.inf, -np.inf, np.nan, 1.0, -1.0, 1e-45, -3e-39, 3.4e38, -2.7, 0.3], "float32")
X = np.array([EDGES, EDGES[::-1], np.roll(EDGES, 1)])


def assert_same_bits(actual, expected):
    for ours, theirs in zip(keel.tree.leaves(actual), keel.tree.leaves(expected), strict=True):
        ours, theirs = np.asarray(ours), np.asarray(theirs)
        np.testing.assert_array_equal(ours, theirs, strict=True)
        np.testing.assert_array_equal(np.signbit(ours) & (ours == 0), np.signbit(theirs) & (theirs == 0))


def padded(x, start, stop):
    return lax.pad(x[:, start:stop], 0, [(0, 0, 0), (start, 12 - stop, 0)])


def unsplit(x):
    return keel.vjp(lambda x: knp.split(x, 4, -1), x)[1](knp.split(-x, 4, -1))[0]


CASES = {
    "negated twice": (lambda x: lax.neg(lax.neg(x)), {}),
    "plus minus zero": (lambda x: x + -0.0 - 0.0, {}),
    "plus zero stays": (lambda x: x + 0.0, {"add": 1}),
    "times zero stays": (lambda x: x * 0.0, {"mul": 1}),
    "minus itself stays": (lambda x: x - x, {"sub": 1}),
    "integer identities": (lambda x: ((x > 0).astype(int) + 0) * 1 + x.astype(int) * 0, {"lt": 1, "convert": 1}),
    "by a power of two": (lambda x: (x / 8, x / -0.25), {"mul": 2}),
    "by other numbers": (lambda x: (x / 3, x / 2.0**-140, x / 0.0, x / np.inf), {"div": 4}),
    "simple powers": (lambda x: (x**2.0, x**1.0, x**-1.0, x**0.0), {"mul": 1, "div": 1, "broadcast": 1}),
    "root": (lambda x: x**0.5, {"sqrt": 1, "add": 1, "eq": 1, "select": 1}),
    "either order": (lambda x: (x * -x, -x * x), {"neg": 1, "mul": 1}),
    "maximum has an order": (lambda x: (knp.maximum(x, 1), knp.maximum(1, x)), {"max": 2}),
    "known choice": (lambda x: knp.where(knp.ones(12) > 0, x, -x), {}),
    "negated choice": (lambda x: knp.where(~(x > 0), x, 2.0), {"lt": 1, "select": 1}),
    "transposed back": (lambda x: x.reshape(3, 2, 6).transpose(1, 2, 0).transpose(2, 0, 1).reshape(3, 12), {}),
    "slice of a slice": (lambda x: x[1:, 1::2][:1, 2::2], {"slice": 1}),
    "reversed twice": (lambda x: x[::-1, ::-1][::-1], {"reverse": 1}),
    "within one piece": (lambda x: knp.concatenate([x, -x, x * x], 1)[:, 13:24:2], {"neg": 1, "slice": 1}),
    "across two pieces": (lambda x: knp.concatenate([x, x], 1)[:, 11:13], {"concatenate": 1, "slice": 1}),
    "broadcast twice": (lambda x: knp.broadcast_to(knp.broadcast_to(x, (2, 3, 12)), (4, 2, 3, 12)), {"broadcast": 1}),
    "gradient of a split": (unsplit, {"neg": 1, "slice": 4, "add": 4, "concatenate": 1}),
    "pieces with gaps": (
        lambda x: padded(x, 8, 11) + padded(x, 1, 3) + padded(x, 3, 6),
        {"slice": 3, "add": 3, "broadcast": 2, "concatenate": 1},
    ),
    "pieces that overlap": (lambda x: padded(x, 0, 7) + padded(x, 6, 12), {"slice": 2, "pad": 2, "add": 1}),
}


@pytest.mark.parametrize(("function", "expected"), CASES.values(), ids=CASES)
def test_a_rule_keeps_every_bit(function, expected):
    assert names(simplified(function, X)) == expected
    assert_same_bits(keel.jit(function)(X), function(knp.asarray(X)))


def test_a_partial_sum_of_pieces_may_have_other_uses():
    def function(x):
        part = padded(x, 0, 2) + padded(x, 4, 6)
        return part + padded(x, 2, 4), part + padded(x, 5, 9), part

    assert_same_bits(keel.jit(function)(X), function(knp.asarray(X)))


def test_work_on_broadcasts_is_done_before_them():
    def function(row, column):
        wide = knp.broadcast_to(row, (5, 3, 12))
        return abs(wide * wide + 1) - knp.broadcast_to(column[:, None], (5, 3, 12))

    program = simplified(function, EDGES, EDGES[:3])
    shapes = {e.primitive.name: e.results[0].type.shape for e in program.equations if e.primitive.elementwise}
    assert shapes == {"mul": (12,), "add": (12,), "abs": (12,), "sub": (3, 12)}
    assert_same_bits(keel.jit(function)(EDGES, EDGES[:3]), function(EDGES, EDGES[:3]))


def test_small_whole_powers_are_rounded_once():
    x, exponents = np.concatenate([EDGES, normal(500) * 100]), [3.0, 4.0, -2.0, -3.0, 7.0, 16.0, -16.0]

    def powers(x):
        return [x**exponent for exponent in exponents]

    assert "pow" not in names(simplified(powers, x))
    with np.errstate(all="ignore"):
        assert_same_bits(keel.jit(powers)(x), [y.astype("float32") for y in powers(x.astype("float64"))])


def random_view(choose, shape):
    """A function of (library, array)."""
    axis, order = choose.randrange(len(shape)), choose.sample(range(len(shape)), len(shape))
    first, step, copies = choose.randrange(shape[axis]), choose.randint(1, 2), choose.randint(1, 3)
    return choose.choice(
        [
            lambda m, x: m.transpose(x, order),
            lambda m, x: x.reshape([shape[n] for n in order]),
            lambda m, x: x.reshape([size for size in shape if size > 1] or [1]),
            lambda m, x: m.broadcast_to(m.expand_dims(x, axis), (*shape[:axis], copies, *shape[axis:])),
            lambda m, x: x[(slice(None),) * axis + (slice(first, None, step),)],
            lambda m, x: m.flip(x, axis),
            lambda m, x: m.concatenate([x, -x], axis),
        ]
    )


def test_random_chains_of_views_agree_with_numpy():
    choose, x = random.Random(0), normal(2, 3, 4)
    chains, expected = [], []
    for _ in range(80):
        chain, y = [], x
        for _ in range(5):
            chain.append(random_view(choose, y.shape))
            y = chain[-1](np, y)
        chains.append(chain)
        expected.append(y)

    def function(x):
        return [list(itertools.accumulate(chain, lambda y, view: view(knp, y), initial=x))[-1] for chain in chains]

    assert_same_bits(interpret(simplified(function, x), [knp.asarray(x)]), expected)
