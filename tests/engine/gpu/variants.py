"""The forms in which the primitive suite runs a case, joined into few programs since each takes long to compile."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import keel
from keel import lax, nn
from keel import numpy as knp

OTHER_DTYPES = {"float16": 2e-2, "bfloat16": 1.5e-1, "complex64": 2e-4}


class Variant(NamedTuple):
    function: Callable
    args: list
    tolerance: float


def in_32_bits(case):
    """As it is, mapped, and in each other dtype that it accepts."""
    batch = [np.stack(column, -1) for column in zip(*map(case.sample, range(3)), strict=True)]
    variants = [
        Variant(case.ours, case.sample(), case.tolerance),
        Variant(keel.vmap(case.ours, -1), batch, case.tolerance),
    ]
    for floats, tolerance in OTHER_DTYPES.items() if any(x.dtype == "float" for x in case.operands) else ():
        args = case.sample(floats=floats)
        try:
            keel.eval_shape(case.ours, *args)
        except (TypeError, ValueError):
            continue
        variants.append(Variant(case.ours, args, max(tolerance, case.tolerance)))
    return variants


def in_64_bits(case):
    """With its gradient. It needs `enable_x64`."""
    args = case.sample(floats="float64")
    moving = [n for n, arg in enumerate(args) if arg.dtype.kind in "fc" and case.order]

    def there_and_back(*args):
        def floats_only(*floats):
            given = dict(zip(moving, floats, strict=True))
            results = keel.tree.leaves(case.ours(*(given.get(n, arg) for n, arg in enumerate(args))))
            return [result for result in results if result.dtype.kind in "fc"]

        value, pull = keel.vjp(floats_only, *(args[n] for n in moving))
        return value, pull(value)

    return [Variant(there_and_back if moving else case.ours, args, case.tolerance * 1e-5)]


def joined(variants):
    """One function for them all, and its argument."""
    return lambda each: [v.function(*args) for v, args in zip(variants, each, strict=True)], [v.args for v in variants]


def _reductions(x):
    return [(x.mean(axis), x.argmax(axis), (x > 3).any(axis), nn.softmax(x, axis)) for axis in (None, *range(x.ndim))]


def _updates(x, values):
    """Many threads meet in each element. The values are whole, so their order does not matter."""
    rows = values.argmax(1) % 5
    typed = [(knp.round(x).astype(dtype), knp.sign(values).astype(dtype)) for dtype in ("float32", "float16", "int8")]
    return [getattr(x.at[rows], name)(values) for x, values in typed for name in ("set", "add", "max")]


def _attention(q, k, v):
    return keel.grad(lambda qkv: knp.sin(nn.dot_product_attention(*qkv, is_causal=True)).sum())((q, k, v))


def _convolution(x, w):
    def loss(x, w):
        y = lax.conv_general_dilated(x, w, (2, 2), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
        return lax.reduce_window(knp.tanh(y / 8), 0.0, lax.add, (1, 3, 3, 1), (1, 2, 2, 1), "SAME").sum()

    return keel.grad(loss, (0, 1))(x, w)


def _products(x, y):
    pairs = [(knp.sign(x).astype(dtype), knp.sign(y).astype(dtype)) for dtype in ("float32", "float16", "bfloat16")]
    return [(x @ y, y.T @ x.T, x[1:, 2:] @ y[2:, 1:]) for x, y in pairs]


# The cases are too small for reductions across warps and blocks, for shared memory, and for cuBLAS.
LARGER = {
    "one long row": (_reductions, [(100_003,)]),
    "rows and columns": (_reductions, [(131, 1003)]),
    "transposes": (lambda x: (x.T, x.reshape(7, 29, 67).transpose(0, 2, 1) + 1), [(203, 67)]),
    "updates": (_updates, [(7, 9), (300, 9)]),
    "attention": (_attention, [(2, 37, 3, 16)] * 3),
    "convolution": (_convolution, [(3, 15, 13, 5), (3, 3, 5, 12)]),
    "products": (_products, [(37, 67), (67, 29)]),
}
