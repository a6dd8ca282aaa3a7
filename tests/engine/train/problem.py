"""A small training with everything that a resumed one must get right. As a program, it runs until it is killed."""

import dataclasses
import os
import signal
import sys

import numpy as np

import keel
from keel import nn, optim, train

_rng = np.random.default_rng(0)
X = _rng.normal(size=(203, 6)).astype("float32")
Y = (X[:, :3] + 0.5 * _rng.normal(size=(203, 3))).argmax(1).astype("int32")
BATCHES, EPOCHS = 10, 4


def network(*middle):
    first, second = keel.random.split(keel.random.key(0))
    return nn.Sequential([nn.Dense(6, 16, key=first), *middle, nn.Activation("tanh"), nn.Dense(16, 3, key=second)])


def noisy(example, rng):
    return example[0] + rng.normal(scale=0.1, size=6).astype("float32"), example[1]


def everything(checkpoints, *callbacks, precision="float32", epochs=EPOCHS, progress=False):
    data = keel.data.from_arrays((X[:150], Y[:150])).shuffle(1).random_map(noisy, seed=2).batch(16).prefetch(2)
    accumulating = optim.MultiSteps(optim.adamw(optim.warmup_cosine_decay_schedule(0, 0.1, 3, 15)), 3)
    return keel.fit(
        network(nn.BatchNorm(16), nn.Dropout(0.3)),
        data,
        loss=nn.losses.cross_entropy,
        optimizer=accumulating,
        epochs=epochs,
        validation=(X[150:], Y[150:]),
        metrics=[nn.metrics.Accuracy()],
        callbacks=[train.EarlyStopping(9), *callbacks],
        checkpoints=checkpoints,
        precision=precision,
        progress=progress,
    )


@dataclasses.dataclass(frozen=True)
class Seen(nn.metrics.Metric):
    """How many examples there were. It takes no notice of weights."""

    def init(self):
        return keel.numpy.zeros((), "int32")

    def update(self, state, outputs, targets, weights=None):
        return state + len(targets)

    def merge(self, a, b):
        return a + b

    def result(self, state):
        return float(state)


class KillAt(train.Callback):
    def __init__(self, step):
        self.step = step

    def on_step(self, run):
        if run.step == self.step:
            os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    folder, step, every, precision = sys.argv[1:]
    everything(train.Checkpoints(folder, every_steps=int(every)), KillAt(int(step)), precision=precision)
