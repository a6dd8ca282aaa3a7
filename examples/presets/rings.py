"""A small task for every framework: which of three noisy rings does a point lie on? No straight line can tell."""

import numpy as np
from numpy.typing import NDArray

Examples = tuple[NDArray[np.float32], NDArray[np.int64]]


def rings(count: int, seed: int) -> Examples:
    random = np.random.default_rng(seed)
    labels, angles = random.integers(3, size=count), random.uniform(0, 2 * np.pi, count)
    radii = 1 + labels + random.normal(0, 0.15, count)
    return np.stack([radii * np.cos(angles), radii * np.sin(angles)], axis=1).astype(np.float32), labels


TRAIN, TEST = rings(1500, seed=0), rings(500, seed=1)
