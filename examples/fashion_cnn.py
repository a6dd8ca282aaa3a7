"""A convolutional network on Fashion-MNIST (Xiao, Rasul and Vollgraf, 2017).

The four IDX files come from Debian's package dataset-fashion-mnist, or from any folder given with --data.
"""

import argparse
import gzip
from pathlib import Path

import numpy as np

import keel
from keel import nn, optim

BATCH_SIZE = 64

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
parser.add_argument("--epochs", type=int, default=3)
parser.add_argument("--limit", type=int, help="use only this many images of each part")
parser.add_argument("--seed", type=int, default=0)
options = parser.parse_args()


def read(part: str) -> keel.data.Dataset:
    def content(name: str, header: int) -> np.ndarray:
        return np.frombuffer(gzip.decompress((options.data / f"{part}-{name}-ubyte.gz").read_bytes()), "uint8")[header:]

    images, labels = content("images-idx3", 16).reshape(-1, 28, 28, 1), content("labels-idx1", 8)
    return keel.data.from_arrays((images[: options.limit], labels[: options.limit]))


normalize = keel.data.image.normalize(mean=73, std=90)
training = read("train").shuffle(options.seed).batch(BATCH_SIZE).map(normalize)
test = read("t10k").batch(BATCH_SIZE).map(normalize)

keys = keel.random.split(keel.random.key(options.seed), 4)
model = nn.Sequential([
    nn.Conv2D(1, 32, 3, padding="same", key=keys[0]), nn.Activation("relu"), nn.MaxPool2D(2),
    nn.Conv2D(32, 64, 3, padding="same", key=keys[1]), nn.Activation("relu"), nn.MaxPool2D(2),
    nn.Flatten(), nn.Dense(7 * 7 * 64, 128, key=keys[2]), nn.Activation("relu"), nn.Dense(128, 10, key=keys[3]),
])  # fmt: skip
print(model.summary(keel.ShapeDtypeStruct((28, 28, 1), "float32")))

schedule = optim.cosine_decay_schedule(2e-3, options.epochs * len(training))
accuracy = nn.metrics.Accuracy()
run = keel.fit(
    model,
    training,
    loss=nn.losses.cross_entropy,
    optimizer=optim.adam(schedule),
    epochs=options.epochs,
    metrics=[accuracy],
)
print(f"test accuracy {keel.evaluate(run.model, test, metrics=[accuracy])['accuracy']:.4f}")
