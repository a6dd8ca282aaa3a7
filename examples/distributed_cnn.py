"""One network on Fashion-MNIST (Xiao, Rasul and Vollgraf, 2017), trained by however many devices it is started on.

    python distributed_cnn.py                             every GPU of this machine, or its CPU
    mpiexec -n 2 python distributed_cnn.py                two processes
    modelyard job submit --workers 4 distributed_cnn.py   four workers of the platform

All take the same steps, to rounding. The four IDX files come from Debian's package dataset-fashion-mnist, or from
any folder given with --data.
"""

import argparse
import gzip
from pathlib import Path

import numpy as np

import keel
from keel import nn, optim
from keel.data import image

BATCH_SIZE = 128  # Of all devices together.

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("--data", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
parser.add_argument("--strategy", choices=["data_parallel", "parameter_server"], default="data_parallel")
parser.add_argument("--epochs", type=int, default=3)
parser.add_argument("--limit", type=int, help="use only this many images of each part")
options = parser.parse_args()

keel.distributed.initialize()


def read(part: str) -> keel.data.Dataset:
    def content(name: str, header: int) -> np.ndarray:
        return np.frombuffer(gzip.decompress((options.data / f"{part}-{name}-ubyte.gz").read_bytes()), "uint8")[header:]

    images, labels = content("images-idx3", 16).reshape(-1, 28, 28, 1), content("labels-idx1", 8)
    return keel.data.from_arrays((images[: options.limit], labels[: options.limit]))


# Every process describes all of the data, and prepares only its own rows of each batch.
normalize = image.normalize(mean=73, std=90)
training = read("train").shuffle(0).batch(BATCH_SIZE).random_map(image.compose(image.random_flip(), normalize), seed=1)
test = read("t10k").batch(BATCH_SIZE).map(normalize)

keys = keel.random.split(keel.random.key(0), 3)
model = nn.Sequential([
    nn.Conv2D(1, 16, 3, padding="same", use_bias=False, key=keys[0]), nn.BatchNorm(16),
    nn.Activation("relu"), nn.MaxPool2D(2),
    nn.Conv2D(16, 32, 3, padding="same", use_bias=False, key=keys[1]), nn.BatchNorm(32),
    nn.Activation("relu"), nn.MaxPool2D(2),
    nn.Flatten(), nn.Dropout(0.2), nn.Dense(7 * 7 * 32, 10, key=keys[2]),
])  # fmt: skip

run = keel.fit(
    model,
    training,
    loss=nn.losses.cross_entropy,
    optimizer=optim.adam(optim.cosine_decay_schedule(3e-3, options.epochs * len(training))),
    epochs=options.epochs,
    validation=test,
    metrics=[nn.metrics.Accuracy()],
    strategy=options.strategy,
)
if keel.process_index() == 0:
    print(f"devices {keel.device_count()}, test accuracy {run.latest()['validation_accuracy']:.4f}")
