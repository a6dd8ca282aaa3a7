"""Convolutions, and reductions over windows."""

import numpy as np

from tests.engine.cases.table import CUBE, MASK, case, real, whole

NHWC = ("NHWC", "HWIO", "NHWC")
SHUFFLED = ("aNbCc", "cOIba", "CbacN")
IMAGES = real(2, 5, 6, 3)


def convolution(name, x, w, *args, **options):
    return case(name, lambda m, x, w: m.lax.conv_general_dilated(x, w, *args, **options), x, w)


def small(*shape):
    """Small enough that sums of their products keep their digits in 16 bits."""
    return real(*shape, low=-0.7, high=0.7)


def distinct(*shape):
    """No two are equal even in bfloat16, so that no maximum is a tie."""
    return real(*shape, prepare=lambda x: x.real.ravel().argsort().reshape(x.shape) / 64 - 1)


def largest_and_its_label(m, x, labels):
    def larger(a, b):
        return m.np.where(a[0] >= b[0], a[0], b[0]), m.np.where(a[0] >= b[0], a[1], b[1])

    start = (np.array(-np.inf, x.dtype), np.int32(-1))
    return m.lax.reduce_window((x, labels), start, larger, (2, 3), (1, 2), "SAME")


def filter_gradient(m, x, w):
    return m.grad(lambda x, w: (m.lax.conv(x, w, (2,), "SAME") ** 2).sum(), (0, 1))(x, w)


def pooling_gradient(m, x):
    return m.grad(lambda x: (m.lax.reduce_window(x, -np.inf, m.lax.max, (2, 3), (1, 2), "SAME") ** 3).sum())(x)


CASES = [
    convolution("images", small(2, 5, 6, 3), small(3, 3, 3, 4), (1, 2), "SAME", dimension_numbers=NHWC),
    convolution("dilated and cut", small(2, 2, 5, 4), small(3, 2, 2, 3), (2, 1), [(-1, 2), (3, -2)], (2, 3), (3, 2)),
    convolution("feature groups", small(2, 4, 7), small(6, 2, 3), (2,), "SAME_LOWER", feature_group_count=2),
    convolution("batch groups", small(4, 2, 7), small(6, 2, 2), (1,), "VALID", batch_group_count=2),
    convolution("depthwise", small(1, 4, 4, 3), small(2, 2, 1, 3), (1, 1), "SAME", None, None, NHWC, 3),
    convolution("volumes", small(3, 2, 3, 2, 4), small(2, 3, 2, 1, 2), (1, 1, 2), "SAME", None, None, SHUFFLED),
    convolution("of integers", whole(2, 3, 9), whole(4, 3, 2), (1,), [(1, 1)]),
    case(
        "shorthands",
        lambda m, x, w: (
            m.lax.conv(x, w, (2,), "SAME"),
            m.lax.conv_with_general_padding(x, w, (1,), [(2, 1)], (2,), (2,)),
        ),
        small(2, 2, 5),
        small(3, 2, 2),
    ),
    case(
        "transposed",
        lambda m, x, w: (
            m.lax.conv_transpose(x, w, (2,), "SAME"),
            m.lax.conv_transpose(x, w, (3,), "VALID", (2,), transpose_kernel=True),
        ),
        small(2, 4, 2),
        small(3, 2, 2),
    ),
    case(
        "patches",
        lambda m, x, w: (
            m.lax.conv_general_dilated_patches(x, (2, 3), (2, 1), "SAME", dimension_numbers=NHWC),
            m.lax.conv_general_dilated_local(x, w, (2, 2), "VALID", (2, 2), dimension_numbers=NHWC),
        ),
        small(2, 5, 6, 3),
        small(2, 3, 12, 2),
    ),
    case("gradient", filter_gradient, small(2, 2, 5), small(3, 2, 3), tolerance=1e-4),
    case(
        "pooling",
        lambda m, x: (
            m.lax.reduce_window(x, -np.inf, m.lax.max, (1, 2, 2, 1), (1, 2, 2, 1)),
            m.lax.reduce_window(x, np.inf, m.lax.min, (1, 3, 3, 1), (1, 2, 1, 1), "SAME"),
        ),
        distinct(2, 5, 6, 3),
    ),
    case(
        "sums of windows",
        lambda m, x: (
            m.lax.reduce_window(x, 0.0, m.lax.add, (1, 3, 2, 1), (1, 1, 2, 2), "SAME"),
            m.lax.reduce_window(
                x, 0.0, m.np.add, (1, 2, 2, 1), None, [(0, 0), (2, -1), (1, 1), (0, 0)], (1, 2, 1, 1), (1, 1, 3, 1)
            ),
        ),
        IMAGES,
    ),
    case(
        "products of windows", lambda m, x: m.lax.reduce_window(x, 1.0, m.lax.mul, (2, 1, 2), (1, 1, 1), "SAME"), CUBE
    ),
    case(
        "windows of booleans",
        lambda m, x: (
            m.lax.reduce_window(x, False, m.lax.bitwise_or, (1, 2), (1, 1), "SAME"),
            m.lax.reduce_window(x, True, m.np.logical_and, (2, 2), (1, 3), "SAME"),
        ),
        MASK,
    ),
    case("windows of pytrees", largest_and_its_label, distinct(3, 7), whole(3, 7)),
    case("gradient of pooling", pooling_gradient, distinct(3, 7)),
    case(
        "reduce",
        lambda m, x: (
            m.lax.reduce(x, np.zeros((), x.dtype), m.lax.add, (0, 2)),
            m.lax.reduce(x, np.zeros((), x.dtype), lambda a, b: a + b + a * b, (2,)),
        ),
        small(3, 4, 5),
    ),
]
