"""k-means on keel: greedy k-means++ for the first centres, then Lloyd's iterations."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import keel
import keel.numpy as knp
from modelyard_training.components.learners._design import Batch, Design, product

# Lloyd's iterations end when the centres' squared movement is this share of a feature's mean square.
_SETTLED = 1e-5


@dataclass(frozen=True)
class Clustering:
    """`centres` has a column for each cluster. `inertia` is the mean squared distance, after each iteration."""

    centres: NDArray[np.float32]
    sizes: NDArray[np.float64]
    inertia: list[float]


@keel.jit
def _squared_distances(batch: Batch, centres: keel.Array) -> keel.Array:
    squares = batch._replace(dense=batch.dense**2, values=batch.values**2)
    lengths = product(squares, knp.ones((centres.shape[0], 1), centres.dtype))
    return knp.maximum(lengths - 2 * product(batch, centres) + knp.sum(centres**2, axis=0), 0)


@keel.jit
def _assign(batch: Batch, centres: keel.Array) -> tuple[keel.Array, keel.Array, keel.Array]:
    """Each cluster's sum of rows and size, and each row's squared distance to its centre."""
    distances = _squared_distances(batch, centres)
    members = keel.nn.one_hot(knp.argmin(distances, axis=1), centres.shape[1]) * batch.present[:, None]
    (sums,) = keel.vjp(lambda at: product(batch, at), centres)[1](members)
    return sums, knp.sum(members, axis=0), knp.min(distances, axis=1)


def seed_centres(design: Design, clusters: int, random: np.random.Generator) -> NDArray[np.float32]:
    """Each new centre is the best of a few rows, drawn by their squared distance from the centres so far."""
    tries = 2 + int(math.log(clusters))
    nearest = np.full(design.rows, np.inf)
    centres: list[NDArray[np.float32]] = []
    for _ in range(clusters):
        chances = nearest / nearest.sum() if centres and nearest.any() else None
        drawn = np.column_stack([design.row(row) for row in random.choice(design.rows, tries, p=chances)])
        distances = design.joined([_squared_distances(batch, drawn) for batch in design.batches])
        outcomes = np.minimum(nearest[:, None], distances)
        best = int(outcomes.sum(axis=0).argmin()) if centres else 0
        nearest = outcomes[:, best]
        centres.append(drawn[:, best])
    return np.column_stack(centres)


def settle(design: Design, centres: NDArray[np.float32], iterations: int) -> Clustering:
    tolerance = _SETTLED * design.mean_squares.sum() / len(design.places)
    inertia: list[float] = []
    movement = math.inf
    while True:
        parts = [_assign(batch, centres) for batch in design.batches]
        sums, sizes = (np.array([np.asarray(part[n]) for part in parts], np.float64).sum(axis=0) for n in (0, 1))
        distances = design.joined([part[2] for part in parts])
        inertia.append(float(distances.mean(dtype=np.float64)))
        if movement <= tolerance or len(inertia) > iterations:
            return Clustering(centres, sizes, inertia)
        moved = (sums / np.maximum(sizes, 1)).astype(np.float32)
        if len(empty := np.flatnonzero(sizes == 0)):
            farthest = np.argsort(-distances, kind="stable")[: len(empty)]
            moved[:, empty] = np.column_stack([design.row(row) for row in farthest])
        movement, centres = float(np.square(moved - centres).sum()), moved
