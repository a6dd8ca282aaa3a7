"""Products, einsum, polynomials and functions that apply functions."""

import numpy as np

from tests.engine.cases.table import CUBE, MASK, X, case, complexes, real, whole

VECTOR, MATRIX = real(5), real(4, 5)
SMALL_INTEGERS = whole(4, 5, low=-128, high=128, dtype="int8")


def einsums(name, subscripts, *operands):
    return case(f"einsum {name}", lambda m, *xs: [m.np.einsum(one, *xs) for one in subscripts.split()], *operands)


def centred(m):
    return m.np.vectorize(lambda a, v: (a @ v - v.mean(), a.sum()), signature="(m,n),(n)->(m),()")


CASES = [
    case(
        "of vectors",
        lambda m, x, y, v: (
            m.np.dot(x, y.T),
            m.np.inner(x, y),
            m.np.vdot(y, y),
            m.np.vecdot(x, y),
            m.np.matmul(v, x.mT),
        ),
        CUBE,
        MATRIX,
        VECTOR,
    ),
    case(
        "of matrices and vectors",
        lambda m, x, v: (m.np.matvec(x, v), m.np.matvec(x[0], v), m.np.vecmat(v, x.mT), m.np.vecmat(v, x[0].T)),
        CUBE,
        real(2, 1, 5),
    ),
    case(
        "with conjugates",
        lambda m, a, b: (m.np.vdot(a, b), m.np.vecdot(a, b, axis=0), m.np.vecmat(a, b.T), m.np.einsum("ij,kj", a, b)),
        complexes(2, 3),
        complexes(2, 3),
    ),
    case(
        "kron and cross",
        lambda m, a, b: (
            m.np.kron(a, b),
            m.np.kron(a[0], b),
            m.np.cross(a, b, axisb=0, axisc=0),
            m.np.cross(a[:, :2], b[:2].T),
        ),
        real(2, 3),
        real(3, 2),
    ),
    case(
        "in a wider dtype",
        lambda m, a, b: (
            m.np.dot(a, b.T, preferred_element_type="int32"),
            m.np.einsum("ij,ij->i", a, b, preferred_element_type="int32"),
            m.np.tensordot(a, b, precision="highest", preferred_element_type="float32"),
        ),
        SMALL_INTEGERS,
        SMALL_INTEGERS,
    ),
    case("of booleans", lambda m, a, b: (a.T @ b, m.np.einsum("ij,ij->j", a, b), m.np.einsum("ij->j", a)), MASK, MASK),
    case(
        "of lax",
        lambda m, x, v: (m.lax.dot(x[0], v), m.lax.batch_matmul(x, x.mT, m.lax.Precision.HIGHEST)),
        CUBE,
        VECTOR,
    ),
    einsums("of one", "iji iji->ij iji->j ijk->kji ...k->k i...i->... kji", real(3, 4, 3)),
    einsums(
        "of two",
        "bij,bjk->bik bij,bjk->kbi ...ij,...jk bij,bjk-> bij,cjk->ck bij,bjk->ijk",
        real(2, 3, 4),
        real(2, 4, 3),
    ),
    einsums("broadcast", "bij,bij->bj ...j,...j->... bij,bkj->ik", real(1, 3, 4), real(2, 3, 1)),
    einsums("of many", "ij,jk,k,l->il ij,jk,k,k", real(3, 4), MATRIX, VECTOR, VECTOR),
    case("einsum interleaved", lambda m, x, y: m.np.einsum(x, [..., 1, 0], y, [1, 7], [7, ..., 0]), CUBE, MATRIX),
    case(
        "vectorize",
        lambda m, x, v: (centred(m)(x, v), m.np.vectorize(lambda a, n, b: a**n * b, excluded={1})(x, 2, v[:, None])),
        CUBE,
        real(2, 1, 5),
    ),
    case(
        "along axes",
        lambda m, x: (
            m.np.apply_along_axis(lambda v, n: m.np.outer(v, v[:n]), 1, x, 2),
            m.np.apply_along_axis(m.np.sum, -1, x),
            m.np.apply_over_axes(m.np.sum, x, [0, 2]),
        ),
        CUBE,
    ),
    case(
        "by regions",
        lambda m, x, y: (
            m.np.select([x > 1, x > y], [x * y, y], -x),
            m.np.piecewise(x, [x < -1, x > 0], [2, m.np.sqrt, lambda v: v * y]),
        ),
        X,
        real(),
    ),
    case(
        "polynomial arithmetic",
        lambda m, p, q: (
            m.np.polyval(p, q),
            m.np.polyadd(p, q),
            m.np.polysub(q, p),
            m.np.polymul(p, q),
            m.np.polydiv(p, q),
        ),
        VECTOR,
        real(3, low=1, high=1.5),
        tolerance=1e-4,
    ),
    case("a long polynomial", lambda m, p, x: m.np.polyval(p, x, unroll=2), real(70), real(3, low=-0.6, high=0.6)),
    case(
        "polynomial calculus",
        lambda m, p, k: (m.np.polyder(p), m.np.polyder(p, 3), m.np.polyint(p), m.np.polyint(p, 2, k), m.np.poly(p[:3])),
        VECTOR,
        real(2),
    ),
    case(
        "polyfit",
        lambda m, x, y, w: (m.np.polyfit(x, y, 1, w=w), m.np.polyfit(x, y[:, 0], 2, cov=True)),
        real(6, low=-0.2, high=0.2, prepare=lambda x: x + np.arange(6) - 2.5),
        real(6, 2),
        real(6, low=0.5),
        tolerance=1e-4,
    ),
    case(
        "roots",
        # Sums of powers of the roots do not depend on their order.
        lambda m, p: [(m.np.roots(p, strip_zeros=False) ** n).sum() for n in (1, 2)],
        real(4, low=1),
        tolerance=1e-4,
    ),
]
