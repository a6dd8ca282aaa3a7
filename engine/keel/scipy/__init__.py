"""SciPy's functions on keel arrays, under the names of `jax.scipy`."""

from keel.scipy import special

__all__ = ["special"]
