"""A case is a small program, written once for keel and for JAX, with the operands that it takes."""

import functools
from collections.abc import Callable
from types import SimpleNamespace
from typing import NamedTuple

import ml_dtypes  # noqa: F401  It gives NumPy the name "bfloat16".
import numpy as np

import keel
from keel._primitives.threefry import threefry_p


def library(top, threefry):
    """What a case gets as its first argument: the package, with `np` and `special` for short."""
    public = {name: getattr(top, name) for name in keel.__all__ if hasattr(top, name)}
    return SimpleNamespace(**public, np=top.numpy, special=top.scipy.special, threefry=threefry)


MODULES = "numpy numpy.linalg numpy.fft lax nn ops random scipy.special scipy.linalg"
KEEL = library(keel, lambda *words: threefry_p.bind(*words))


@functools.cache
def jax_library():
    """Imported on first use, since the cases also run on machines that have a GPU and no JAX."""
    import jax.extend.random
    import jax.scipy.linalg
    import jax.scipy.special

    return library(jax, jax.extend.random.threefry2x32_p.bind)


# Most of the time of these tests goes to compiling JAX's side.
QUICKLY = {"xla_backend_optimization_level": 0}


class Operand(NamedTuple):
    shape: tuple[int, ...]
    dtype: str = "float"
    """"float" and "complex" take their width from the test."""
    low: float = -2
    high: float = 2
    prepare: Callable = lambda x: x
    """Turns the random NumPy array into a valid operand, such as a sorted or a well-conditioned one."""

    def sample(self, rng, floats):
        if self.dtype not in ("float", "complex"):
            return np.asarray(self.prepare(rng.integers(self.low, self.high, self.shape)), self.dtype)
        values = rng.uniform(self.low, self.high, self.shape)
        if self.dtype == "complex" or floats.startswith("complex"):
            values = values + 1j * rng.uniform(self.low, self.high, self.shape)
            floats = "complex128" if floats in ("float64", "complex128") else "complex64"
        return np.asarray(self.prepare(values), floats)


class Case(NamedTuple):
    name: str
    function: Callable
    operands: tuple[Operand, ...]
    tolerance: float = 1e-5
    order: int = 2
    """How far its derivatives are checked. Less than 2 only where JAX's go no further."""
    without: tuple[str, ...] = ()
    """Dtypes, of float16, bfloat16 and complex64, in which JAX runs it but is no oracle. Say why in a comment."""

    def ours(self, *args):
        return self.function(KEEL, *map(keel.numpy.asarray, args))

    def theirs(self, *args):
        return jax_library().jit(lambda *xs: self.function(jax_library(), *xs), compiler_options=QUICKLY)(*args)

    def sample(self, seed=0, floats="float32"):
        rng = np.random.default_rng(seed)
        return [operand.sample(rng, floats) for operand in self.operands]


def real(*shape, **options):
    return Operand(shape, **options)


def complexes(*shape, **options):
    return Operand(shape, "complex", **options)


def whole(*shape, low=-9, high=10, dtype="int32", **options):
    return Operand(shape, dtype, low, high, **options)


def case(name, function, *operands, **options):
    return Case(name, function, operands, **options)


def named(module, names, *operands, suffix="", **options):
    """A case for each of these functions of a module, such as "np" or "np.linalg"."""

    def call(path):
        def function(m, *xs):
            for part in path.split("."):
                m = getattr(m, part)
            return m(*xs)

        return function

    return [case(f"{module}.{name}{suffix}", call(f"{module}.{name}"), *operands, **options) for name in names.split()]


# 19 is more than one vector and not a whole number of them.
X, CUBE, INTS = real(2, 19), real(3, 4, 5), whole(2, 19)
POSITIVE, UNIT = real(2, 19, low=0.5, high=3), real(2, 19, low=-0.99, high=0.99)
MASK, WORDS = whole(2, 19, low=0, high=2, dtype="bool"), whole(19, low=0, high=2**32, dtype="uint32")
