"""Runs one program on a device and as plain NumPy, and says how the results differ."""

from typing import Any

import numpy as np

import keel
from keel.selfcheck._programs import Program


def fault_of(program: Program, device: keel.Device) -> str:
    """Empty if there is none."""
    with keel.disable_jit():
        expected = _results(program, keel.devices("cpu")[0])
    found = _results(program, device)
    for number, (ours, theirs) in enumerate(zip(found, expected, strict=True), 1):
        if ours.device != device:
            return f"result {number} is on {ours.device}"
        if fault := difference(np.asarray(ours), np.asarray(theirs), program.tolerance):
            return f"result {number} {fault}"
    return ""


def _results(program: Program, device: keel.Device) -> list[Any]:
    with keel.default_device(device):
        operands = keel.device_put(program.operands(np.random.default_rng(0)), device)
        return keel.tree.leaves(program.function(*operands))


def difference(found: np.ndarray, expected: np.ndarray, tolerance: float) -> str:
    """Integers must be equal. A float may be off by `tolerance` times the sum of its own size and the mean size."""
    if (found.shape, found.dtype) != (expected.shape, expected.dtype):
        return f"is {found.dtype}{list(found.shape)}, not {expected.dtype}{list(expected.shape)}"
    if expected.dtype.kind in "biu":
        wrong = found != expected
    else:
        found, expected = found.astype(np.float64), expected.astype(np.float64)
        wrong = ~(abs(found - expected) <= tolerance * (abs(expected) + abs(expected).mean()))
    if not wrong.any():
        return ""
    first = np.flatnonzero(wrong)[0]
    ours, theirs = (format(x.flat[first], ".7g" if x.dtype.kind == "f" else "") for x in (found, expected))
    return f"is wrong in {wrong.sum():,} of {wrong.size:,} elements, the first being {ours} for {theirs}"
