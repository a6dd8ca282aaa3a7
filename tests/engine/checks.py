"""Comparisons that the engine's tests share."""

import numpy as np

import keel
from keel._core.dtypes import kind


def assert_same(actual, expected, tolerance=1e-5):
    """Equal shapes and dtypes; integers equal, and floats equal to rounding."""
    actual, expected = keel.tree.leaves(actual), keel.tree.leaves(expected)
    assert len(actual) == len(expected)
    for ours, theirs in zip(actual, expected, strict=True):
        assert (np.asarray(ours).shape, np.asarray(ours).dtype) == (ours.shape, ours.dtype)
        ours, theirs = np.asarray(ours), np.asarray(theirs)
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        if kind(ours.dtype) in "fc":
            wide = "float64" if kind(ours.dtype) == "f" else "complex128"
            np.testing.assert_allclose(ours.astype(wide), theirs.astype(wide), rtol=tolerance, atol=tolerance)
        else:
            np.testing.assert_array_equal(ours, theirs)


def check_derivatives(function, args, order):
    """Forward and reverse mode against central differences, and then the same of both derivatives. Needs float64."""
    rng = np.random.default_rng(order)

    def like(tree):
        def draw(leaf):
            first, second = rng.normal(size=(2, *np.shape(leaf)))
            return np.asarray(first + 1j * second if np.iscomplexobj(leaf) else first)

        return keel.tree.map(draw, tree)

    def inner(left, right):
        pairs = zip(keel.tree.leaves(left), keel.tree.leaves(right), strict=True)
        return sum(np.sum(np.multiply(np.asarray(a), np.asarray(b))).real for a, b in pairs)

    def moved(step):
        return function(*(np.asarray(x) + step * v for x, v in zip(args, direction, strict=True)))

    direction = like(tuple(args))
    numeric = keel.tree.map(lambda a, b: (np.asarray(a) - np.asarray(b)) / 2e-6, moved(1e-6), moved(-1e-6))
    assert_same(keel.jvp(function, args, direction)[1], numeric)
    value, pull = keel.vjp(function, *args)
    weights = like(value)
    np.testing.assert_allclose(inner(pull(weights), direction), inner(weights, numeric), rtol=1e-5, atol=1e-5)
    if order > 1:
        check_derivatives(lambda *xs: keel.jvp(function, xs, direction)[1], args, order - 1)
        check_derivatives(lambda *xs: keel.vjp(function, *xs)[1](weights), args, order - 1)


def kernel_count(function, *args):
    """How work is cut up depends on the number of threads, so that is fixed."""
    with keel.config.overriding("cpu_threads", 2):
        return keel.jit(function).lower(*args).compile().kernel_count
