"""Minibatch gradient descent on keel, an epoch at a time."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

import keel
import keel.numpy as knp
from keel.nn import Sequential
from keel.random import KeyArray
from modelyard_training.components._ports import Features

Rows = NDArray[np.intp]
_SCORING_BATCH = 512


class Descent:
    """A network and Adam's state for it. A step (forward, backward, update) is one compiled call.

    Every batch has the same size, so there is one compilation: a short one is padded with rows of weight zero.
    """

    def __init__(
        self, model: Sequential, features: Features, *, learning_rate: float, steps: int, key: KeyArray
    ) -> None:
        self.model = model
        self._features = features
        self._optimiser = keel.optim.adam(keel.optim.cosine_decay_schedule(learning_rate, steps))
        self._state = self._optimiser.init(model)
        self._key = key
        self._step = keel.jit(self._update)
        self._score = keel.jit(self._total_loss)

    def epoch(self, rows: Rows, batch_size: int) -> Iterator[tuple[float, int]]:
        """Learn from the rows in the order given, yielding each batch's summed loss and its number of rows."""
        for batch, size in self._batches(rows, batch_size):
            self.model, self._state, self._key, loss = self._step(self.model, self._state, self._key, *batch)
            yield float(loss) * batch_size, size

    def mean_loss(self, rows: Rows) -> float:
        batches = self._batches(rows, math.ceil(len(rows) / math.ceil(len(rows) / _SCORING_BATCH)))
        return sum(float(self._score(self.model, *batch)) for batch, _ in batches) / len(rows)

    def _batches(self, rows: Rows, size: int) -> Iterator[tuple[tuple[NDArray[Any], ...], int]]:
        ones = np.ones(size, np.float32)
        for start in range(0, len(rows), size):
            chosen, weights = rows[start : start + size], ones
            real = len(chosen)
            if real < size:
                chosen, weights = np.resize(chosen, size), (np.arange(size) < real).astype(np.float32)
            yield (self._features.x[chosen], self._features.y[chosen], weights), real

    def _total_loss(
        self, model: Sequential, x: keel.Array, y: keel.Array, weights: keel.Array, key: KeyArray | None = None
    ) -> keel.Array:
        outputs = model(x, key=key, training=key is not None)
        if self._features.manifest.task == "classification":
            losses = keel.nn.losses.cross_entropy(outputs, y)
        else:
            losses = keel.nn.losses.squared_error(outputs[:, 0], y)
        return knp.sum(losses * weights)

    def _update(
        self, model: Sequential, state: Any, key: KeyArray, x: keel.Array, y: keel.Array, weights: keel.Array
    ) -> tuple[Sequential, Any, KeyArray, keel.Array]:
        key, dropout_key = keel.random.split(key)

        # Dividing by the full size gives a row in a short batch the same pull as any other.
        def objective(model: Sequential) -> keel.Array:
            return self._total_loss(model, x, y, weights, dropout_key) / len(x)

        loss, gradients = keel.value_and_grad(objective)(model)
        updates, state = self._optimiser.update(gradients, state, model)
        return keel.optim.apply_updates(model, updates), state, key, loss
