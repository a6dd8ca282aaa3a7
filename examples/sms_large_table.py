"""A bag of hashed words and word pairs on the SMS Spam Collection (Almeida and Gómez Hidalgo), in a split table.

    KEEL_NUM_CPU_DEVICES=2 python sms_large_table.py SMSSpamCollection
    mpiexec -n 4 python sms_large_table.py SMSSpamCollection

Each device holds some rows of the table, and a step exchanges only those that its messages use.
"""

import argparse
import itertools
import zlib
from pathlib import Path

import numpy as np
from sms import LENGTH, PADDING, words

import keel
from keel import nn, optim

FEATURES = 16


class Bag(nn.Module):
    table: nn.Embedding
    head: nn.Dense

    def __call__(self, ids: keel.Array) -> keel.Array:
        return self.head(self.table(ids).sum(-2))


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("file", type=Path, help="SMSSpamCollection: a label, a tab and a message on each line")
parser.add_argument("--rows", type=int, default=2**18)
parser.add_argument("--epochs", type=int, default=2)
options = parser.parse_args()
keel.distributed.initialize()

lines = options.file.read_text(encoding="utf-8").strip().split("\n")
spam = np.array([[line.startswith("spam")] for line in lines], "int32")
ids = np.full((len(lines), 2 * LENGTH), PADDING, "int32")
for row, line in zip(ids, lines, strict=True):
    single = words(line.partition("\t")[2])
    terms = [*single, *map(" ".join, itertools.pairwise(single))]
    row[: len(terms)] = [1 + zlib.crc32(term.encode()) % (options.rows - 1) for term in terms]
is_test = np.arange(len(lines)) % 5 == 4

first, second = keel.random.split(keel.random.key(0))
table = nn.Embedding(options.rows, FEATURES, key=first, padding_id=PADDING, weight_init=nn.initializers.normal(0.01))
run = keel.fit(
    Bag(table, nn.Dense(FEATURES, 1, key=second)),
    (ids[~is_test], spam[~is_test]),
    loss=nn.losses.binary_cross_entropy,
    optimizer=optim.adagrad(0.1, 1e-4),
    epochs=options.epochs,
    batch_size=64,
    validation=(ids[is_test], spam[is_test]),
    metrics=[nn.metrics.Accuracy()],
    strategy="parameter_server",
)
if keel.process_index() == 0:
    print(f"The table has {table.weight.nbytes:,} bytes. In all, {keel.distributed.bytes_sent():,} were sent.")
    print(f"test accuracy {run.latest()['validation_accuracy']:.4f}")
