"""Branches, loops, checkpoints and custom derivatives."""

import numpy as np

from keel.lax._collectives import exchange_rows
from tests.engine.cases.table import KEEL, X, case, complexes, real, whole

V, ROWS, SQUARE = real(4), real(5, 4), real(4, 4, low=-1, high=1)


def cond(m, x, y):
    return m.lax.cond(x[0] > 0, lambda a: (m.np.sin(a) * y, a[0]), lambda a: (a * a, 1.0), x)


def switch(m, i, x, y):
    branches = [lambda a, b: a * b, lambda a, b: m.np.tanh(a), lambda a, b: m.np.exp(b) * x.sum(), lambda a, b: b]
    return m.lax.switch(i, branches, x, y)


def recurrent(m, weights, state, rows, reverse=False):
    def step(carry, row):
        hidden = m.np.tanh(m.jit(lambda h: h @ weights.T)(carry["hidden"]) + row)
        return {"hidden": hidden, "count": carry["count"] + 1}, (hidden * carry["count"], row, weights[0, 0])

    return m.lax.scan(step, {"hidden": state, "count": 0}, rows, reverse=reverse)


def rotating(m, x, y):
    """What is true of one part of the carry spreads to the others over several passes."""
    first = (x, m.np.ones_like(x), m.np.zeros_like(x))
    return m.lax.scan(lambda c, _: ((c[2], m.np.sin(c[0]), c[1] * y), c[2]), first, length=4)


def nested(m, x, rows):
    def outer(total, row):
        def inner(carry, item):
            return m.lax.cond(item > 0, lambda: m.np.sin(carry * item), lambda: carry * x), carry

        last, seen = m.lax.scan(inner, total, row)
        return last, seen.sum()

    return m.lax.scan(outer, x, rows)


def halving(m, x, limit):
    return m.lax.while_loop(lambda c: c[0].max() > limit, lambda c: (c[0] / 2, c[1] + 1), (x, 0))


def checkpointed(m, weights, x):
    layer = m.checkpoint(lambda h: m.np.tanh(weights @ h), policy=m.checkpoint_policies.dots_saveable)
    return m.checkpoint(lambda h, count: m.lax.fori_loop(0, count, lambda _, h: layer(h) * h, h), static_argnums=1)(
        x, 2
    )


def collectives(m, x, y):
    def each(row):
        combined = m.jit(lambda r: (m.lax.psum(r * y, "i"), m.lax.pmean(r, "i"), m.lax.psum(y, "i")))(row)
        gathered = m.lax.all_gather(row, "i", axis=1), m.lax.all_gather(row, "i", tiled=True)
        return combined, gathered, row * m.lax.axis_index("i") / m.lax.axis_size("i")

    return m.vmap(each, axis_name="i")(x)


def exchanges(m, x):
    def each(rows):
        lax, wide = m.lax, m.np.tile(rows, (2, 1))
        return (
            lax.ppermute(rows, "i", [(0, 1), (1, 2), (2, 0)]),
            lax.pshuffle(rows, "i", [0, 2, 1]),
            lax.pswapaxes(rows, "i", 0),
            lax.all_to_all(rows, "i", 0, 1),
            lax.all_to_all(wide, "i", 0, 1, tiled=True),
            lax.psum_scatter(rows.T, "i", scatter_dimension=1),
            lax.psum_scatter(wide, "i", tiled=True),
        )

    return m.vmap(each, axis_name="i")(x)


def tree_of_sums(m, x, y):
    def each(row):
        return m.lax.psum({"row": row, "first": row[0] ** 2, "shared": y, "count": 1}, "i")

    return m.vmap(each, axis_name="i")(x)


def counted_rows(m, x):
    counts = np.array([[1, 0, 2], [0, 0, 1], [2, 1, 1]])
    if m is KEEL:
        return m.vmap(lambda rows, sent: exchange_rows(rows, sent, "i", capacity=5)[0], axis_name="i")(x, counts)
    # JAX has this on no CPU, so here is who gets which row, worked out on paper.
    arrivals = [[(0, 0), (2, 0), (2, 1)], [(2, 2)], [(0, 1), (0, 2), (1, 0), (2, 3)]]
    return m.np.stack([m.np.stack([x[at] for at in rows] + [0 * x[0, 0]] * (5 - len(rows))) for rows in arrivals])


def cube_root(m, a):
    def newton(f, x):
        return m.lax.while_loop(lambda c: c[0] < 9, lambda c: (c[0] + 1, c[1] - f(c[1]) / (3 * c[1] ** 2)), (0, x))[1]

    return m.lax.custom_root(lambda x: x**3 - a, a, newton, lambda g, y: y / g(m.np.ones_like(y)))


def callbacks(m, x):
    @m.custom_jvp
    def sine(a):
        m.debug.callback(np.asarray, a)
        return m.pure_callback(lambda v: np.sin(np.asarray(v)), a, a, vmap_method="sequential")

    sine.defjvps(lambda t, y, a: t * sine(a + np.pi / 2))
    return sine(x)


def custom_jvp(m, x, y):
    @m.custom_jvp
    def f(a, b):
        return m.np.sin(a) * b, a > 0

    @f.defjvp
    def rule(primals, tangents):
        (a, b), (da, db) = primals, tangents
        return f(a, b), (m.np.cos(a) * b * da + m.np.sin(a) * db * np.ones(4, a.dtype), np.zeros(a.shape, m.float0))

    return m.lax.scan(lambda c, _: f(c, y), x, length=2)


def custom_vjp(m, x, y):
    f = m.custom_vjp(lambda a, b: m.np.sin(a) * b)
    f.defvjp(lambda a, b: (m.np.sin(a) * b, (a, b)), lambda r, g: (g * m.np.cos(r[0]) * r[1], g * m.np.sin(r[0])))
    return m.grad(lambda a, b: m.np.abs(f(a, b) ** 2).sum(), (0, 1))(x, y)


CASES = [
    case("cond", cond, V, V),
    case("switch", switch, whole(low=-1, high=6), V, V),
    case("scan", recurrent, SQUARE, V, ROWS, tolerance=1e-4),
    case("scan in reverse", lambda m, *xs: recurrent(m, *xs, reverse=True), SQUARE, V, ROWS, tolerance=1e-4),
    case("scan of nothing", recurrent, SQUARE, V, real(0, 4)),
    case("scan that rotates its carry", rotating, V, V),
    case("cond in scan in scan", nested, real(3, low=-1, high=1), real(2, 3)),
    case("fori_loop", lambda m, x, y: m.lax.fori_loop(1, 4, lambda i, c: m.np.sin(c) * y[i], x), V, V),
    case("map", lambda m, x: [m.lax.map(m.np.sin, x, batch_size=size) for size in (None, 2, 5)], ROWS),
    # A loop of unknown length has no reverse mode. Its forward mode has a test of its own.
    case("while_loop", halving, real(4, low=1, high=50), real(low=0.5, high=2), order=0),
    case("fori_loop, traced", lambda m, n, x: m.lax.fori_loop(-2, n, lambda i, c: c + i, x), whole(), V, order=0),
    case("checkpoint", checkpointed, SQUARE, V),
    case(
        "gradient of a checkpoint",
        lambda m, w, x: m.grad(lambda w: m.np.abs(checkpointed(m, w, x)).sum())(w),
        SQUARE,
        V,
        tolerance=1e-4,
    ),
    case("collectives", collectives, ROWS, V),
    case(
        "extremes of an axis",
        lambda m, x: m.vmap(lambda r: (m.lax.pmax(r, "i"), m.lax.pmin(r, "i")), axis_name="i")(x),
        ROWS,
    ),
    case("a tree of sums along an axis", tree_of_sums, ROWS, V),
    case("counted rows along an axis", counted_rows, real(3, 4, 2)),
    case("exchanges along an axis", exchanges, real(3, 3, 2)),
    case("custom_root", cube_root, real(4, low=1, high=2)),
    case("callbacks", callbacks, V),
    case("custom_jvp", custom_jvp, V, V),
    case("custom_vjp", custom_vjp, V, V),
    case(
        "complex parts",
        lambda m, z, x: (m.lax.complex(z.imag, z.real) * z / (z - 3), z.sum(0), z == x),
        complexes(2, 19),
        X,
    ),
]
