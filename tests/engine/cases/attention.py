"""Dot-product attention."""

import numpy as np

from tests.engine.cases.table import case, real

QUERY, KEYS = real(2, 3, 4, 2, low=-1, high=1), real(2, 5, 2, 2, low=-1, high=1)
# The first query sees no key.
MASK = np.tri(3, 5, -1, dtype=bool)


def _with_lengths(m, q, k, v):
    lengths = {"query_seq_lengths": np.int32([3, 2]), "key_value_seq_lengths": np.int32([2, 5])}
    return m.nn.dot_product_attention(q, k, v, local_window_size=(1, 2), **lengths)


# JAX takes complex operands, but drops the imaginary parts of the scores before the softmax.
CASES = [
    case(
        "grouped heads, bias and mask",
        lambda m, q, k, v, bias: m.nn.dot_product_attention(q, k, v, bias, MASK, scale=0.3),
        *(QUERY, KEYS, KEYS, real(4, 3, 5)),
        without=("complex64",),
    ),
    case(
        "causal, one example",
        lambda m, q, k: m.nn.dot_product_attention(q[0], k[0], k[1], is_causal=True),
        *(QUERY, KEYS),
        without=("complex64",),
    ),
    case("lengths and a window", _with_lengths, QUERY, KEYS, KEYS, without=("complex64",)),
]
