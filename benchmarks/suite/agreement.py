"""Samples of what a framework computes, and whether two frameworks computed the same."""

import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from benchmarks.suite.runs import Run, Training

Samples = dict[str, list[float]]

SAMPLES = 512
# Limits on the distance between two samples, relative to the length of the reference. Rounding can flip a ReLU or the
# winner of a pool, which moves a gradient by far more than it moves an output. Adam then scales the smallest
# gradients, which are mostly rounding, up to the size of the largest.
TOLERANCES = {"output": 1e-4, "first loss": 1e-5, "later losses": 2e-3, "gradient": 1e-2, "update": 5e-2}


def sample(array: Any) -> list[float]:
    """The same elements for every array of this shape, whatever its strides. They include the first and the last."""
    values = np.asarray(array)
    if values.dtype != np.float32:
        raise TypeError(f"Every workload is in float32, but a result is {values.dtype}.")
    if values.size <= SAMPLES:
        return [float(value) for value in values.flat]
    places = [0, *np.random.default_rng(0).integers(values.size, size=SAMPLES - 2), values.size - 1]
    return [float(value) for value in values[np.unravel_index(places, values.shape)]]


def _named(kind: str, arrays: Mapping[str, Any]) -> Samples:
    return {f"{kind}: {name}": sample(arrays[name]) for name in sorted(arrays)}


def _joined(arrays: Mapping[str, Any]) -> list[float]:
    return [value for name in sorted(arrays) for value in sample(arrays[name])]


def observe(run: Run, steps: int = 3) -> tuple[float, Samples]:
    """The seconds that the first call of a new run takes, and samples of its results over `steps` training steps."""
    before = _joined(run.parameters()) if isinstance(run, Training) else []
    start = time.perf_counter()
    result = run.call()
    seconds = time.perf_counter() - start
    if not isinstance(run, Training):
        return seconds, _named("output", result) if isinstance(result, dict) else {"output": sample(result)}
    # After one step, Adam's first moment is a fixed multiple of the gradient.
    samples = {"first loss": sample(result), **_named("gradient", run.moments())}
    samples["later losses"] = [float(run.call()) for _ in range(steps - 1)]
    samples["update"] = [new - old for new, old in zip(_joined(run.parameters()), before, strict=True)]
    return seconds, samples


def differences(ours: Samples, reference: Samples, tolerances: Mapping[str, float] = TOLERANCES) -> list[str]:
    """A sentence for each result that is out of tolerance. A NaN agrees with nothing."""
    found = [f"{name} is in only one of them" for name in sorted(ours.keys() ^ reference.keys())]
    for name in sorted(ours.keys() & reference.keys()):
        if len(ours[name]) != len(reference[name]):
            found.append(f"{name} has {len(ours[name])} values against {len(reference[name])}")
            continue
        distance, length = np.linalg.norm(np.subtract(ours[name], reference[name])), np.linalg.norm(reference[name])
        tolerance = tolerances[name.partition(":")[0]]
        if not distance <= tolerance * length < np.inf:
            found.append(f"{name} is off by {distance:.3g} in {length:.3g}, and the tolerance is {tolerance:g} of that")
    return found
