"""Resident memory over 5,000 steps of `keel.fit`, with shuffling, prefetching, validation and checkpoints.

Exits with status 1 if it grows by more than 1% between the first tenth of the steps and the end.
"""

import argparse
import sys
import tempfile

import numpy as np
import psutil

import keel
from keel import nn, optim, train

LIMIT = 1.01
STEPS_IN_AN_EPOCH = 100


class Resident(train.Callback):
    def __init__(self) -> None:
        self.megabytes: dict[int, float] = {}

    def on_epoch_end(self, run: train.Run) -> None:
        self.megabytes[run.step] = psutil.Process().memory_info().rss / 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=5000)
    epochs = -(-parser.parse_args().steps // STEPS_IN_AN_EPOCH)
    keel.config.update("platforms", "cpu")

    rng = np.random.default_rng(0)
    rows = rng.standard_normal((128 * STEPS_IN_AN_EPOCH - 37, 784), np.float32)
    labels = rows[:, :10].argmax(1).astype("int32")
    keys = keel.random.split(keel.random.key(0), 3)
    hidden = [nn.Dense(784, 512, key=keys[0]), nn.BatchNorm(512), nn.Activation("relu"), nn.Dropout(0.1)]
    top = [nn.Dense(512, 512, key=keys[1]), nn.Activation("relu"), nn.Dense(512, 10, key=keys[2])]
    resident = Resident()
    with tempfile.TemporaryDirectory() as folder:
        keel.fit(
            nn.Sequential([*hidden, *top]),
            keel.data.from_arrays((rows, labels)).shuffle(0).batch(128).prefetch(2),
            loss=nn.losses.cross_entropy,
            optimizer=optim.adam(1e-3),
            epochs=epochs,
            validation=(rows[:1000], labels[:1000]),
            metrics=[nn.metrics.Accuracy()],
            callbacks=[train.EarlyStopping(epochs), resident],
            checkpoints=folder,
            progress=False,
        )

    readings = list(resident.megabytes.items())
    settled = readings[max(len(readings) // 10 - 1, 0) :]
    for step, megabytes in settled[:: max(len(readings) // 10, 1)]:
        print(f"step {step:6,}  {megabytes:8.1f} MB")
    growth = max(megabytes for _, megabytes in settled) / settled[0][1]
    print(f"growth {growth:.3f}×   (limit {LIMIT:g}×)")
    return 0 if growth <= LIMIT else 1


if __name__ == "__main__":
    sys.exit(main())
