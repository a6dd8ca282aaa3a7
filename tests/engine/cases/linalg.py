"""Linear algebra. Vectors whose signs are arbitrary are compared through products in which the signs cancel."""

import numpy as np

from tests.engine.cases.table import case, complexes, real, whole


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def spread(x):
    """Well conditioned, with eigenvalues and singular values far apart, and with rows that LU must exchange."""
    m, n = x.shape[-2:]
    return x / 8 + np.eye(m, n)[::-1] * (1 + np.arange(n)) * 0.8


def definite(x):
    return (x + adjoint(x)) / 16 + np.diag(1.0 + np.arange(x.shape[-1]))


def dominant(x):
    return x / 8 + np.diag(1.0 + np.arange(x.shape[-1]))


SQUARES, DEFINITE = real(2, 3, 3, prepare=spread), real(2, 3, 3, prepare=definite)
DOMINANT, TALL, WIDE = real(3, 3, prepare=dominant), real(4, 3, prepare=spread), real(3, 4, prepare=spread)
VECTOR, COLUMNS = real(3), real(3, 2)


def spectral_function(m, a):
    w, v = m.np.linalg.eigh(a)
    return w, (v * m.np.sqrt(w)[..., None, :]) @ adjoint(v)


def singular_function(m, a):
    u, s, vh = m.np.linalg.svd(a, full_matrices=False)
    return s, (u * m.np.sqrt(s)[..., None, :]) @ vh, (u * s[..., None, :]) @ adjoint(u)


def eigenvectors(m, a):
    w, v = m.np.linalg.eig(a)
    return (v * w**2) @ m.np.linalg.inv(v)


def orders(m, x, choices, **options):
    return [m.np.linalg.norm(x, order, **options) for order in choices]


def triangular(m, a, b):
    solve = m.scipy.linalg.solve_triangular
    return solve(a, b), solve(a, b[:, 0], "T", lower=True), solve(a, b, 2, unit_diagonal=True)


def factored(m, a, b):
    factors = m.scipy.linalg.lu_factor(a)
    return factors, m.scipy.linalg.lu_solve(factors, b), m.scipy.linalg.lu_solve(factors, b[:, 0], 2)


def linalg(name, function, *operands, **options):
    return case(name, function, *operands, **{"tolerance": 5e-5, **options})


CASES = [
    linalg("solve", lambda m, a, b: (m.np.linalg.solve(a, b), m.np.linalg.solve(a, b[:, 0])), SQUARES, COLUMNS),
    linalg("solve for a stack", lambda m, a, b: m.np.linalg.solve(a, b), DOMINANT, real(2, 3, 2)),
    linalg("inv", lambda m, a: (m.np.linalg.inv(a), m.np.linalg.matrix_power(a, -3)), SQUARES),
    linalg("det", lambda m, a: (m.np.linalg.det(a), m.np.linalg.slogdet(a)), real(2, 4, 4, prepare=spread)),
    linalg("gradient of det", lambda m, a: m.grad(m.np.linalg.det)(a), real(4, 4, low=-1, high=1)),
    linalg("cholesky", lambda m, a: (m.np.linalg.cholesky(a), m.np.linalg.cholesky(a, upper=True)), DEFINITE),
    linalg("eigh", spectral_function, DEFINITE),
    linalg("eigvalsh", lambda m, a: m.np.linalg.eigvalsh(a, "U", symmetrize_input=False), DOMINANT),
    linalg("eig", eigenvectors, DOMINANT),
    linalg("eigvals", lambda m, a: m.np.exp(m.np.linalg.eigvals(a) / 2).sum(-1), SQUARES),
    linalg("qr", lambda m, a, b: (m.np.linalg.qr(a), m.np.linalg.qr(b, "complete")), TALL, WIDE),
    linalg("svd", lambda m, a, b: (singular_function(m, a), singular_function(m, b)), TALL, WIDE),
    linalg("pinv", lambda m, a, b: (m.np.linalg.pinv(a, 0.01), m.np.linalg.pinv(b, 0.01)), TALL, WIDE),
    linalg("lstsq", lambda m, a, b: m.np.linalg.lstsq(a, b), TALL, real(4, 2)),
    linalg(
        "singular values",
        lambda m, a: (m.np.linalg.svdvals(a), m.np.linalg.matrix_rank(a), m.np.linalg.cond(a), m.np.linalg.cond(a, 1)),
        SQUARES,
    ),
    linalg("vector norms", lambda m, x: orders(m, x, [None, 0, 1, 3, -1.5, np.inf, -np.inf], axis=1), real(3, 5)),
    linalg("matrix norms", lambda m, x: orders(m, x, ["fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf]), TALL),
    linalg(
        "norms of the array API",
        lambda m, x: (m.np.linalg.vector_norm(x, axis=(2, 0), keepdims=True), m.np.linalg.matrix_norm(x)),
        real(2, 3, 4),
    ),
    linalg(
        "tensors",
        lambda m, a, b: (m.np.linalg.tensorinv(a.reshape(2, 2, 4)), m.np.linalg.tensorsolve(a.reshape(4, 2, 2), b)),
        real(4, 4, prepare=spread),
        real(4),
    ),
    linalg(
        "products",
        lambda m, a, v: (
            m.np.linalg.multi_dot([v, a, a, m.np.linalg.matrix_transpose(a)]),
            m.np.linalg.matmul(a, v) + m.np.linalg.cross(a, v) + m.np.linalg.outer(v, v),
            m.np.linalg.tensordot(a, a) + m.np.linalg.vecdot(a, v) + m.np.linalg.trace(a) + m.np.linalg.diagonal(a),
        ),
        real(3, 3, low=-1, high=1),
        VECTOR,
    ),
    linalg("powers of integers", lambda m, a: [m.np.linalg.matrix_power(a, n) for n in (0, 1, 6)], whole(2, 3, 3)),
    linalg(
        "complex",
        lambda m, a, b: (m.np.linalg.solve(a, b), m.np.linalg.det(a), m.np.linalg.slogdet(a), m.np.linalg.norm(b)),
        complexes(3, 3, prepare=spread),
        complexes(3),
    ),
    linalg(
        "complex factors",
        lambda m, a, b: (m.np.linalg.cholesky(a), spectral_function(m, a), m.np.linalg.qr(b)),
        complexes(3, 3, prepare=definite),
        complexes(4, 3, prepare=spread),
    ),
    linalg("complex svd", lambda m, a: (singular_function(m, a), m.np.linalg.pinv(a)), complexes(3, 4, prepare=spread)),
    linalg("solve_triangular", triangular, DOMINANT, COLUMNS),
    linalg(
        "cho_solve",
        lambda m, a, b: (
            m.scipy.linalg.cho_solve(m.scipy.linalg.cho_factor(a), b),
            m.scipy.linalg.cholesky(a, lower=True),
            m.scipy.linalg.solve(a, b, lower=True, assume_a="pos"),
        ),
        real(3, 3, prepare=definite),
        VECTOR,
    ),
    linalg("lu", lambda m, a, b: (m.scipy.linalg.lu(a), m.scipy.linalg.lu(b, permute_l=True)), TALL, WIDE),
    linalg("lu_solve", factored, real(3, 3, prepare=lambda x: np.roll(dominant(x), 1, 0)), COLUMNS),
    linalg(
        "under SciPy's names",
        lambda m, a: (
            m.scipy.linalg.block_diag(m.scipy.linalg.inv(a), m.scipy.linalg.det(a), m.scipy.linalg.eigh(a)[0]),
            m.scipy.linalg.qr(a, mode="r"),
            m.scipy.linalg.svd(a, compute_uv=False),
        ),
        DOMINANT,
    ),
    linalg("expm", lambda m, a: m.scipy.linalg.expm(3 * (a - adjoint(a))), real(2, 3, 3)),
]
