"""Reading and updating by index."""

import numpy as np

from tests.engine.cases.table import CUBE, POSITIVE, X, case, real, whole

ROW, MATRIX, START = real(6), real(4, 5), whole(low=-6, high=7)
# Seven indices into four rows always repeat, and some of the wild ones are out of range.
REPEATED, WILD = whole(7, low=-4, high=4), whole(7, low=-7, high=7)


def each_update(m, x, i, v, **options):
    at = x.at[i]
    return [update(v, **options) for update in (at.set, at.add, at.subtract, at.multiply, at.min, at.max)]


def windows(m, x, i):
    numbers = m.lax.GatherDimensionNumbers((0, 3), (1,), (2, 1))
    paired = m.lax.GatherDimensionNumbers((2,), (1,), (1,), (0,), (1,))
    return (
        m.lax.gather(x, i, numbers, (2, 1, 3), mode="clip"),
        m.lax.gather(x, i, numbers, (3, 1, 2), mode="fill", fill_value=7),
        m.lax.gather(x, i[..., :1], paired, (1, 1, 4), mode="clip"),
    )


def scattered_windows(m, x, i, v):
    numbers, lax = m.lax.ScatterDimensionNumbers((0, 2), (0,), (0, 2)), m.lax
    scatters = lax.scatter, lax.scatter_add, lax.scatter_sub, lax.scatter_mul, lax.scatter_min, lax.scatter_max
    return [scatter(x, i, v, numbers) for scatter in scatters], lax.scatter_add(x, i, v, numbers, mode="clip")


def segments(m, x, ids):
    sums, products = m.ops.segment_sum(x, ids, 3), m.ops.segment_prod(x, ids, 3, mode="clip")
    return sums, products, m.np.maximum(m.ops.segment_max(x, ids, 3), -9), m.np.minimum(m.ops.segment_min(x, ids, 3), 9)


CASES = [
    case("scalar indices", lambda m, x, i: (x[i], x[1:, i], x[None, i, ..., -i]), CUBE, START),
    case("masks", lambda m, x: (x[np.array([True, False, True])], x[:, True, np.eye(4, 5) > 0], x[False]), CUBE),
    case("get", lambda m, x, i: (x.at[i].get(mode="clip"), x.at[1:, i].get(mode="fill", fill_value=3)), MATRIX, WILD),
    case("update rows", each_update, MATRIX, WILD, real(7, 5)),
    case("update wide rows", lambda m, x, i, v: each_update(m, x, i, v)[:2], X, whole(3, low=-3, high=3), real(3, 19)),
    case("update clipped", lambda m, *xs: each_update(m, *xs, mode="clip")[:2], MATRIX, WILD, real(5)),
    case("update one row", each_update, MATRIX, START, real(5)),
    case("update slices", lambda m, x, v: each_update(m, x, np.s_[1, ::-2, None, 1:4], v), CUBE, real(2, 1, 3)),
    case("update apart", lambda m, x, i, v: each_update(m, x, np.s_[i, 1::2, -i], v)[:2], CUBE, WILD, real(7, 2)),
    case("update columns", lambda m, x, i, v: each_update(m, x, np.s_[1:, i], v)[:2], MATRIX, WILD, real(3, 7)),
    case("update integers", each_update, whole(6), WILD, whole(7)),
    case("update booleans", lambda m, i: m.np.zeros(9, bool).at[i].set(True).at[i // 2].min(i > 0), WILD),
    case(
        "divide and power",
        lambda m, x, i, v: (x.at[:, i].divide(v), x.at[0, i].power(v)),
        POSITIVE,
        REPEATED,
        real(7, low=0.5, high=1.2),
    ),
    # JAX has no derivative for `apply`.
    case("apply", lambda m, x, i: (x.at[i].apply(m.np.sin), x.at[::2].apply(m.np.exp)), ROW, WILD, order=0),
    case(
        "dynamic_slice",
        lambda m, x, i, j: (
            m.lax.dynamic_slice(x, (1, i, j), (1, 2, 3)),
            m.lax.dynamic_slice_in_dim(x, j, 2, -1, allow_negative_indices=False),
            m.lax.dynamic_index_in_dim(x, i, 1, keepdims=False),
        ),
        CUBE,
        START,
        START,
    ),
    case(
        "dynamic_update_slice",
        lambda m, x, v, i, j: (
            m.lax.dynamic_update_slice(x, v[:, :2, :3], (1, i, j)),
            m.lax.dynamic_update_slice_in_dim(x, v, i, 0),
            m.lax.dynamic_update_index_in_dim(x, v[0], j, 0),
        ),
        CUBE,
        real(2, 4, 5),
        START,
        START,
    ),
    case("gather windows", windows, CUBE, whole(2, 3, 2, low=-1, high=5)),
    case("scatter windows", scattered_windows, CUBE, whole(5, 2, low=-1, high=4), real(3, 5, 2)),
    case("index_take", lambda m, x, i: m.lax.index_take(x, (i, i * 2), (0, 2)), CUBE, WILD),
    case("choose", lambda m, i, x, y: m.np.choose(i, [x, y, 2 * x], mode="wrap"), whole(5), MATRIX, real()),
    case(
        "put and place",
        lambda m, x, i, v: (
            m.np.put(x, i, v, "wrap", inplace=False),
            m.np.put_along_axis(x, i[None], v[0], 1, inplace=False),
            m.np.place(x, x.real > 0, v, inplace=False),
        ),
        MATRIX,
        WILD,
        real(3),
    ),
    case("segments", segments, real(7, 2), whole(7, low=-1, high=4)),
]
