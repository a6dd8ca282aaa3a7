"""Data-parallel training without `fit`, on two spirals. It uses every device, and under mpiexec every process.

KEEL_NUM_CPU_DEVICES=4 python pmap_loop.py
mpiexec -n 2 python pmap_loop.py
"""

import argparse
import functools
from typing import Any

import numpy as np

import keel
from keel import lax, nn, optim

BATCH = 240

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("--steps", type=int, default=600)
options = parser.parse_args()

keel.distributed.initialize()
if BATCH % keel.device_count():
    parser.error(f"{keel.device_count()} devices cannot share a batch of {BATCH} equally.")


def spirals(seed: int) -> tuple[Any, Any]:
    """This process's part of a batch, with a row for each of its devices."""
    rng, shape = np.random.default_rng(seed), (keel.process_count(), keel.local_device_count(), -1)
    radii, labels = rng.uniform(0.2, 1, BATCH), rng.integers(0, 2, BATCH)
    angles = 9 * radii + np.pi * labels + rng.normal(0, 0.2, BATCH)
    radii, angles, labels = (values.reshape(shape)[keel.process_index()] for values in (radii, angles, labels))
    return radii[..., None] * np.stack([np.cos(angles), np.sin(angles)], -1), labels


# Every process starts from the same key, and every device applies the same mean gradient, so the copies stay equal.
keys = keel.random.split(keel.random.key(0), 3)
model = nn.Sequential([
    nn.Dense(2, 64, key=keys[0]), nn.Activation("gelu"), nn.Dense(64, 64, key=keys[1]), nn.Activation("gelu"),
    nn.Dense(64, 2, key=keys[2]),
])  # fmt: skip
optimizer = optim.adam(0.02)


@functools.partial(keel.pmap, axis_name="batch", out_axes=(0, None), donate_argnums=0)
def step(state: Any, x: keel.Array, y: keel.Array) -> tuple[Any, keel.Array]:
    model, moments = state
    own = keel.value_and_grad(lambda model: nn.losses.cross_entropy(model(x), y).mean())(model)
    loss, gradients = lax.pmean(own, "batch")
    updates, moments = optimizer.update(gradients, moments, model)
    return (optim.apply_updates(model, updates), moments), loss


@functools.partial(keel.pmap, axis_name="batch", out_axes=None)
def accuracy(model: nn.Module, x: keel.Array, y: keel.Array) -> keel.Array:
    return lax.pmean((model(x).argmax(-1) == y).mean(), "batch")


state = keel.device_put_replicated((model, optimizer.init(model)), keel.local_devices())
for number in range(1, options.steps + 1):
    state, loss = step(state, *spirals(number))
    if number % 50 == 0 and keel.process_index() == 0:
        print(f"step {number}: loss {loss:.4f}")

score = accuracy(state[0], *spirals(0))
if keel.process_index() == 0:
    print(f"test accuracy {score:.4f}")
