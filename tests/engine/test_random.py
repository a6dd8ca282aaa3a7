import copy
import functools

import jax
import numpy as np
import pytest
import scipy.special

import keel
from tests.engine.checks import assert_same

both_ways = pytest.mark.parametrize("wrap", [lambda f: f, keel.jit], ids=["eager", "jit"])


def slow(value):
    return pytest.param(value, marks=pytest.mark.slow)


def compiled_quickly(function):
    """JAX spends most of its time here on optimising Threefry. Called eagerly, it compiles each operation apart."""
    return jax.jit(function, compiler_options={"xla_backend_optimization_level": 0})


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


exact_draws_of_jax = compiled_quickly(functools.partial(exact_draws, jax.random))


@both_ways
@pytest.mark.parametrize("seed", [0, 2**31 - 1])
def test_keys_bits_and_uniform_equal_those_of_jax(seed, wrap):
    assert_same(wrap(lambda seed: exact_draws(keel.random, seed))(seed), exact_draws_of_jax(seed), 0)


@both_ways
def test_they_equal_those_of_jax_in_64_bits_too(wrap, x64):
    assert_same(wrap(lambda seed: exact_draws(keel.random, seed))(77), exact_draws_of_jax(77), 0)
    assert_same(keel.random.PRNGKey(-(2**40) - 5), jax.random.PRNGKey(-(2**40) - 5))


@pytest.mark.parametrize("seed", [-1, 2**32 + 5])
def test_a_seed_beyond_32_bits_is_cut_as_in_jax(seed):
    assert_same(keel.random.PRNGKey(seed), jax.random.PRNGKey(seed))


def test_continuous_distributions_agree_with_jax_to_rounding():
    def draws(library, key):
        shape, initializers = (100, 30), library.nn.initializers
        return [
            library.random.normal(key, shape),
            library.random.uniform(key, shape, minval=-3, maxval=np.arange(30.0)),
            library.random.truncated_normal(key, -1, 2, shape),
            initializers.he_normal()(key, (3, 10, 20)),
            initializers.glorot_uniform()(key, shape),
            initializers.normal(0.5)(key, shape),
            initializers.constant(2)(key, (2,)),
        ]

    expected = compiled_quickly(lambda key: draws(jax, key))(jax.random.key(3))
    assert_same(draws(keel, keel.random.key(3)), expected)
    assert_same(keel.jit(lambda: draws(keel, keel.random.key(3)))(), expected)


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

    assert_same(mapped(keel), compiled_quickly(lambda: mapped(jax))(), 0)
    with pytest.raises(ValueError, match=r"cannot map axis 0 of shape \(\)"):
        keel.vmap(keel.random.uniform)(keel.random.key(0))


def test_keys_compare_by_value():
    keys, again = (keel.random.split(keel.random.key(0)) for _ in range(2))
    assert ((keys == again[1]).tolist(), (keys != again[1]).tolist()) == ([False, True], [True, False])


@pytest.mark.parametrize(("lower", "upper"), [(6, 7), (-7, -6), (-0.0, 1e-42)])
def test_a_truncated_normal_never_lies_on_its_bounds(lower, upper):
    draws = keel.random.truncated_normal(keel.random.key(0), lower, upper, (2000,))
    assert ((lower < draws) & (draws < upper)).all()


def assert_as_in_jax(draws, tolerance=0, *, compiled_too=False):
    """`draws` takes `random` and a key. JAX compiles it as one program."""
    expected = jax.jit(functools.partial(draws, jax.random))(jax.random.key(5))
    ours = functools.partial(draws, keel.random)
    for function in [ours, keel.jit(ours)] if compiled_too else [ours]:
        assert_same(function(keel.random.key(5)), expected, tolerance)


@pytest.fixture(params=[32, 64])
def either_width(request):
    if request.param == 64:
        request.getfixturevalue("x64")


def test_seeds_of_every_type_give_the_keys_of_jax(either_width):
    typed = [np.int8(-1), np.int32(-7), np.uint32(2**31 + 1), np.int64(-(2**35) - 1), np.uint64(2**63 + 5)]
    for seed in [*typed, True, -1, 2**32 + 5, 2**63 - 1, -(2**63)]:
        assert_same(keel.random.PRNGKey(seed), jax.random.PRNGKey(seed))
    ours, theirs = (m.jit(lambda seeds, m=m: list(map(m.random.PRNGKey, seeds)))([*typed, -3]) for m in (keel, jax))
    assert_same(ours, theirs)


@pytest.mark.parametrize("dtype", ["float32", *map(slow, ["float16", "bfloat16", "float64"])])
def test_uniform_equals_that_of_jax_between_any_bounds(dtype, x64):
    rng = np.random.default_rng(0)
    low, high = rng.normal(size=(2, 100)) * 10.0 ** rng.integers(-3, 3, (2, 100))
    low[:2], high[:2] = (-3.3, 0), (7.1, np.inf)
    bounds = [(0, 1), (low, high)]
    assert_as_in_jax(
        lambda random, key: [random.uniform(key, (50, 100), dtype, *pair) for pair in bounds], compiled_too=True
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dtype", "tolerance"), [("float16", 2e-3), ("bfloat16", 1e-2), ("complex64", 1e-5), ("complex128", 1e-12)]
)
def test_normal_agrees_with_jax_in_other_dtypes(dtype, tolerance, x64):
    assert_as_in_jax(lambda random, key: random.normal(key, (500,), dtype), tolerance)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["int8", "uint16", "uint32", int])
def test_randint_equals_that_of_jax_at_the_limits_of_its_dtype(dtype, either_width):
    low = np.array([0, -100, 5, 9, -(2**31), 127, 2**31 - 1, 0], "int32")
    high = np.array([10, 70_000, 5, 2, 2**31 - 1, 128, 2**31 - 1, 2**16], "int32")
    assert_as_in_jax(lambda random, key: random.randint(key, (30, 8), low, high, dtype))


def test_randint_covers_a_whole_dtype():
    key = keel.random.key(0)
    assert_same(keel.random.randint(key, (9,), 0, 2**32, "uint32"), keel.random.bits(keel.random.split(key)[1], (9,)))
    assert set(keel.random.randint(key, (3000,), -999, 999, "int8").tolist()) == set(range(-128, 128))


@pytest.mark.slow
def test_choices_equal_those_of_jax_at_their_edges(either_width):
    weights = np.array([0, 3, 1, 0, 2, 0], "float32")

    def draws(random, key):
        return [
            [random.permutation(key, size) for size in (0, 1, 2000)],  # 2,000 items take two rounds of sorting.
            [random.choice(key, 0, (0,)), random.choice(key, 6, (2, 20), p=weights)],
            random.choice(key, 6, (3,), False, weights, mode="high"),
            random.key_data(random.choice(key, random.split(key, 3))),
            random.categorical(key, weights[None], shape=(4, 2)),
            random.categorical(key, weights, shape=(2, 3), replace=False),
            random.bernoulli(key, 0.3, (40,), mode="high"),
        ]

    assert_as_in_jax(draws)


@pytest.mark.parametrize("method", ["cholesky", "eigh", "svd"])
def test_multivariate_normal_has_its_mean_and_covariance(method):
    mean, cov = np.array([1.0, -2]), np.array([[2, -0.9], [-0.9, 0.5]])
    draws = np.asarray(keel.random.multivariate_normal(keel.random.key(0), mean, cov, (20_000,), method=method))
    np.testing.assert_allclose([draws.mean(0), *np.cov(draws.T)], [mean, *cov], atol=0.06)


@pytest.mark.slow
def test_multivariate_normal_keeps_the_dtype_of_its_parameters(x64):
    assert_as_in_jax(lambda r, key: r.multivariate_normal(key, np.ones(2, "float32"), np.eye(2, dtype="float32")), 1e-5)


def test_a_draw_of_zero_gives_no_infinity():
    key, shape = keel.random.key(0), (2000,)
    assert (keel.random.uniform(key, shape, "bfloat16") == 0).any()
    assert keel.numpy.isfinite(keel.random.rayleigh(key, 1, shape, "bfloat16")).all()


@pytest.mark.slow
def test_keys_are_rearranged_as_those_of_jax():
    def rearranged(random, key):
        keys = random.split(key, (2, 1, 3))
        moved = [keys.T, keys.transpose(1, 2, 0), keys.reshape(3, -1), keys.ravel(), keys.flatten(), keys.squeeze(-2)]
        changed = [keys.at[..., -1].set(key), keys.at[np.array([1, 0])].set(keys), keys.at[7].get(), keys.copy()]
        return [random.key_data(x) for x in [*moved, *changed, keys[None, ..., 1], random.clone(keys)]]

    assert_as_in_jax(rearranged, compiled_too=True)


def test_keys_describe_themselves_as_those_of_jax():
    def described(m):
        key = m.random.key(3, impl="threefry2x32")
        keys, spec = m.random.split(key, (2, 2)), m.eval_shape(lambda: key)
        assert keys.dtype == spec.dtype == m.random.key_dtype() != np.dtype("uint32")
        assert m.random.wrap_key_data(m.random.key_data(key), impl=m.random.key_impl(key)) == copy.deepcopy(key)
        return repr(key), str(keys), str(key.dtype), keys.size, keys.nbytes, keys.ndim, spec.shape

    assert described(keel) == described(jax)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda r, key: hash(key), TypeError, "unhashable"),
        (lambda r, key: key[0], IndexError, "single key"),
        (lambda r, key: bool(key), TypeError, "is not None"),
        (lambda r, key: np.asarray(key), TypeError, "key_data"),
        (lambda r, key: key == r.PRNGKey(0), TypeError, "only with keys"),
        (lambda r, key: r.split(key).at[0].set(r.PRNGKey(0)), TypeError, "wrap_key_data"),
        (lambda r, key: r.key(0, impl="rbg"), ValueError, "one generator"),
        (lambda r, key: r.key(2**63), OverflowError, "signed 64-bit"),
        (lambda r, key: r.key(0.5), TypeError, "one integer"),
        (lambda r, key: r.key(key), TypeError, "got a key"),
        (lambda r, key: r.normal(0), TypeError, "Expected a key"),
        (lambda r, key: r.normal(r.split(key)), ValueError, "one key"),
        (lambda r, key: r.gumbel(key, dtype=int), ValueError, "gumbel makes floats, not int32"),
        (lambda r, key: r.gumbel(key, mode="best"), ValueError, "but got 'best'"),
        (lambda r, key: r.randint(key, (), 0, 2, float), TypeError, "makes integers"),
        (lambda r, key: r.gamma(key, np.ones(3), (3, 2)), ValueError, r"gamma cannot broadcast .* \(3,\) to"),
        (lambda r, key: r.permutation(key, 2.0), TypeError, "takes an integer"),
        (lambda r, key: keel.jit(r.permutation)(key, 2), keel.errors.TracerIntegerConversionError, "static_argnums"),
        (lambda r, key: r.choice(key, 0), ValueError, "nothing to choose"),
        (lambda r, key: r.choice(key, 3, (4,), False), ValueError, "4 of 3"),
        (lambda r, key: r.choice(key, 3, p=np.ones(2)), ValueError, "each of 3 items"),
        (lambda r, key: r.categorical(key, np.arange(3)), ValueError, "float logits"),
        (lambda r, key: r.multivariate_normal(key, np.ones(2), np.eye(3)), ValueError, r"got \(2,\) and \(3, 3\)"),
        (lambda r, key: r.dirichlet(key, 1.0), ValueError, "needs a vector"),
        (lambda r, key: r.multinomial(key, 3, 0.5), ValueError, "needs a vector"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call(keel.random, keel.random.key(0))
