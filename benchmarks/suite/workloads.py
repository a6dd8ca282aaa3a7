"""The workloads, their sizes and their targets."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmarks.suite import inputs

ODD_TARGET = 1.0
MEAN_TARGET = 1.5
DEEPER = 10


@dataclass(frozen=True)
class Workload:
    """`model` names the function in each framework; where `trains`, a call is forward, backward and Adam.

    `sizes` holds the arguments of `draw`. The target applies at the `stated` size, `odd` shows that the speed is
    general, `deep` has `DEEPER` times the stated depth, `card` keeps a large GPU busy, and `tiny` is for tests.
    """

    model: str
    target: float
    draw: Callable[..., inputs.Problem]
    sizes: dict[str, dict[str, Any]]
    trains: bool = False
    in_numpy: bool = False


_TRANSFORMER = {"batch": 32, "length": 64, "depth": 2, "width": 128, "heads": 4, "hidden": 512, "classes": 10}

WORKLOADS = {
    "cubic": Workload(
        "cubic", 1.3, inputs.array, in_numpy=True,
        sizes={
            "stated": {"shape": (10_000, 10_000)},
            "odd": {"shape": (7_001, 9_973)},
            "card": {"shape": (16_384, 16_384)},
            "tiny": {"shape": (5, 7)},
        },
    ),
    # A scalar has no odd size, so there the derivative is mapped over a short vector.
    "tanh3": Workload(
        "tanh3", 1.5, inputs.array,
        sizes={"stated": {"shape": ()}, "odd": {"shape": (37,)}, "tiny": {"shape": (3,)}},
    ),
    "softmax": Workload(
        "softmax", 1.5, inputs.rows, in_numpy=True,
        sizes={
            "stated": {"count": 4_096, "width": 1_024},
            "odd": {"count": 3_701, "width": 1_003},
            "card": {"count": 65_536, "width": 2_048},
            "tiny": {"count": 5, "width": 7},
        },
    ),
    "mlp_small": Workload(
        "mlp", 2.0, inputs.mlp, trains=True, in_numpy=True,
        sizes={
            "stated": {"batch": 64, "widths": (64, 128, 64, 2)},
            "odd": {"batch": 37, "widths": (61, 203, 67, 3)},
            "tiny": {"batch": 3, "widths": (5, 7, 2)},
        },
    ),
    "mlp": Workload(
        "mlp", 1.0, inputs.mlp, trains=True, in_numpy=True,
        sizes={
            "stated": {"batch": 128, "widths": (784, 512, 512, 10)},
            "odd": {"batch": 37, "widths": (787, 509, 203, 11)},
            "deep": {"batch": 128, "widths": (784, *(512, 512) * DEEPER, 10)},
            "card": {"batch": 8_192, "widths": (4_096, 4_096, 4_096, 1_024)},
            "tiny": {"batch": 5, "widths": (9, 7, 5, 3)},
        },
    ),
    "cnn": Workload(
        "cnn", 1.0, inputs.cnn, trains=True,
        sizes={
            "stated": {"batch": 64, "side": 28, "channels": (1, 32, 64), "hidden": 128, "classes": 10},
            "odd": {"batch": 37, "side": 27, "channels": (3, 29, 61), "hidden": 203, "classes": 11},
            "tiny": {"batch": 2, "side": 9, "channels": (1, 3, 5), "hidden": 7, "classes": 3},
        },
    ),
    "transformer": Workload(
        "transformer", 1.0, inputs.transformer, trains=True,
        sizes={
            "stated": _TRANSFORMER,
            "odd": {"batch": 37, "length": 41, "depth": 2, "width": 203, "heads": 7, "hidden": 509, "classes": 11},
            "deep": {**_TRANSFORMER, "depth": _TRANSFORMER["depth"] * DEEPER},
            "card": {
                "batch": 16, "length": 512, "depth": 4, "width": 2_048, "heads": 16, "hidden": 8_192, "classes": 16,
            },
            "tiny": {"batch": 2, "length": 5, "depth": 1, "width": 6, "heads": 2, "hidden": 7, "classes": 3},
        },
    ),
    "lstm": Workload(
        "lstm", 1.0, inputs.lstm, trains=True,
        sizes={
            "stated": {"batch": 32, "length": 50, "features": 64, "hidden": 128, "classes": 10},
            "odd": {"batch": 37, "length": 43, "features": 61, "hidden": 203, "classes": 11},
            "tiny": {"batch": 2, "length": 3, "features": 5, "hidden": 3, "classes": 3},
        },
    ),
    "per_example": Workload(
        "per_example", 1.5, inputs.mlp,
        sizes={
            "stated": {"batch": 128, "widths": (64, 128, 64, 2)},
            "odd": {"batch": 37, "widths": (61, 203, 67, 3)},
            "tiny": {"batch": 3, "widths": (5, 7, 2)},
        },
    ),
}  # fmt: skip


def problem_of(name: str, size: str) -> inputs.Problem:
    if name not in WORKLOADS:
        raise ValueError(f"There is no workload {name!r}. Choose from {', '.join(WORKLOADS)}.")
    workload = WORKLOADS[name]
    if size not in workload.sizes:
        raise ValueError(f"{name} has no size {size!r}. Choose from {', '.join(workload.sizes)}.")
    return workload.draw(np.random.default_rng(0), **workload.sizes[size])
