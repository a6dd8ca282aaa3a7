"""A training loop without `fit`, on two spirals. Given a folder, it resumes from the checkpoints there."""

import argparse
from typing import Any

import numpy as np

import keel
from keel import nn, optim

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--epochs", type=int, default=30)
parser.add_argument("--checkpoints", type=keel.train.Checkpoints)
options = parser.parse_args()

rng = np.random.default_rng(0)
radii, labels = rng.uniform(0.2, 1, 2500), rng.integers(0, 2, 2500)
angles = 9 * radii + np.pi * labels + rng.normal(0, 0.2, 2500)
points = radii[:, None] * np.stack([np.cos(angles), np.sin(angles)], 1)
batches = keel.data.from_arrays((points[:2000], labels[:2000])).shuffle(seed=0).batch(50)

keys = keel.random.split(keel.random.key(0), 4)
model = nn.Sequential([
    nn.Dense(2, 64, key=keys[0]), nn.BatchNorm(64), nn.Activation("gelu"), nn.Dropout(0.05),
    nn.Dense(64, 64, key=keys[1]), nn.Activation("gelu"), nn.Dense(64, 2, key=keys[2]),
])  # fmt: skip
optimizer = optim.adamw(0.005)


@keel.jit(donate_argnums=0)
def step(state: dict[str, Any], x: keel.Array, y: keel.Array) -> tuple[dict[str, Any], keel.Array]:
    key, dropout_key = keel.random.split(state["key"])
    weights, statistics = nn.partition(state["model"])

    def objective(weights: nn.Module) -> tuple[keel.Array, nn.Module]:
        logits, updated = nn.apply(nn.combine(weights, statistics), x, key=dropout_key, training=True)
        return nn.losses.cross_entropy(logits, y).mean(), nn.partition(updated)[1]

    (loss, moved), gradients = keel.value_and_grad(objective, has_aux=True)(weights)
    updates, moments = optimizer.update(gradients, state["optimizer"], weights)
    return {"model": nn.combine(optim.apply_updates(weights, updates), moved), "optimizer": moments, "key": key}, loss


state, done = {"model": model, "optimizer": optimizer.init(nn.partition(model)[0]), "key": keys[3]}, 0
if options.checkpoints:
    state, done = options.checkpoints.restore(like=state) or (state, done)
for epoch in range(done, options.epochs):
    losses = []
    for x, y in batches.epoch(epoch):
        state, loss = step(state, x, y)
        losses.append(loss)
    print(f"epoch {epoch + 1}: loss {np.mean(losses):.4f}")
    if options.checkpoints:
        options.checkpoints.save(epoch + 1, state, extra=epoch + 1)

print(f"test accuracy {(state['model'](points[2000:]).argmax(-1) == labels[2000:]).mean():.4f}")
