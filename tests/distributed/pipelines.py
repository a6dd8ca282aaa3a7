"""What each rank of `test_pipelines.py` runs. It prints a line of JSON for each thing that it has tried."""

import json
import os
import signal
import sys
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image

import keel
from modelyard_training import Layers, Pipeline
from modelyard_training.graph.builder import Builder
from modelyard_training.graph.execution import execute
from modelyard_training.graph.gangs.ranks import Follower, join
from modelyard_training.sdk.local import LocalContext, PipelineError
from tests.support.images import encoded
from tests.training.components.data.steps import image_table
from tests.training.graph.harness import Recorder, chain

# 75 rows train, so each epoch's last batch is short, and odd.
SETTINGS = {"model_name": None, "epochs": 4, "batch_size": 32, "validation_fraction": 0.25}
SMALL = {"model_name": None, "validation_fraction": 0}
ONE_LAYER = chain(("dense", {"units": 4}))


def houses():
    random = np.random.default_rng(0)
    size, town = random.normal(size=100), random.integers(4, size=100)
    price = size + town + random.normal(0, 0.1, 100)
    return pl.DataFrame({"size": size, "town": [f"town {'abcd'[n]}" for n in town], "price": price})


def drawn(net=None):
    """A pipeline, its rows and a network: by default one with an embedding, batch norm and dropout."""
    p = Pipeline()
    if net is None:
        net = Layers()
        joined = net.concatenate(net.numbers_input(), net.flatten(net.embedding(net.categories_input())))
        net.dropout(net.activation(net.batch_norm(net.dense(joined, units=8, bias=False))))
    rows = p.dataset(houses())
    return p, rows, p.network(p.prepare(rows, target="price"), architecture=net)


def predictions(run, node):
    return run.bundles[node].predict(houses().drop("price"))["prediction"].to_list()


def tell(name, value):
    print(json.dumps({name: value}), flush=True)


def side_by_side(cache):
    p, _, network = drawn()
    p.train(network, id="alone", **SETTINGS)
    p.train(network, id="data_parallel", workers=2, **SETTINGS)
    p.train(network, id="parameter_server", workers=4, strategy="parameter_server", **SETTINGS)
    run = p.run(cache=cache)
    tell("predictions", {node: predictions(run, node) for node in run.bundles})
    tell("losses", {node: list(curves["validation_loss"].values()) for node, curves in run.curves.items()})
    tell("sent", sent := keel.distributed.bytes_sent())
    again = p.run(cache=cache)
    tell("again", [all(ending.cached for ending in again.nodes.values()), keel.distributed.bytes_sent() - sent])


def diverging():
    """keel notices a loss that is not finite, and the node's own callback one that is only huge."""
    faults = []
    for rate in (1e30, 100):
        p, _, network = drawn(ONE_LAYER)
        p.train(network, workers=2, batch_size=50, learning_rate=rate, optimizer="sgd", **SMALL)
        try:
            p.run()
        except PipelineError as error:
            faults.append(str(error))
    tell("diverged", faults)


def folded_and_compressed():
    p, rows, network = drawn(ONE_LAYER)
    model = p.train(network, workers=2, compression="1bit", epochs=60, batch_size=50, learning_rate=0.05, **SMALL)
    p.cross_validate(model, rows, folds=2)
    (folds,) = p.run(quiet=True).results.exhibits
    tell("folds", [fold.metrics["r2"] for fold in folds.folds])


def pictures(folder):
    random = np.random.default_rng(0)
    files = {
        f"{name}/{n}.png": encoded(Image.fromarray(random.integers(lift, lift + 128, (8, 8, 3), np.uint8)))
        for name, lift in (("dark", 0), ("light", 127))
        for n in range(8)
    }
    folder.mkdir()
    table = image_table(folder, files)
    if isinstance(gang := join(), Follower):
        gang.follow(folder, lambda line: None)
        return
    losses = []
    for workers in (1, 2):
        p, context = Builder(), Recorder({"data": table}, folder / f"on {workers}")
        varied = p.augment_images(p.resize_images(p.dataset(dataset="data"), height=4, width=4))
        network = p.network(p.prepare(varied, target="label"), architecture=ONE_LAYER)
        p.train(network, workers=workers, epochs=3, batch_size=8, **SMALL)
        execute(p.graph(), context, gang=gang)
        losses.append(list(context.curves["loss"].values()))
    gang.dismiss(folder)
    tell("pictures", losses)


def interrupted(checkpoints):
    """The platform signals every worker. Here only the first is signalled, as it reports its second epoch."""
    report = LocalContext.metric

    def metric(self, node, name, epoch, value):
        if (name, epoch) == ("loss", 2):
            os.kill(os.getpid(), signal.SIGTERM)
        report(self, node, name, epoch, value)

    LocalContext.metric = metric
    p, _, network = drawn()
    p.train(network, workers=2, **SETTINGS)
    keel.config.update("checkpoint_dir", str(checkpoints))
    p.run()


if __name__ == "__main__":
    home = Path(sys.argv[1], os.environ["PMI_RANK"])
    home.mkdir()
    side_by_side(home / "cache")
    diverging()
    folded_and_compressed()
    pictures(home / "pictures")
    interrupted(home / "checkpoints")
