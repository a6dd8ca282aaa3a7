"""Functions of one device's 4 × 8 slice over the axis "i" of four devices. Each takes keel's `lax`, or JAX's."""

import numpy as np

RING = [(n, (n + 1) % 4) for n in range(4)]
HALVES = [[0, 3], [2, 1]]

COLLECTIVES = {
    "psum": lambda lax, x: lax.psum(x, "i"),
    "psum of a tree": lambda lax, x: sum(lax.psum((x, x[0] * 2, x.sum(), 1), "i")),
    "pmean": lambda lax, x: lax.pmean(x, "i"),
    "pmax": lambda lax, x: lax.pmax(x, "i"),
    "pmin": lambda lax, x: lax.pmin(x, "i"),
    "all_gather": lambda lax, x: lax.all_gather(x, "i"),
    "all_gather, tiled": lambda lax, x: lax.all_gather(x, "i", axis=1, tiled=True),
    "psum_scatter": lambda lax, x: lax.psum_scatter(x, "i"),
    "psum_scatter, tiled": lambda lax, x: lax.psum_scatter(x, "i", scatter_dimension=1, tiled=True),
    "all_to_all": lambda lax, x: lax.all_to_all(x, "i", 0, 1),
    "all_to_all, tiled": lambda lax, x: lax.all_to_all(x, "i", 1, 0, tiled=True),
    "ppermute": lambda lax, x: lax.ppermute(x, "i", RING),
    "ppermute with gaps": lambda lax, x: lax.ppermute(x, "i", [(0, 2), (3, 1)]),
    "axis_index": lambda lax, x: x * lax.axis_index("i"),
    "psum in groups": lambda lax, x: lax.psum(x, "i", axis_index_groups=HALVES),
    "all_gather in groups": lambda lax, x: lax.all_gather(x, "i", axis_index_groups=HALVES),
}


def values(*shape, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, shape).astype(np.float32)


def value_and_gradients(top, mapper, collective, differentiated=True):
    """The results, and gradients that are taken around the map and inside it. Each element has a weight of its own."""
    x, shared = values(4, 4, 8), values(8, seed=1)

    def on_one(x, shared):
        return top.numpy.sin(collective(top.lax, x * shared))

    mapped = mapper(on_one, axis_name="i", in_axes=(0, None))
    if not differentiated:
        return [mapped(x, shared)]
    y, pull_back = top.vjp(mapped, x, shared)
    weights = values(*y.shape, seed=2)
    gradient = top.grad(lambda x, weights: (on_one(x, shared) * weights).sum())
    return [y, *pull_back(top.numpy.asarray(weights)), mapper(gradient, axis_name="i")(x, weights)]
