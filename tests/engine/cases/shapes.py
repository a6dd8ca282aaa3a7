"""Making, reshaping, joining, padding and cutting arrays."""

import numpy as np

from tests.engine.cases.table import CUBE, MASK, X, case, complexes, real, whole

VECTOR, MATRIX, SQUARE = real(5), real(3, 4), real(4, 4)
BYTES = whole(3, 8, low=0, high=256, dtype="uint8")


def padded(m, x, modes, **options):
    return [m.np.pad(x, ((1, 2), (3, 0)), mode, **options) for mode in modes.split()]


def ends_set(vector, widths, axis, options):
    return vector.at[: widths[0]].set(options["value"] + axis).at[-1].set(vector.sum())


CASES = [
    case(
        "filled",
        lambda m, x, v: (
            (m.np.zeros_like(x), m.np.ones_like(x, "int8"), m.np.empty_like(x, shape=2), m.np.full_like(x, v)),
            (m.np.zeros(2), m.np.ones(2), m.np.empty(2), m.np.full((2, 3, 4), x), m.np.identity(3) @ x),
            (m.lax.full((2,), v), m.lax.full_like(x, v, shape=(2,)), m.lax.empty((0,), "int8"), m.lax.iota("int8", 3)),
        ),
        MATRIX,
        real(),
    ),
    case(
        "copies",
        lambda m, x: (m.np.copy(x), m.np.array(x, ndmin=3), m.np.asarray([x, x]), m.np.astype(x, x.dtype, copy=True)),
        MATRIX,
    ),
    case(
        "views of bytes",
        lambda m, b: (
            b.view("int32"),
            b.view("uint16").view("int8"),
            (b & 1).view(bool),
            (b & 63 | 32).view("complex64").view("uint32"),
        ),
        BYTES,
    ),
    case(
        "spaced",
        lambda m, a, b: (
            m.np.linspace(a, b, 4, retstep=True, axis=1),
            m.np.linspace(a, b, 3, endpoint=False),
            m.np.logspace(a, b, 3, base=2.0),
            m.np.geomspace(a, b, 4, axis=-1),
        ),
        real(3, low=0.5),
        real(low=0.5),
    ),
    case(
        "grids",
        lambda m, x, y: (
            m.np.meshgrid(x, y, x),
            m.np.meshgrid(x, y, sparse=True, indexing="ij"),
            m.np.fromfunction(lambda i, j: x[i] * j, (5, 2), dtype=int),
            (m.np.r_[x, 1, y], m.np.c_[x, x], m.np.mgrid[:2, 0:1:3j], m.np.ogrid[1:3, :2], m.np.indices((2, 3))),
            (m.np.vander(x), m.np.vander(y, 4, increasing=True), x[m.np.s_[1::2]], x[m.np.index_exp[:2]]),
        ),
        VECTOR,
        real(3),
    ),
    case(
        "flat positions",
        lambda m, i, j: (
            m.np.unravel_index(i * j, (3, 4, 2)),
            [m.np.ravel_multi_index((i, j), (4, 5), mode, order) for mode, order in [("clip", "C"), ("wrap", "F")]],
            m.np.ix_(i, j),
        ),
        whole(19),
        whole(19),
    ),
    case(
        "reordered axes",
        lambda m, x: (
            (
                m.np.reshape(x, (6, -1), "F"),
                m.np.ravel(x, "F"),
                m.np.permute_dims(x, (1, 2, 0)),
                m.np.rollaxis(x, 2, 1),
            ),
            (m.np.matrix_transpose(x), m.np.swapaxes(x, 0, 1), m.np.fliplr(x), m.np.flipud(x)),
            [m.np.rot90(x, k, (2, 0)) for k in range(4)],
        ),
        CUBE,
    ),
    case(
        "added axes",
        lambda m, x: (
            (m.np.atleast_1d(x[0], x), m.np.atleast_2d(x), m.np.atleast_3d(x), m.np.broadcast_arrays(x, x[:2, None])),
            (m.np.squeeze(m.np.expand_dims(x, (0, -1)), 0), x * m.np.size(x) * m.np.ndim(x) * m.np.shape(x)[0]),
        ),
        VECTOR,
    ),
    case(
        "joined",
        lambda m, x, y: (
            (m.np.concat([x, y]), m.np.hstack([x.T, y.T]), m.np.vstack([x, y[0]]), m.np.dstack([x, x])),
            (m.np.column_stack([x, y[:3, 0]]), m.np.append(x, y), m.np.block([[x, x], [y, y]])),
        ),
        MATRIX,
        SQUARE,
    ),
    case(
        "parted",
        lambda m, x: (
            m.np.array_split(x, 3, -1),
            m.np.hsplit(x, 2),
            m.np.vsplit(x, [1]),
            m.np.dsplit(x, [2, 2]),
            m.np.unstack(x),
        ),
        CUBE,
    ),
    case(
        "repeated",
        lambda m, x: (
            (m.np.tile(x, 2), m.np.tile(x, (2, 1, 3)), m.np.resize(x, (5, 5)), m.np.repeat(x, 2), x.repeat(3, 0)),
            m.np.repeat(x, np.array([2, 0, 1, 3]), 1),
        ),
        MATRIX,
    ),
    case(
        "repeated by traced counts",
        lambda m, x, n: m.np.repeat(x, n, 1, total_repeat_length=7),
        MATRIX,
        whole(4, low=0, high=4),
    ),
    case(
        "rolled",
        lambda m, x, n: (m.np.roll(x, 7), m.np.roll(x, (1, -2), (0, 2)), m.np.roll(x, n, (1, 2)), m.np.roll(x, n[0])),
        CUBE,
        whole(2),
    ),
    case(
        "inserted",
        lambda m, x, v, i: (
            m.np.insert(x, 1, v, 1),
            m.np.insert(x, i, v, 1),
            m.np.insert(x, i[0], v),
            m.np.insert(x, slice(2), 7, 0),
        ),
        MATRIX,
        real(3),
        whole(3, low=-4, high=5),
    ),
    case(
        "deleted",
        lambda m, x, i: (
            (m.np.delete(x, -1, 0), m.np.delete(x, slice(None, None, 3)), m.np.delete(x, np.array([0, 3, 3]), 1)),
            m.np.delete(x, i, 1, assume_unique_indices=True),
        ),
        X,
        whole(3, low=0, high=5, prepare=lambda i: i + np.array([6, -5, 0])),
    ),
    case(
        "packed bits",
        lambda m, mask, b: (
            m.np.packbits(mask),
            m.np.packbits(mask, 0, "little"),
            m.np.unpackbits(b),
            m.np.unpackbits(b, 0, -3, "little"),
        ),
        MASK,
        BYTES,
    ),
    case(
        "padded with values",
        lambda m, x, v: (
            padded(m, x, "constant"),
            padded(m, x, "constant", constant_values=v),
            padded(m, x, "linear_ramp", end_values=(1, -1)),
            m.np.pad(x, 1, ends_set, value=v[0, 0]),
        ),
        MATRIX,
        real(2, 2),
    ),
    case(
        "padded with copies",
        lambda m, x: (
            padded(m, x, "edge wrap reflect symmetric"),
            padded(m, x, "reflect symmetric", reflect_type="odd"),
        ),
        real(3, 2),
    ),
    case(
        "padded with statistics", lambda m, x: padded(m, x, "maximum minimum mean median", stat_length=(2, 3)), MATRIX
    ),
    case(
        "diagonals",
        lambda m, x, v: (
            (m.np.diagonal(x), m.np.diagonal(x, -1, 2, 0), m.np.trace(x, 1, 1, 2), m.np.diag(x[0], 2)),
            (
                m.np.diag(v),
                m.np.diag(v, -2),
                m.np.diagflat(x[0, :2, :2], 1),
                m.np.fill_diagonal(x[0], v[:3], inplace=False),
            ),
        ),
        CUBE,
        VECTOR,
    ),
    case(
        "triangles",
        lambda m, x, k: (m.np.tril(x), m.np.triu(x, 1), m.np.tri(3, 4, k), m.np.eye(3, 4, k), m.np.trace(x, k)),
        CUBE,
        whole(low=-2, high=3),
    ),
    case(
        "indices of triangles",
        lambda m, x: (
            (x[m.np.tril_indices(4, -1)], x[m.np.triu_indices(3, 1, 4)], x[m.np.diag_indices(3)]),
            (x[m.np.tril_indices_from(x)], x[m.np.triu_indices_from(x, 2)], x[m.np.diag_indices_from(x)]),
            x[m.np.mask_indices(4, m.np.triu, 1, size=6)],
        ),
        SQUARE,
    ),
    case(
        "lax shapes",
        lambda m, x: (
            (m.lax.broadcast(x, (2,)), m.lax.broadcast_to_rank(x, 4), m.lax.broadcast_like(x[0], x)),
            (m.lax.squeeze(m.lax.expand_dims(x, (0, 2)), (0,)), m.lax.collapse(x, 1), m.lax.tile(x, (1, 2, 1))),
            (m.lax.reshape(x, (5, 12), (2, 0, 1)), m.lax.transpose(x, (1, 0, 2)), m.lax.rev(x, (0, 2))),
        ),
        CUBE,
    ),
    case(
        "lax pieces",
        lambda m, x: (
            (m.lax.slice_in_dim(x, -4, None, 2, 2), m.lax.index_in_dim(x, -1, 1, False), m.lax.split(x, (1, 3), 1)),
            (m.lax.stack(m.lax.unstack(x, 1), 2), m.lax.concatenate([x, x], 1), m.lax.slice(x, (0, 1, 2), (2, 3, 4))),
        ),
        CUBE,
    ),
    case(
        "complex padding and diagonals", lambda m, z: (m.np.diag(m.np.pad(z, 1, "wrap")), m.np.triu(z)), complexes(3, 3)
    ),
]
