"""Bytes sent and accuracy on Fashion-MNIST for each compression, beside the same strategy with none.

The ranks are CPU devices of this process, whose traffic is counted as that of processes is; or with --devices 1, the
processes of `mpiexec -n 2 python -m benchmarks.compression --devices 1`. The bytes are all that `fit` sends.
Exits with status 1 unless 1-bit sends 25 times fewer, and its mean accuracy over the seeds is within one point.
"""

import argparse
import gzip
import sys
import time
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

import keel
from keel import nn, optim, train

FEWER, WITHIN = 25, 0.01
BATCH_SIZE = 128
STRATEGIES = {"data_parallel": train.DataParallel, "parameter_server": train.ParameterServer}
CODES = ("float16", "topk", "1bit")


class Outcome(NamedTuple):
    accuracy: float
    bytes_a_step: float
    seconds: float


def _read(folder: Path, part: str, limit: int | None) -> tuple[np.ndarray, np.ndarray]:
    images, labels = (
        np.frombuffer(gzip.decompress((folder / f"{part}-{name}-ubyte.gz").read_bytes()), np.uint8, offset=header)
        for name, header in (("images-idx3", 16), ("labels-idx1", 8))
    )
    return (images.reshape(-1, 28, 28, 1)[:limit] - np.float32(73)) / 90, labels[:limit].astype(np.int32)


def _network(kind: str, seed: int) -> nn.Module:
    keys, relu = keel.random.split(keel.random.key(seed), 4), nn.Activation("relu")
    front: list[nn.Module] = []
    if kind == "cnn":
        for key, channels in zip(keys[:2], [(1, 32), (32, 64)], strict=True):
            front += [nn.Conv2D(*channels, 3, padding="same", key=key), relu, nn.MaxPool2D(2)]
    hidden = nn.Dense(7 * 7 * 64 if front else 28 * 28, 128, key=keys[2])
    return nn.Sequential([*front, nn.Flatten(), hidden, relu, nn.Dense(128, 10, key=keys[3])])


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    parser.add_argument("--model", choices=["cnn", "mlp"], default="cnn")
    parser.add_argument("--strategies", nargs="+", choices=STRATEGIES, default=list(STRATEGIES))
    parser.add_argument("--codes", nargs="+", choices=CODES, default=CODES)
    parser.add_argument("--devices", type=int, default=2, help="CPU devices in each process")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--limit", type=int, help="train on only this many images")
    return parser.parse_args()


def main() -> int:
    options = _options()
    keel.config.update("num_cpu_devices", options.devices)
    keel.distributed.initialize()
    if keel.device_count() < 2:
        sys.exit("One device sends nothing. Give --devices 2, or start several processes with mpiexec.")
    examples, test = _read(options.data, "train", options.limit), _read(options.data, "t10k", None)
    steps = options.epochs * -(-len(examples[1]) // BATCH_SIZE)

    def measure(strategy: train.DataParallel | train.ParameterServer, seed: int) -> Outcome:
        before, started = keel.distributed.bytes_sent(), time.perf_counter()
        run = keel.fit(
            _network(options.model, seed),
            examples,
            loss=nn.losses.cross_entropy,
            optimizer=optim.adam(optim.cosine_decay_schedule(2e-3, steps)),
            epochs=options.epochs,
            batch_size=BATCH_SIZE,
            seed=seed,
            strategy=strategy,
            progress=False,
        )
        seconds, sent = time.perf_counter() - started, keel.distributed.bytes_sent() - before
        accuracy = keel.evaluate(run.model, test, metrics=[nn.metrics.Accuracy()])["accuracy"]
        return Outcome(accuracy, sent / steps / options.devices, seconds)

    def say(line: str) -> None:
        if keel.process_index() == 0:
            print(line, flush=True)

    say(f"{options.model} on {keel.device_count()} ranks, {steps:,} steps of {BATCH_SIZE}, {options.seeds} seed(s)")
    say(f"{'strategy':18}{'code':9}{'bytes a step':>14}{'fewer':>8}{'accuracy':>10}{'points':>8}{'time':>7}")
    missed = False
    for name in options.strategies:
        plain = None
        for code in (None, *options.codes):
            outcomes = [measure(STRATEGIES[name](code), seed) for seed in range(options.seeds)]
            found = Outcome(*map(fmean, zip(*outcomes, strict=True)))
            plain = plain or found
            fewer, gain = plain.bytes_a_step / found.bytes_a_step, found.accuracy - plain.accuracy
            say(
                f"{name:18}{code or 'none':9}{found.bytes_a_step:14,.0f}{fewer:7.1f}×{found.accuracy:10.2%}"
                f"{100 * gain:+8.2f}{found.seconds / plain.seconds:6.2f}×"
            )
            missed |= code == "1bit" and (fewer < FEWER or gain < -WITHIN)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
