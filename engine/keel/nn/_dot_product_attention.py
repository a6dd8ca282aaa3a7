"""Scaled dot-product attention, as a function of arrays."""

import functools
import math
from collections.abc import Callable
from typing import Any

from keel import lax
from keel import numpy as knp
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array
from keel._core.types import Shape
from keel._primitives.promotion import promote
from keel._primitives.widening import widen
from keel.nn._functions import logsumexp, softmax


def scores_of(query: Array, key: Array, scale: float | None = None) -> Array:
    """(..., T, heads, H) and (..., S, heads, H) → (..., heads, T, S), in at least float32."""
    factor = 1 / math.sqrt(query.shape[-1]) if scale is None else scale
    return knp.einsum("...tnh,...snh->...nts", widen(query), widen(key)) * factor


def hidden(scores: Array, allowed: Array | None) -> Array:
    """Scores that are not allowed become very low, but finite, so that a row of nothing else gives no NaN."""
    return scores if allowed is None else knp.where(allowed, scores, -0.7 * float(dtypes.finfo(scores.dtype).max))


def mixed(weights: Array, value: Array) -> Array:
    """(..., heads, T, S) and (..., S, heads, H) → (..., T, heads, H)."""
    return knp.einsum("...nts,...snh->...tnh", weights.astype(value.dtype), value)


def all_of(masks: list[Array]) -> Array | None:
    both: Callable[[Array, Array], Array] = knp.logical_and
    return functools.reduce(both, masks) if masks else None


def for_scores(owner: str, name: str, given: ArrayLike, shape: Shape) -> Array:
    """A mask or a bias, checked against the shape of the scores."""
    array = as_array(given)
    pairs = zip(reversed(array.shape), reversed(shape), strict=False)
    if array.ndim > len(shape) or any(size not in (1, wanted) for size, wanted in pairs):
        raise ValueError(
            f"{owner} needs {name} in a shape that broadcasts to (..., heads, queries, keys) = {shape}, but got "
            f"{array.shape}. For one that all heads share, add their axis with [..., None, :, :]."
        )
    if "mask" in name and array.kind != "b":
        raise TypeError(f"{owner} needs booleans as {name}, true where a query may see a key, but got {array.dtype}.")
    return array


def _within(lengths: ArrayLike, name: str, batch: int, steps: int) -> Array:
    given = as_array(lengths)
    if given.shape != (batch,) or given.kind not in "iu":
        raise ValueError(f"dot_product_attention needs {batch} integers as {name}, one an example, not {given.type}.")
    return knp.arange(steps) < given[:, None]


def dot_product_attention(
    query: ArrayLike,
    key: ArrayLike,
    value: ArrayLike,
    bias: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    *,
    scale: float | None = None,
    is_causal: bool = False,
    query_seq_lengths: ArrayLike | None = None,
    key_value_seq_lengths: ArrayLike | None = None,
    local_window_size: int | tuple[int, int] | None = None,
    implementation: str | None = None,
    return_residual: bool = False,
) -> Any:
    """softmax(query · keyᵀ · scale + bias) · value, for each head. `scale` is 1 / √H unless it is given.

    `query` is (B, T, N, H), and `key` and `value` are (B, S, K, H), where K divides N; B may be left out. `bias` and
    `mask` broadcast to (B, N, T, S). `local_window_size` is how many keys a query sees before and after its own place.
    A query that may see no key gets the mean of all values, and one beyond `query_seq_lengths` zeros.
    `return_residual` adds the logarithm of the softmax's denominator, (B, T, N). `implementation` has no effect.
    """
    q, k, v = given = promote(query, key, value, inexact=True)
    if all(x.ndim in (3, 4) for x in given):
        q, k, v = (x if x.ndim == 4 else x[None] for x in given)
    if q.ndim != 4 or k.ndim != 4 or k.shape != v.shape or q.shape[::3] != k.shape[::3] or q.shape[2] % k.shape[2]:
        raise ValueError(
            "dot_product_attention needs a query of shape (B, T, N, H), and a key and a value of shape (B, S, K, H) "
            f"where K divides N, but got {', '.join(str(x.shape) for x in given)}."
        )
    if k.shape[2] != q.shape[2]:
        k, v = (knp.repeat(x, q.shape[2] // x.shape[2], axis=2) for x in (k, v))
    scores, masks = scores_of(q, k, scale), []
    batch, _, queries, keys = scores.shape
    if bias is not None:
        scores = scores + for_scores("dot_product_attention", "bias", bias, scores.shape).astype(scores.dtype)
    if mask is not None:
        masks.append(for_scores("dot_product_attention", "mask", mask, scores.shape))
    if is_causal:
        masks.append(knp.tri(queries, keys, dtype=bool))
    if local_window_size is not None:
        before, after = (local_window_size,) * 2 if isinstance(local_window_size, int) else local_window_size
        masks.append(knp.tri(queries, keys, after, dtype=bool) & ~knp.tri(queries, keys, -before - 1, dtype=bool))
    if key_value_seq_lengths is not None:
        masks.append(_within(key_value_seq_lengths, "key_value_seq_lengths", batch, keys)[:, None, None, :])
    asked = None if query_seq_lengths is None else _within(query_seq_lengths, "query_seq_lengths", batch, queries)
    scores = hidden(scores, all_of(masks if asked is None else [*masks, asked[:, None, :, None]]))
    output = mixed(softmax(scores), v)
    output = knp.reshape(output if asked is None else knp.where(asked[..., None, None], output, 0), given[0].shape)
    if not return_residual:
        return output
    residual = knp.swapaxes(logsumexp(lax.stop_gradient(scores), -1), 1, 2).astype(output.dtype)
    return output, knp.reshape(residual, output.shape[:-1])
