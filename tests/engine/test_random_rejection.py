"""The samplers whose numbers are not JAX's. SciPy's distributions judge them, with fixed seeds."""

import jax
import numpy as np
import pytest
from scipy import special, stats

import keel
from keel import random
from tests.engine.checks import assert_same

KEY, MANY = random.key(0), (30_000,)
UNLIKELY = 1e-3

# For each sampler, a call with a positive vector of parameters.
CALLS = {
    "gamma": lambda r, key, x: r.gamma(key, x, (2, 3)),
    "loggamma": lambda r, key, x: r.loggamma(key, x),
    "beta": lambda r, key, x: r.beta(key, x, x[:2, None]),
    "dirichlet": lambda r, key, x: r.dirichlet(key, x, (2,)),
    "chisquare": lambda r, key, x: r.chisquare(key, x),
    "t": lambda r, key, x: r.t(key, x),
    "f": lambda r, key, x: r.f(key, x, x[1]),
    "generalized_normal": lambda r, key, x: r.generalized_normal(key, x, (3,)),
    "ball": lambda r, key, x: r.ball(key, 3, x[1], (2,)),
    "poisson": lambda r, key, x: r.poisson(key, x, (2, 3)),
    "binomial": lambda r, key, x: r.binomial(key, x * 4, 0.6, (2, 3)),
    "multinomial": lambda r, key, x: r.multinomial(key, 90, x / x.sum(), shape=(2, 3)),
}
PARAMETERS = np.array([[0.4, 2, 30], [15, 1.5, 0.7], [3, 8, 1]], "float32")


def assert_follows(draws, cdf):
    assert stats.kstest(np.asarray(draws, "float64"), cdf).pvalue > UNLIKELY


def assert_counts_follow(draws, distribution):
    """A χ² test, on bins between quantiles that reach into both tails."""
    levels = np.concatenate([[1e-3], np.linspace(0.02, 0.98, 40), [1 - 1e-3]])
    edges = np.unique(np.quantile(np.asarray(draws, "float64"), levels, method="lower"))
    edges = edges[edges < np.max(np.asarray(draws))]
    seen = np.bincount(np.searchsorted(edges, np.asarray(draws, "float64")))
    assert stats.chisquare(seen, np.diff([0, *distribution.cdf(edges), 1]) * len(draws)).pvalue > UNLIKELY


@pytest.mark.parametrize(
    ("name", "args"),
    [
        *[("gamma", (a,)) for a in (0.1, 0.99, 1, 2.5, 50, 1e4, 1e9)],
        *[("beta", pair) for pair in ((0.1, 3), (0.5, 0.5), (2, 5), (1e9, 3e9))],
        *[("t", (df,)) for df in (0.2, 4, 1e12)],
        *[("f", pair) for pair in ((0.5, 7), (1e8, 1e9))],
        ("chisquare", (3,)),
        ("generalized_normal", (0.5,)),
        ("generalized_normal", (300,)),
    ],
    ids=str,
)
def test_continuous_draws_follow_their_distribution(name, args):
    distribution = getattr(stats, {"chisquare": "chi2", "generalized_normal": "gennorm"}.get(name, name))(*args)
    # SciPy raises |x| to the power p, which underflows for so large a p, where the density is flat.
    flat = lambda x: np.where(abs(x) < 0.5, 0.5 + x * distribution.pdf(0), distribution.cdf(x))  # noqa: E731
    assert_follows(getattr(random, name)(KEY, *args, MANY), flat if args == (300,) else distribution.cdf)


@pytest.mark.parametrize("a", [1e-3, 1e-25])
def test_loggamma_holds_where_gamma_underflows(a):
    def cdf(y):
        return np.where(y < -30, np.exp(a * y - special.gammaln(a + 1)), special.gammainc(a, np.exp(y)))

    assert_follows(random.loggamma(KEY, a, MANY), cdf)


def test_dirichlet_has_beta_margins_and_survives_tiny_concentrations():
    alpha = np.array([0.3, 2, 7])
    for a, column in zip(alpha, random.dirichlet(KEY, alpha, MANY).T, strict=True):
        assert_follows(column, stats.beta(a, alpha.sum() - a).cdf)
    corners = np.asarray(random.dirichlet(KEY, alpha * 1e-20, MANY))
    assert stats.chisquare(corners.sum(0, "float64"), alpha / alpha.sum() * MANY[0]).pvalue > UNLIKELY


@pytest.mark.parametrize("p", [1, 2, 5])
def test_ball_is_filled_evenly(p):
    points = np.asarray(random.ball(KEY, 3, p, MANY))
    assert_follows(np.linalg.norm(points, p, axis=-1) ** 3, stats.uniform.cdf)
    assert_follows(abs(points[:, 0]) ** p, stats.beta(1 / p, 2 / p + 1).cdf)
    assert stats.chisquare(np.bincount((points > 0) @ [1, 2, 4])).pvalue > UNLIKELY


@pytest.mark.parametrize("lam", [1e-3, 0.7, 9.99, 10, 15.5, 1e3, 1e6, 2e9])
def test_poisson_follows_its_distribution(lam):
    draws = random.poisson(KEY, lam, MANY)
    assert_counts_follow(draws, stats.poisson(lam))
    if lam > 100:
        assert stats.chisquare(np.bincount(draws % 4)).pvalue > UNLIKELY


@pytest.mark.parametrize(
    ("n", "p"), [(1, 0.3), (19, 0.5), (20, 0.5), (21, 0.51), (100, 0.93), (1e9, 1e-9), (1e9, 2e-8), (1e7, 0.75)]
)
def test_binomial_follows_its_distribution(n, p):
    assert_counts_follow(random.binomial(KEY, n, p, MANY), stats.binom(int(n), p))


def test_multinomial_shares_out_every_trial():
    p = np.array([0.1, 0, 0.25, 0.6, 0.05])
    counts = np.asarray(random.multinomial(KEY, 70, p, shape=(10_000, 5)))
    assert (set(counts.sum(1)), set(counts[:, 1])) == ({70}, {0})
    for columns in ([0], [2], [3], [4], [0, 3]):
        assert_counts_follow(counts[:, columns].sum(1), stats.binom(70, p[columns].sum()))
    assert random.multinomial(KEY, np.array([0, 4]), np.ones(1), dtype=int).tolist() == [[0], [4]]


def test_float64_resolves_parameters_that_float32_cannot(x64):
    assert_follows((np.asarray(random.gamma(KEY, 1e20, MANY)) - 1e20) / 1e10, stats.norm.cdf)
    assert_follows((np.asarray(random.poisson(KEY, 1e18, MANY)) - 10**18) / 1e9, stats.norm.cdf)
    assert_follows((np.asarray(random.binomial(KEY, 4e14, 0.5, MANY)) - 2e14) / 1e7, stats.norm.cdf)


@pytest.mark.parametrize("wrap", [lambda f: f, keel.jit], ids=["eager", "jit"])
def test_impossible_and_extreme_parameters_end_the_loop(wrap):
    nan, inf, most = np.nan, np.inf, 2**31 - 1

    def draws(x):
        chances = keel.numpy.array([0, -1, nan, 2, 1, 1])
        return (
            random.gamma(KEY, x),
            random.poisson(KEY, x),
            random.binomial(KEY, x, 0.75),
            random.binomial(KEY, 5.7, chances),
        )

    expected = [
        np.array([0, nan, nan, inf, 0, 3e38], "float32"),
        np.array([0, -1, -1, most, 0, most], "int32"),
        np.array([0, nan, nan, inf, 0, 2.25e38], "float32"),
        np.array([0, nan, nan, nan, 5, 5], "float32"),
    ]
    assert_same(wrap(draws)(np.array([0, -0.5, nan, inf, 1e-30, 3e38], "float32")), expected)
    assert random.poisson(KEY, 300, dtype="int8") == 127


@pytest.mark.slow
@pytest.mark.parametrize("name", CALLS)
def test_shape_and_dtype_are_those_of_jax(name, x64):
    ours = CALLS[name](random, KEY, PARAMETERS[0])
    theirs = jax.eval_shape(lambda: CALLS[name](jax.random, jax.random.key(0), PARAMETERS[0]))
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_16_bit_draws_are_rounded_once(dtype):
    for sampler, args in [(random.gamma, [0.3]), (random.beta, [2, 3]), (random.binomial, [5000, 0.3])]:
        assert_same(sampler(KEY, *args, (9,), dtype), sampler(KEY, *args, (9,)).astype(dtype), 0)


@pytest.mark.parametrize(
    "name", [name if name == "gamma" else pytest.param(name, marks=pytest.mark.slow) for name in CALLS]
)
def test_jit_and_vmap_give_the_numbers_of_a_loop(name):
    def draw(key, x):
        return CALLS[name](random, key, x)

    keys = random.split(KEY, 3)
    expected = np.stack([draw(key, x) for key, x in zip(keys, PARAMETERS, strict=True)])
    assert_same(keel.jit(keel.vmap(draw))(keys, PARAMETERS), expected, 1e-4)
    assert_same(keel.jit(draw)(keys[0], PARAMETERS[0]), expected[0], 1e-4)
    if name in ("gamma", "poisson", "binomial"):
        assert_same(keel.vmap(draw, (0, None))(keys, PARAMETERS[0]), np.stack([draw(k, PARAMETERS[0]) for k in keys]))
        assert_same(keel.vmap(draw, (None, 0))(KEY, PARAMETERS), np.stack([draw(KEY, x) for x in PARAMETERS]))


def quantile_slopes(a, x):
    """The first two derivatives in `a` of the quantile at which x lies, by differences of SciPy's."""
    step = 1e-3 * np.minimum(a, np.sqrt(a)) * np.minimum(a, 1)
    level = special.gammainc(a, x)
    f = {n: special.gammaincinv(a + n * step, level) for n in range(-2, 3)}
    first = (8 * (f[1] - f[-1]) - (f[2] - f[-2])) / (12 * step)
    return first, (16 * (f[1] + f[-1]) - (f[2] + f[-2]) - 30 * f[0]) / (12 * step**2)


SHAPES = np.repeat([0.2, 0.9, 1, 1.3, 4, 19, 21, 1e3, 1e5], 30)


def slope(function):
    return keel.grad(lambda a: function(a).sum())


@pytest.mark.parametrize("wrap", [lambda f: f, pytest.param(keel.jit, marks=pytest.mark.slow)], ids=["eager", "jit"])
def test_the_gradient_of_gamma_holds_its_quantile_fixed(wrap):
    a = SHAPES.astype("float32")
    x = np.asarray(random.gamma(KEY, a), "float64")
    expected = quantile_slopes(a.astype("float64"), x)[0]
    np.testing.assert_allclose(wrap(slope(lambda a: random.gamma(KEY, a)))(a), expected, rtol=2e-5)
    np.testing.assert_allclose(wrap(slope(lambda a: random.loggamma(KEY, a)))(a), expected / x, rtol=2e-5)


@pytest.mark.slow
def test_it_does_so_to_second_order_in_float64(x64):
    first, second = quantile_slopes(SHAPES, np.asarray(random.gamma(KEY, SHAPES)))
    gradient = slope(lambda a: random.gamma(KEY, a))
    np.testing.assert_allclose(gradient(SHAPES), first, rtol=1e-8)
    np.testing.assert_allclose(keel.vmap(slope(gradient))(SHAPES[None])[0], second, rtol=1e-4, atol=1e-6)


@pytest.mark.slow
def test_the_gradient_is_that_of_jax_for_the_same_draw():
    a = SHAPES[:210].astype("float32")
    expected = jax.lax.random_gamma_grad(a, np.asarray(random.gamma(KEY, a)))
    assert_same(slope(lambda a: random.gamma(KEY, a))(a), expected, 1e-4)


def test_the_gradient_stays_finite_for_tiny_and_huge_shapes():
    assert_same(slope(lambda a: random.gamma(KEY, a))(np.array([1e-30, 1e12, 3e38])), np.array([0, 1, 1], "float32"))


@pytest.mark.parametrize(
    ("statistic", "mean"),
    [
        (lambda a: random.loggamma(KEY, a / 1000, MANY), lambda a: special.digamma(a / 1000)),
        (lambda a: random.beta(KEY, a, 2 * a + 1, MANY), lambda a: a / (3 * a + 1)),
        (lambda a: random.dirichlet(KEY, keel.numpy.array([a, 1, 0.5]), MANY)[:, 0], lambda a: a / (a + 1.5)),
        (lambda a: random.chisquare(KEY, a, MANY), lambda a: a),
        (lambda a: random.t(KEY, 4 * a, MANY) ** 2, lambda a: 4 * a / (4 * a - 2)),
        (lambda a: random.f(KEY, a, 4 * a, MANY), lambda a: 4 * a / (4 * a - 2)),
        (lambda a: abs(random.generalized_normal(KEY, a, MANY)) ** a, lambda a: 1 / a),
        (lambda a: abs(random.ball(KEY, 2, a, MANY)[:, 0]) ** a, lambda a: 1 / (a + 2)),
    ],
    ids=["loggamma", "beta", "dirichlet", "chisquare", "t", "f", "generalized_normal", "ball"],
)
def test_the_mean_gradient_is_the_gradient_of_the_mean(statistic, mean):
    slopes = np.asarray(keel.jvp(statistic, (3.0,), (1.0,))[1], "float64")
    expected = (mean(3.001) - mean(2.999)) / 0.002
    assert abs(slopes.mean() - expected) < 4 * stats.sem(slopes) < 0.2 * abs(expected)


@pytest.mark.parametrize("name", ["poisson", "binomial", "multinomial"])
def test_counts_are_constants_to_differentiation(name):
    x = PARAMETERS[0]
    counts = CALLS[name](random, KEY, x)
    assert_same(slope(lambda x: CALLS[name](random, KEY, x) * x)(x), counts.sum(0).astype("float32"))
