"""x × y + z with one rounding, from operations that each round. JAX's `uniform` gets this from the processor."""

import numpy as np

from keel import lax
from keel import numpy as knp
from keel._core import dtypes
from keel._core.array import Array


def _halves(x: Array) -> tuple[Array, Array]:
    """The leading half of the digits, and the rest."""
    unsigned = np.dtype(f"uint{x.dtype.itemsize * 8}")
    dropped = dtypes.finfo(x.dtype).nmant // 2 + 1
    leading = lax.bitcast_convert_type(lax.bitcast_convert_type(x, unsigned) >> dropped << dropped, x.dtype)
    return leading, x - leading


def fused_multiply_add(x: Array, y: Array, z: Array) -> Array:
    """Products of halves are exact, so it does not matter whether a compiler fuses them with the sums."""
    (x_high, x_low), (y_high, y_low) = _halves(x), _halves(y)
    total, error = z, x_low * y_low
    for product in (x_high * y_high, x_high * y_low, x_low * y_high):
        # Knuth's two-sum finds what an addition rounds away.
        before, total = total, total + product
        added = total - before
        error = error + ((before - (total - added)) + (product - added))
    return knp.where(knp.isfinite(error), total + error, x * y + z)
