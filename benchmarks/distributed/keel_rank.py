"""One rank of `keel.fit`, with its loading and its bookkeeping."""

import time

import keel
from benchmarks.distributed import task
from benchmarks.suite.inputs import LEARNING_RATE, Arrays
from benchmarks.suite.models import Models
from keel import nn, optim


class Cnn(nn.Module):
    weights: dict[str, keel.Array]

    def __init__(self, weights: Arrays) -> None:
        self.weights = {name: keel.numpy.asarray(value) for name, value in weights.items()}

    def __call__(self, images: keel.Array) -> keel.Array:
        logits: keel.Array = Models(keel, depth=2, heads=0).cnn(self.weights, images)
        return logits


class Clock(keel.train.Callback):
    def __init__(self) -> None:
        self.times: list[float] = []

    def on_step(self, run: keel.train.Run) -> None:
        self.times.append(time.perf_counter())


def train(strategy: str, ranks: int, steps: int) -> None:
    problem, clock = task.problem(ranks, steps), Clock()
    run = keel.fit(
        Cnn(problem.parameters),
        keel.data.from_arrays(problem.data).batch(task.BATCH * ranks),
        loss=nn.losses.cross_entropy,
        optimizer=optim.adam(LEARNING_RATE),
        callbacks=[clock],
        progress=False,
        strategy=strategy or None,
    )
    task.report(clock.times[-1] - clock.times[task.WARM_UP - 1], run.history["loss"][0])
