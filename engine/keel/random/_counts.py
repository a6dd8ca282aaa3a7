"""Counts of events: the Poisson, binomial and multinomial distributions.

A mean below 10 is drawn by walking up the distribution function, and any other by Hörmann's transformed rejection
(1993). That works with a count's distance from the mean, which a float holds even where it cannot hold the count.
"""

import math
from collections.abc import Callable

import numpy as np

from keel import lax
from keel import numpy as knp
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, scalar
from keel._core.dtypes import DType, DTypeLike
from keel._core.types import Shape, ShapeLike
from keel._primitives.promotion import promote
from keel._primitives.widening import widened
from keel.random._arguments import parameters, result_dtype, result_shape
from keel.random._keys import Key, fold_in, split
from keel.random._rejection import first_accepted, log1p_remainder, power_series, repeat_while
from keel.random._uniform import unit_uniform

__all__ = ["binomial", "multinomial", "poisson"]

_SMALL = 10


def _walk(key: Key, wanted: Array, first: Array, ratio: Callable[[Array], Array]) -> Array:
    """The count at which the chances sum past a uniform draw. That of 0 is `first`; ratio(k) leads from k − 1 to k."""
    # Rounding can leave the sum of all chances below the draw, so the walk also ends where they no longer add to it.
    negligible = float(dtypes.finfo(first.dtype).eps) / 64

    def step(state: tuple[Array, ...]) -> tuple[Array, ...]:
        k, counts, rest, chance, going = state
        following = chance * ratio(k)
        going = going & (rest >= chance) & (following > negligible)
        return k + 1, knp.where(going, k, counts), rest - chance, following, going

    draws = unit_uniform(key, wanted.shape, first.dtype)
    start: tuple[Array, ...] = scalar(1, first.dtype), knp.zeros_like(draws), draws, first, wanted
    return repeat_while(lambda state: state[-1].any(), step, start)[1]


def _log_poisson(mean: Array, distance: Array) -> Array:
    """The log of the Poisson chance of the count mean + distance, in a form in which no large terms cancel."""
    k, relative = knp.round(mean + distance), distance / mean
    deviance = mean * (relative * relative + (1 + relative) * log1p_remainder(relative, 1))
    stirling = power_series(1 / (k * k), [1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188]) / k
    large = -deviance - stirling - (knp.log(k) + math.log(2 * math.pi)) / 2
    return knp.where(k < 0, -knp.inf, knp.where(k < 16, k * knp.log(mean) - mean - lax.lgamma(k + 1), large))


def _reject(key: Key, wanted: Array, a: Array, b: Array, centre: Array, log_height: Callable[[Array], Array]) -> Array:
    """Whole numbers j with chances proportional to exp(log_height(j)), which lies under the hat of these constants."""

    def propose(key: Key) -> tuple[Array, Array]:
        u, v = unit_uniform(key, (2, *wanted.shape), a.dtype)
        edge = 0.5 - knp.abs(u - 0.5)
        j = knp.floor((2 * a / edge + b) * (u - 0.5) + centre)
        return j, (edge > 0) & (knp.log((1 - v) / (a / (edge * edge) + b)) <= log_height(j))

    return first_accepted(key, wanted, a.dtype, propose)


def poisson(key: Key, lam: ArrayLike, shape: ShapeLike | None = None, dtype: DTypeLike = None) -> Array:
    """The chance of k is λᵏ e^(−λ) / k!. A negative or NaN `lam` gives −1, and counts saturate at the dtype's limit."""
    wanted = result_dtype("poisson", dtype, "iu")
    (mean,) = promote(lam, inexact=True)
    shape, (mean,) = parameters("poisson", shape, widened(mean.dtype), lax.stop_gradient(mean))
    walk_key, reject_key = split(key)
    small = mean < _SMALL
    walked = _walk(walk_key, knp.broadcast_to(small & (mean > 0), shape), knp.exp(-mean), lambda k: mean / k)

    base = knp.floor(mean)
    fraction, b = mean - base, 0.931 + 2.53 * knp.sqrt(mean)
    log_hat = knp.log(1.1239 + 1.1328 / (b - 3.4))
    offset = _reject(
        reject_key,
        knp.broadcast_to(~small & knp.isfinite(mean), shape),
        0.02483 * b - 0.059,
        b,
        fraction + 0.43,
        lambda j: _log_poisson(mean, j - fraction) - log_hat,
    )
    rounded = knp.where(small, walked, base + offset)
    fits = ~small & (knp.maximum(base, rounded) < float(np.iinfo(wanted).max))
    counts = knp.where(fits, base.astype(wanted) + offset.astype(int).astype(wanted), rounded.astype(wanted))
    return knp.where(mean >= 0, counts, ~scalar(0, wanted))


def _rarer_outcomes(key: Key, n: Array, p: Array, shape: Shape) -> Array:
    """Binomial draws for a whole `n` and p ≤ ½."""
    walk_key, reject_key = split(key)
    mean, odds = n * p, p / (1 - p)
    small = mean < _SMALL
    walked = _walk(
        walk_key,
        knp.broadcast_to(small & (mean > 0), shape),
        knp.exp(n * knp.log1p(-p)),
        lambda k: odds * (n - k + 1) / k,
    )

    base, spread = knp.floor(mean), knp.sqrt(mean * (1 - p))
    fraction, b = mean - base, 1.15 + 2.53 * spread

    def log_weight(j: Array) -> Array:
        # Successes and failures are as two Poisson counts, given that they sum to n.
        return _log_poisson(mean, j - fraction) + _log_poisson(n - mean, fraction - j)

    log_hat = log_weight(knp.floor(fraction + p)) + knp.log((2.83 + 5.1 / b) * spread)
    offset = _reject(
        reject_key,
        knp.broadcast_to(~small & knp.isfinite(mean), shape),
        0.0248 * b - 0.0873 + 0.01 * p,
        b,
        fraction + 0.5,
        lambda j: log_weight(j) - log_hat,
    )
    return knp.where(small, walked, base + offset)


def _holding(counts: DType, p: ArrayLike) -> DType:
    """The float to compute in: as wide as the dtype of the counts and as that of the chances."""
    return knp.result_type(dtypes.FLOAT32, dtypes.inexact(counts), knp.asarray(p).dtype)


def binomial(key: Key, n: ArrayLike, p: ArrayLike, shape: ShapeLike | None = None, dtype: DTypeLike = None) -> Array:
    """The successes, as floats, in ⌊n⌋ trials that each have the chance `p`. Impossible parameters give NaN."""
    wanted = result_dtype("binomial", dtype)
    shape, (trials, chance) = parameters("binomial", shape, _holding(wanted, p), *lax.stop_gradient((n, p)))
    valid = (trials >= 0) & (chance >= 0) & (chance <= 1)
    trials, rarer = knp.floor(trials), knp.minimum(chance, 1 - chance)
    counts = _rarer_outcomes(key, knp.where(valid & (rarer > 0), trials, 0), rarer, shape)
    counts = knp.where(chance <= 0.5, counts, knp.where(knp.isinf(trials), trials, trials - counts))
    return knp.where(valid, counts, knp.nan).astype(wanted)


def multinomial(
    key: Key,
    n: ArrayLike,
    p: ArrayLike,
    *,
    shape: ShapeLike | None = None,
    dtype: DTypeLike = None,
    unroll: int | bool = 1,
) -> Array:
    """How many of `n` trials fall to each category. The last axis of `p`, and of `shape`, is that of the categories.

    Each round shares the trials of every group of categories between its halves, so k categories take log₂ k rounds.
    """
    wanted = dtypes.canonical(float if dtype is None else dtype)
    working = _holding(wanted, p)
    trials, weights = (lax.stop_gradient(knp.asarray(x, working)) for x in (n, p))
    if not weights.ndim:
        raise ValueError("multinomial needs a vector of probabilities, one for each category, but got a scalar.")
    shape = result_shape("multinomial", shape, (*trials.shape, 1), weights.shape)
    batch, size = shape[:-1], shape[-1]
    rounds = max(size - 1, 0).bit_length()
    weights = knp.broadcast_to(weights, (*weights.shape[:-1], size))
    weights = knp.concatenate([weights, knp.zeros((*weights.shape[:-1], 2**rounds - size), working)], -1)
    counts = knp.broadcast_to(knp.floor(trials)[..., None], (*batch, 1))
    for number in range(rounds):
        halves = weights.reshape(*weights.shape[:-1], 2**number, 2, 2 ** (rounds - number - 1)).sum(-1)
        left, right = halves[..., 0], halves[..., 1]
        # The smaller share is the one that a float gives precisely.
        share = knp.where((left == 0) & (right == 0), 0, knp.minimum(left, right) / (left + right))
        fewer = binomial(fold_in(key, number), counts, share, counts.shape, working)
        first = knp.where(left < right, fewer, counts - fewer)
        counts = knp.stack([first, counts - first], -1).reshape(*batch, 2 ** (number + 1))
    return counts[..., :size].astype(wanted)
