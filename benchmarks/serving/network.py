"""The 64-128-64-2 network that both servers run."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

WIDTHS = (64, 128, 64, 2)
_random = np.random.default_rng(0)
LAYERS = [
    (
        _random.normal(0, rows**-0.5, (rows, columns)).astype("float32"),
        _random.normal(0, 0.1, columns).astype("float32"),
    )
    for rows, columns in pairwise(WIDTHS)
]
ROW = _random.normal(size=(1, WIDTHS[0])).astype("float32")


def forward(x: Any, maximum: Any = np.maximum) -> NDArray[np.float32]:
    for weights, bias in LAYERS[:-1]:
        x = maximum(x @ weights + bias, 0)
    logits: NDArray[np.float32] = x @ LAYERS[-1][0] + LAYERS[-1][1]
    return logits


def export(path: Path) -> None:
    import keel
    import keel.numpy as knp

    row = keel.ShapeDtypeStruct((WIDTHS[0],), "float32")
    keel.export.export(lambda x: forward(x, knp.maximum), row).save(path)
