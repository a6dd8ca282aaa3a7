import jax
import numpy as np
import pytest
import scipy.special

import keel
from tests.engine.checks import assert_same

both_ways = pytest.mark.parametrize("wrap", [lambda f: f, keel.jit], ids=["eager", "jit"])


def exact_draws(random, seed):
    raw, typed = random.PRNGKey(seed), random.key(seed)
    return [
        raw,
        random.split(raw, (2, 3)),
        random.key_data(random.split(typed, 5)[3]),
        random.fold_in(raw, 4_000_000_000),
        random.bits(typed, (3, 7)),
        random.bits(typed, (19,), "uint8"),
        random.uniform(random.fold_in(typed, seed), (2, 19)),
        random.uniform(raw),
        random.bernoulli(typed, 0.3, (40,)),
    ]


@both_ways
@pytest.mark.parametrize("seed", [0, 2**31 - 1])
def test_keys_bits_and_uniform_equal_those_of_jax(seed, wrap):
    assert_same(wrap(lambda seed: exact_draws(keel.random, seed))(seed), exact_draws(jax.random, seed), 0)


@both_ways
def test_they_equal_those_of_jax_in_64_bits_too(wrap, x64):
    assert_same(wrap(lambda seed: exact_draws(keel.random, seed))(77), exact_draws(jax.random, 77), 0)
    assert_same(keel.random.PRNGKey(-(2**40) - 5), jax.random.PRNGKey(-(2**40) - 5))


@pytest.mark.parametrize("seed", [-1, 2**32 + 5])
def test_a_seed_beyond_32_bits_is_cut_as_in_jax(seed):
    assert_same(keel.random.PRNGKey(seed), jax.random.PRNGKey(seed))


@both_ways
def test_continuous_distributions_agree_with_jax_to_rounding(wrap):
    def draws(library):
        key, shape = library.random.key(3), (100, 30)
        initializers = library.nn.initializers
        return [
            library.random.normal(key, shape),
            library.random.uniform(key, shape, minval=-3, maxval=np.arange(30.0)),
            library.random.truncated_normal(key, -1, 2, shape),
            initializers.he_normal()(key, (3, 10, 20)),
            initializers.glorot_uniform()(key, shape),
            initializers.normal(0.5)(key, shape),
            initializers.constant(2)(key, (2,)),
        ]

    assert_same(wrap(lambda: draws(keel))(), draws(jax))


def test_vmap_over_keys_equals_a_loop():
    keys = keel.random.split(keel.random.key(0), 4)
    assert keys.shape == (4,)
    mapped = keel.jit(keel.vmap(lambda key: keel.random.uniform(keel.random.split(key)[1], (5,))))(keys)
    assert_same(mapped, np.stack([keel.random.uniform(keel.random.split(key)[1], (5,)) for key in keys]), 0)


def test_erf_inv_holds_far_into_the_tails(x64):
    x = np.concatenate([np.linspace(-1, 1, 101), 1 - np.logspace(-15, -2, 30), [1.5]])
    assert_same(keel.lax.erf_inv(x), scipy.special.erfinv(x), 5e-8)
    assert_same(keel.lax.erf_inv(x[:101]), scipy.special.erfinv(x[:101]), 1e-13)


def test_vmap_counts_the_axes_of_keys_as_jax_does():
    def mapped(m):
        keys = m.random.split(m.random.key(1), (2, 2))
        draws = m.vmap(m.vmap(m.random.uniform, -1), -1)(keys)
        return draws, m.random.key_data(m.vmap(lambda key: m.random.split(key, 3), out_axes=-1)(keys[0]))

    assert_same(mapped(keel), mapped(jax), 0)
    with pytest.raises(ValueError, match=r"cannot map axis 0 of shape \(\)"):
        keel.vmap(keel.random.uniform)(keel.random.key(0))


def test_keys_compare_by_value():
    keys, again = (keel.random.split(keel.random.key(0)) for _ in range(2))
    assert ((keys == again[1]).tolist(), (keys != again[1]).tolist()) == ([False, True], [True, False])


@pytest.mark.parametrize(("lower", "upper"), [(6, 7), (-7, -6), (-0.0, 1e-42)])
def test_a_truncated_normal_never_lies_on_its_bounds(lower, upper):
    draws = keel.random.truncated_normal(keel.random.key(0), lower, upper, (2000,))
    assert ((lower < draws) & (draws < upper)).all()
