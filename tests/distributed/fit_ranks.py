"""What each rank of tests/distributed/test_fit.py runs: `fit_ranks.py FOLDER PART...`. It prints what it found."""

import contextlib
import io
import json
import signal
import sys
from pathlib import Path

import numpy as np

import keel
from keel import nn, optim, train
from keel._core import termination
from keel.train import _autosave
from tests.engine.train.problem import Seen, X, Y, network, noisy

STRATEGIES = ("data_parallel", "parameter_server")
EVERY_TABLE = train.ParameterServer(table_bytes=1)
EXAMPLES, EPOCHS = 37, 2  # In batches of 18, 18 and 1, so that shards are uneven, and most of the last are empty.


def training(strategy, *callbacks, model=None, loaded=None, **options):
    def load(number):
        if loaded is not None:
            loaded.append(number)
        return X[number], Y[number]

    return keel.fit(
        model or network(nn.BatchNorm(16), nn.Dropout(0.3)),
        keel.data.from_arrays(np.arange(EXAMPLES)).shuffle(1).map(load).random_map(noisy, 2).batch(18),
        loss=nn.losses.cross_entropy,
        optimizer=optim.chain(optim.clip_by_global_norm(1.0), optim.sgd(0.1, 0.9)),
        validation=(X[150:161], Y[150:161]),
        metrics=[nn.metrics.Accuracy(), Seen(name="seen")],
        callbacks=[train.EarlyStopping(9), *callbacks],
        strategy=strategy,
        **{"epochs": EPOCHS, "progress": False} | options,
    )


def outcome(run):
    arrays = [np.asarray(leaf).tolist() for leaf in keel.tree.leaves((run.model, run.optimizer_state))]
    return {"arrays": arrays, "history": run.history, "steps": run.step, "resumed_from": run.resumed_from}


class At(train.Callback):
    def __init__(self, step, deed):
        self.step, self.deed = step, deed

    def on_step(self, run):
        if run.step == self.step:
            self.deed(run)


def only_on(rank, *callbacks):
    return callbacks if keel.process_index() == rank else ()


def failure(function):
    try:
        function()
    except (Exception, SystemExit) as error:
        return f"{type(error).__name__}: {error}"


def agreement(folder):
    """Every rank but the first starts from other weights."""
    found, model = {}, network(nn.BatchNorm(16), nn.Dropout(0.3))
    model = keel.tree.map(lambda leaf: leaf + keel.process_index(), model)
    for strategy in STRATEGIES:
        with contextlib.redirect_stderr(io.StringIO()) as printed:
            run = training(strategy, model=model, loaded=(loaded := []), progress=True)
        found[strategy] = outcome(run) | {"loaded": len(loaded), "lines": printed.getvalue().count("Epoch")}
    return found


def tables(folder, strategy=EVERY_TABLE):
    """Ids repeat within and across the ranks, and the table's rows do not divide evenly."""
    model = nn.Sequential([nn.Embedding(31, 3, key=keel.random.key(0), padding_id=0), nn.Flatten(2)])
    data = (np.abs(X[:24] * 10).astype("int32") % 31, Y[:24])
    options = {"loss": nn.losses.cross_entropy, "optimizer": optim.sgd(0.5, 0.9), "batch_size": 6, "progress": False}
    return outcome(keel.fit(model, data, strategy=strategy, **options))


def resuming(folder):
    """Rank 1 alone stops a training in its second epoch, and a compressed one loses its last checkpoint."""
    plain, coded = (train.Checkpoints(folder / name, keep=9, every_steps=4) for name in ("plain", "1bit"))
    stop = only_on(1, At(4, lambda run: run.stop("rank 1 has had enough")))
    stopped = training("parameter_server", *stop, checkpoints=plain)
    undisturbed = training(train.DataParallel("1bit"), checkpoints=coded)
    coded.path(undisturbed.step).unlink(missing_ok=True)
    return {
        "plain": {
            "stopped": [stopped.step, stopped.stop_reason],
            "resumed": outcome(training("parameter_server", checkpoints=plain)),
        },
        "1bit": {
            "undisturbed": outcome(undisturbed),
            "resumed": outcome(training(train.DataParallel("1bit"), checkpoints=coded)),
        },
    }


def preemption(folder):
    """Only rank 1 gets the signal."""
    with keel.config.overriding("checkpoint_dir", folder / "automatic"):
        callback = At(4 if keel.process_index() == 1 else None, lambda _: signal.raise_signal(signal.SIGTERM))
        ending = failure(lambda: training("data_parallel", callback))
    termination._forget(), _autosave._taken.clear()
    return ending


def small(*callbacks, data=(X[:8], Y[:8]), rate=0.1, strategy="parameter_server", **options):
    options |= {"batch_size": 4, "progress": False, "strategy": strategy, "callbacks": callbacks}
    options["metrics"] = [Seen(name="seen")]
    return keel.fit(network(), data, loss=nn.losses.cross_entropy, optimizer=optim.sgd(rate, 0.9), **options)


def meddle(found):
    def deed(run):
        found.append(
            [np.asarray(x).tolist() for x in keel.tree.leaves((run.optimizer_state, run.gradients(), run.running()))]
        )
        run.model = keel.tree.map(lambda leaf: leaf / 2, run.model)

    return At(1, deed)


def all_but_seven(example):
    if example[2] == 7:
        raise OSError("image 7 is damaged")
    return example[:2]


def one_rank(folder):
    """What only one rank does or gets wrong. After each error, the ranks must still be in step."""
    rank, seen = keel.process_index(), []
    (folder / "damaged").mkdir(parents=True)
    (folder / "damaged" / "step-000000001.safetensors").touch()
    return {
        "callback": failure(lambda: small(*only_on(1, At(1, lambda _: 1 / 0)))),
        "example": failure(lambda: small(data=keel.data.from_arrays((X[:8], Y[:8], np.arange(8))).map(all_but_seven))),
        "length": failure(lambda: small(data=(X[: 8 + rank], Y[: 8 + rank]))),
        "values": failure(lambda: small(data=(X[rank : 8 + rank], Y[:8]))),
        "rate": failure(lambda: small(rate=0.1 * (1 + rank), strategy="data_parallel")),
        "checkpoint": failure(lambda: small(checkpoints=folder / "damaged")),
        "diverged": failure(lambda: small(data=(np.where(np.arange(8)[:, None] == 3, np.nan, X[:8]), Y[:8]))),
        "meddled": outcome(small(*only_on(1, meddle(seen)))),
        "seen": seen,
        "predicted": np.asarray(keel.predict(network(), X[:5], strategy="data_parallel")).tolist(),
    }


if __name__ == "__main__":
    keel.distributed.initialize()
    own = Path(sys.argv[1], str(keel.process_index()))  # The ranks share no folder.
    print(json.dumps({part: globals()[part](own) for part in sys.argv[2:]}))
