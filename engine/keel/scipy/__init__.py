"""SciPy's functions on keel arrays, under the names of `jax.scipy`."""

from keel.scipy import linalg, special

__all__ = ["linalg", "special"]
