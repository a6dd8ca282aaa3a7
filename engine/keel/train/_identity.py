"""Recognising a call of `fit` when its program is run again, perhaps on other hardware."""

import hashlib
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from keel._core.pytree import tree_leaves

_FROM_WEIGHTS, _FROM_DATA = 16, 512
# Other processors round differently, and what they make of the same seed must still be recognised.
_TOLERANCE = 1e-4


class Identity(NamedTuple):
    digest: str
    """Of all that must be the same exactly: the step's program, the settings, and samples of whole numbers."""
    samples: list[list[float]]
    """Of each array of real numbers."""

    def matches(self, samples: list[list[float]], tolerance: float = _TOLERANCE) -> bool:
        pairs = zip(samples, self.samples, strict=True)
        return len(samples) == len(self.samples) and all(_are_close(*pair, tolerance) for pair in pairs)


def identify(descriptions: Iterable[object], weights: Any, data: Any) -> Identity:
    # A function that a program holds is printed with its address.
    digest = hashlib.sha256(re.sub(r" at 0x[0-9a-f]+", "", "\n".join(map(str, descriptions))).encode(errors="replace"))
    samples = []
    for tree, size in ((weights, _FROM_WEIGHTS), (data, _FROM_DATA)):
        for array in map(np.asarray, tree_leaves(tree)):
            sample = array.flat[np.linspace(0, array.size - 1, min(size, array.size)).astype(np.intp)]
            if array.dtype.kind in "biu":
                digest.update(sample.tobytes())
            elif array.dtype.kind == "c" or "float" in array.dtype.name:
                samples.append(np.nan_to_num(sample.real.astype(np.float64), posinf=0, neginf=0).tolist())
    return Identity(digest.hexdigest()[:16], samples)


def _are_close(first: list[float], second: list[float], tolerance: float) -> bool:
    scale = max(map(abs, second), default=0.0)
    return len(first) == len(second) and np.allclose(first, second, rtol=0, atol=tolerance * scale)
