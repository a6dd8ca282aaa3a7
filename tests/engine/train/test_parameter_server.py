"""`ParameterServer` on three CPU devices, against `fit` on one. Few sizes here divide by three, so parts are padded."""

import numpy as np
import pytest

import keel
from keel import nn, optim, train
from keel import numpy as knp
from keel._parallel.spmd import Spmd
from keel.nn import losses
from keel.train import _touched
from tests.engine.train.problem import X, Y, network
from tests.engine.train.test_strategies import alike, assert_close

EVERY_TABLE = train.ParameterServer(table_bytes=1)
OPTIONS = {"loss": losses.cross_entropy, "progress": False}


@pytest.fixture(autouse=True)
def three_devices(setting):
    setting("num_cpu_devices", 3)


def trust_ratio(updates, weights):
    """LAMB's and LARS's: it looks at whole leaves."""
    return keel.tree.map(lambda u, w: u * (knp.linalg.norm(w) + 0.1) / knp.linalg.norm(u), updates, weights)


def factored():
    """Adafactor's: its state has other shapes than the weights."""

    def init(weights):
        return [(knp.ones(w.shape[:-1]), knp.ones(w.shape[-1:])) for w in keel.tree.leaves(weights)]

    def update(updates, state, weights=None):
        leaves, tree = keel.tree.flatten(updates)
        state = [
            (rows / 2 + (g**2).mean(-1), columns / 2 + knp.atleast_2d(g**2).mean(0))
            for g, (rows, columns) in zip(leaves, state, strict=True)
        ]
        steps = [g / knp.sqrt(r[..., None] * c / r.mean()) for g, (r, c) in zip(leaves, state, strict=True)]
        return tree.unflatten(steps), state

    return optim.GradientTransformation(init, update)


def orthogonal_and_noisy():
    """Muon's step and a median have no rule for parts, and the noise depends on the whole shape."""

    def update(updates, key, weights=None):
        def step(g):
            g = 1.5 * g - 0.5 * g @ g.T @ g if g.ndim == 2 else g - knp.median(g)
            return g + 0.01 * keel.random.normal(key, g.shape)

        return keel.tree.map(step, updates), keel.random.split(key)[0]

    return optim.GradientTransformation(lambda weights: keel.random.key(3), update)


def by_size(weights):
    return keel.tree.map(lambda w: "large" if w.size > 50 else "small" if w.ndim == 2 else "still", weights)


def matrices(weights):
    return keel.tree.map(lambda w: w.ndim == 2, weights)


SGD = optim.sgd(0.05)
OPTIMIZERS = {
    "wrapped": optim.apply_if_finite(
        optim.MultiSteps(optim.chain(optim.clip_by_global_norm(0.1), optim.adamw(0.01, mask=matrices)), 2), 3
    ),
}
MORE_OPTIMIZERS = {
    "a user's": optim.chain(factored(), optim.stateless(trust_ratio), orthogonal_and_noisy(), SGD),
    "sgd": optim.chain(optim.clip(0.05), optim.ema(0.5), optim.sgd(optim.linear_schedule(0.1, 0, 9), 0.9, True)),
    "adam": optim.adam(0.01, eps=0, nesterov=True),
    "partition": optim.partition(
        {
            "large": optim.rmsprop(0.01, centered=True, momentum=0.5),
            "small": optim.adagrad(0.1),
            "still": optim.set_to_zero(),
        },
        by_size,
    ),
    "lbfgs": optim.lbfgs(memory_size=2),
}


@pytest.mark.parametrize("name", [*OPTIMIZERS, *(pytest.param(n, marks=pytest.mark.slow) for n in MORE_OPTIMIZERS)])
def test_an_optimizer_gives_the_weights_and_the_state_of_one_device(name):
    optimizer = (OPTIMIZERS | MORE_OPTIMIZERS)[name]
    model = network(nn.Dense(16, 16, key=keel.random.key(1)))
    alike(model, (X[:48], Y[:48]), "parameter_server", 2e-4, optimizer=optimizer, batch_size=12)


class Recommender(nn.Module):
    """A table under a layer with padding, a bare one that is read twice, a frozen one, and one that is tied."""

    items: nn.Embedding
    users: keel.Array
    frozen: nn.Embedding
    tied: nn.Embedding
    gain: keel.Array

    def __init__(self, rows=50):
        keys = keel.random.split(keel.random.key(0), 4)
        self.items, self.users = (
            nn.Embedding(rows, 4, key=keys[0], padding_id=0),
            keel.random.normal(keys[1], (rows, 4)),
        )
        self.frozen, self.tied = nn.freeze(nn.Embedding(rows, 4, key=keys[2])), nn.Embedding(3, 4, key=keys[3])
        self.gain = knp.ones(())

    def __call__(self, ids):
        hidden = self.items(ids).mean(1) * self.users[ids[:, 0]] + self.users[ids[:, 1]] + self.frozen(ids[:, 2])
        return (knp.tanh(hidden) + self.tied(ids[:, 3] % 3)) @ self.tied.weight.T * self.gain


IDS = np.random.default_rng(0).integers(50, size=(40, 5)).astype("int32")
IDS[::2, -1] = 0


def test_split_tables_reach_the_weights_of_one_device():
    """Adam's moments decay and its weights shrink in rows that a step has not touched."""
    alike(
        Recommender(),
        (IDS[:24], Y[:24]),
        EVERY_TABLE,
        optimizer=optim.chain(optim.clip_by_global_norm(0.5), optim.adamw(0.01, eps=1e-3, weight_decay=0.1)),
        penalty=lambda model: 0.01 * knp.sum(model.users**2),
        validation=(IDS[24:32], Y[24:32]),
        batch_size=8,
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"optimizer": optim.lbfgs(memory_size=2), "tolerance": 1e-3},
        {"precision": "bfloat16", "tolerance": 1e-2},
    ],
    ids=["line search", "bfloat16"],
)
def test_split_tables_hold_with(options):
    alike(Recommender(), (IDS[:24], Y[:24]), EVERY_TABLE, batch_size=12, **options)


class Pairs(nn.Module):
    """Two tables of one shape, one of them read twice."""

    items: nn.Embedding
    users: keel.Array

    def __call__(self, ids):
        return self.items(ids[:, 0]) * self.users[ids[:, 1]] + self.users[ids[:, 2]]


CLIPPED = optim.chain(optim.clip_by_global_norm(0.1), optim.adagrad(optim.linear_schedule(0.5, 0, 9)))


def pairs_and_rows_updated(monkeypatch):
    first, second = keel.random.split(keel.random.key(0))
    found, put = [], _touched.Touched.put
    monkeypatch.setattr(_touched.Touched, "put", lambda *args: found.append(len(args[2])) or put(*args))
    return Pairs(nn.Embedding(200, 3, key=first), keel.random.normal(second, (200, 3))), found


def test_updating_only_the_touched_rows_reaches_the_weights_of_one_device(monkeypatch):
    model, updated = pairs_and_rows_updated(monkeypatch)
    alike(model, (IDS[:24] // 4 + 187, Y[:24]), EVERY_TABLE, optimizer=CLIPPED, batch_size=8)
    assert updated == [3 * 9] * 4


@pytest.mark.parametrize(
    ("options", "suffice"),
    [
        ({"optimizer": SGD, "precision": "float16"}, True),
        ({"optimizer": optim.chain(optim.clip(0.1), SGD)}, True),
        ({"optimizer": optim.sgd(0.1, 0.9)}, False),
        ({"optimizer": optim.rmsprop(0.1)}, False),
        ({"optimizer": optim.chain(optim.add_decayed_weights(0.1), SGD)}, False),
        ({"optimizer": optim.chain(optim.stateless(trust_ratio), SGD)}, False),
        ({"optimizer": SGD, "penalty": lambda model: knp.sum(model.users**2)}, False),
    ],
)
def test_all_rows_are_updated_if_untouched_ones_change_or_count(monkeypatch, options, suffice):
    def trace_only(self, arguments):
        self._trace(arguments[0], {})
        raise InterruptedError

    model, updated = pairs_and_rows_updated(monkeypatch)
    monkeypatch.setattr(Spmd, "__call__", trace_only)
    with pytest.raises(InterruptedError):
        keel.fit(model, (IDS[:8], Y[:8]), strategy=EVERY_TABLE, **options, **OPTIONS)
    assert bool(updated) == suffice


class Meter(train.Callback):
    """The bytes that the last step sent, and those that a device keeps between steps."""

    def __init__(self):
        self.totals = []

    def on_step(self, run):
        self.totals.append(keel.distributed.bytes_sent())
        self.kept = sum(leaf.nbytes for leaf in keel.tree.leaves(run._spread.local()[:2]))

    @property
    def sent(self):
        return self.totals[-1] - self.totals[-2]


def metered(rows, ids):
    model = nn.Sequential([nn.Embedding(rows, 32, key=keel.random.key(0)), nn.Flatten(2)])
    data, meter = keel.data.from_arrays((ids, Y[: len(ids)])).batch(len(ids) // 2), Meter()
    run = keel.fit(model, data, optimizer=optim.adam(0.1), strategy="parameter_server", callbacks=[meter], **OPTIONS)
    assert run.model[0].weight.shape == (rows, 32)
    return meter


def test_a_step_sends_each_touched_row_once_and_a_device_keeps_its_share():
    ids = np.tile([[6, 7, 8, 6, 7, 7, 7, 8]], (12, 1))  # Each device owns one of these rows, and asks for two.
    small, large = metered(9000, ids), metered(90_000, ids)
    rows = 3 * 2 * (4 + 2 * 32 * 4)
    assert rows < small.sent == large.sent < rows + 200
    assert large.kept == pytest.approx(3 * 90_000 * 32 * 4 / 3, rel=0.001)


def test_an_id_out_of_range_ends_the_training_as_on_one_device():
    with pytest.raises(train.DivergedError, match="out of range"):
        metered(9000, np.tile([[6, 7, 8, 6, 7, 7, 7, 9000]], (12, 1)))


@pytest.mark.slow
def test_a_checkpoint_of_split_tables_resumes_on_another_number_of_devices(setting, tmp_path):
    def until(epochs, devices, **options):
        setting("num_cpu_devices", devices)
        options |= {"optimizer": optim.sgd(0.1, 0.9), "epochs": epochs, "batch_size": 12, "strategy": EVERY_TABLE}
        return keel.fit(Recommender(), (IDS[:24], Y[:24]), **options, **OPTIONS)

    until(1, 3, checkpoints=tmp_path)
    resumed = until(2, 2, checkpoints=tmp_path)
    assert resumed.resumed_from == 2
    assert_close(resumed.model, until(2, 1).model)


@pytest.mark.parametrize("name", ["bucket_bytes", "table_bytes"])
def test_sizes_are_checked(name):
    with pytest.raises(ValueError, match=f"positive whole number of {name}, not 0.5"):
        train.ParameterServer(**{name: 0.5})
