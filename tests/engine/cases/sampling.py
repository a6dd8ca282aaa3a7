"""The samplers that give JAX's numbers. Those that draw by rejection are in test_random_rejection.py."""

import numpy as np

from tests.engine.cases.table import case, real, whole

SEED, SCALE, SHAPE = whole(low=0, high=10**6), real(3, low=0.5, high=2), (2, 3)
BELOW, ABOVE = real(3, low=-2, high=-0.5), real(low=1, high=2)


def sampling(name, function, *operands, **options):
    return case(name, lambda m, seed, *xs: function(m, m.random.key(seed), *xs), SEED, *operands, **options)


def keys(m, seed):
    raw = m.random.PRNGKey(seed)
    many = m.random.split(m.random.fold_in(m.random.clone(m.random.wrap_key_data(raw)), seed), SHAPE)
    return raw, m.random.key_data(many.at[1, ::2].set(many[0, 1]).T.reshape(-1)), m.random.bits(raw, SHAPE)


def quantiles(m, key, x):
    draw = key, SHAPE, x.dtype
    shapes = m.random.exponential(*draw), m.random.gumbel(*draw), m.random.laplace(*draw), m.random.logistic(*draw)
    return x * m.np.stack([*shapes, m.random.cauchy(*draw), m.random.rademacher(*draw)])


def scaled_quantiles(m, key, x):
    return (
        m.random.pareto(key, x + 2, SHAPE, x.dtype),
        m.random.rayleigh(key, x, SHAPE, x.dtype),
        m.random.weibull_min(key, x, x[0] + 1, SHAPE, x.dtype),
        m.random.triangular(key, -x, x / 3, x[0] + 1, SHAPE, x.dtype),
    )


def normals(m, key, x):
    return (
        m.random.normal(key, SHAPE, x.dtype) + m.random.maxwell(key, SHAPE, x.dtype),
        m.random.lognormal(key, x / 2, SHAPE, x.dtype),
        m.random.double_sided_maxwell(key, x, x[0], (2,), x.dtype),
    )


CASES = [
    case("keys", keys, SEED),
    sampling("uniform", lambda m, key, a, b: m.random.uniform(key, SHAPE, a.dtype, a, b), BELOW, ABOVE),
    sampling("randint", lambda m, key, a, b: m.random.randint(key, SHAPE, a, b), whole(3), whole(low=5, high=99)),
    sampling(
        "trials",
        lambda m, key, p: (m.random.bernoulli(key, p, SHAPE), m.random.geometric(key, p, SHAPE)),
        real(3, low=0.2, high=0.8),
        without=("complex64",),  # A chance is real.
    ),
    sampling("quantiles", quantiles, SCALE),
    sampling("quantiles with parameters", scaled_quantiles, SCALE),
    sampling("normal", normals, SCALE),
    sampling("truncated", lambda m, key, a, b: m.random.truncated_normal(key, a, b, SHAPE, a.dtype), BELOW, ABOVE),
    # JAX's formula subtracts nearly equal numbers, and in 16 bits it can even come out negative.
    sampling("wald", lambda m, key, x: m.random.wald(key, x, SHAPE, x.dtype), SCALE, without=("float16", "bfloat16")),
    sampling(
        "matrices",
        lambda m, key, x, a: (
            m.random.multivariate_normal(key, x, a @ a.T + np.eye(3, dtype=a.dtype), (2,)),
            m.random.orthogonal(key, 2, m=3),
        ),
        SCALE,
        real(3, 3),
    ),
    sampling(
        "permutation",
        lambda m, key, x: (m.random.permutation(key, x, 1), m.random.permutation(key, x, 1, independent=True)),
        real(2, 5),
    ),
    sampling(
        "choice",
        lambda m, key, x, w: [m.random.choice(key, x, (2,), again, p, 1) for again in (True, False) for p in (None, w)],
        real(2, 5),
        whole(5, low=1),
    ),
    sampling(
        "categorical",
        lambda m, key, x: [m.random.categorical(key, x, 0, SHAPE, replace) for replace in (True, False)],
        real(5, 3),
    ),
]
