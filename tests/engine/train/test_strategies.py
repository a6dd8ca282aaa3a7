"""`fit` on several CPU devices of one process, against `fit` on one. tests/distributed has several processes."""

import numpy as np
import pytest

import keel
from keel import nn, optim, train
from keel import numpy as knp
from keel._core import termination
from keel.nn import losses, metrics
from tests.engine.train.problem import Seen, X, Y, network


@pytest.fixture(autouse=True)
def three_devices(setting):
    setting("num_cpu_devices", 3)


def assert_close(found, expected, tolerance=2e-5):
    assert keel.tree.structure(found) == keel.tree.structure(expected)
    for a, b in zip(keel.tree.leaves(found), keel.tree.leaves(expected), strict=True):
        np.testing.assert_allclose(np.asarray(a, "float64"), np.asarray(b, "float64"), tolerance, tolerance)


def alike(model, data, strategy="data_parallel", tolerance=2e-5, **options):
    """Train with the strategy and without, compare all that results, and give the first run."""
    options = {"loss": losses.cross_entropy, "optimizer": optim.sgd(0.1, 0.9), "progress": False} | options
    before = keel.distributed.bytes_sent()
    shared, plain = (keel.fit(model, data, strategy=each, **options) for each in (strategy, None))
    assert keel.distributed.bytes_sent() > before
    assert_close(*[(run.model, run.optimizer_state, run.history) for run in (shared, plain)], tolerance)
    assert (shared.step, shared.stop_reason, shared.loss_scale) == (plain.step, plain.stop_reason, plain.loss_scale)
    return shared


class Running(train.Callback):
    def __init__(self):
        self.seen = []

    def on_step(self, run):
        self.seen.append(run.running()["seen"])
        if run.step == 2:
            run.model = run.model


def test_uneven_and_empty_shards_give_the_weights_statistics_and_metrics_of_one_device():
    weights = np.linspace(0, 2, 34, dtype="float32")
    run = alike(
        network(nn.BatchNorm(16), nn.Dropout(0.3)),
        (X[:34], Y[:34], weights),
        batch_size=16,  # The devices have 6, 5 and 5 examples, and at the end 1, 1 and none.
        epochs=2,
        validation=(X[40:56], Y[40:56]),
        metrics=[metrics.Accuracy(), Seen(name="seen")],
        callbacks=[probe := Running()],
        optimizer=optim.chain(optim.clip_by_global_norm(0.5), optim.sgd(0.1, 0.9)),
        penalty=lambda model: 0.01 * knp.sum(model[0].weight ** 2),
    )
    assert (run.history["seen"], run.history["validation_seen"]) == ([34, 34], [16, 16])
    assert probe.seen == [16, 32, 34] * 4
    assert not any(leaf.committed for leaf in keel.tree.leaves(run.model))


class Noisy(nn.Module):
    """It draws in every way: for the batch, by steps first, for each example, and for its weights."""

    dense: nn.Dense
    norm: nn.BatchNorm
    mapped_norm: nn.BatchNorm
    level: keel.Array = nn.field(trainable=False)

    def __call__(self, x, *, key, training):
        first, second, third, fourth = keel.random.split(key, 4)  # As many keys as a device has rows.
        steps = keel.jit(lambda x: x + keel.random.normal(first, x.shape))(knp.stack([x, -2 * x]))
        x = self.norm(steps, training=training)[0]
        x = keel.vmap(lambda row, key: row * keel.random.uniform(key, (6,)))(x, keel.random.split(second, len(x)))
        x = keel.vmap(lambda row: nn.apply(self.mapped_norm, row, training=training)[0], axis_name="rows")(x)
        x = nn.Dropout(0.2)(x.reshape(-1, 2), key=third, training=training).reshape(x.shape)
        nn.update_state(self, lambda old: old.replace(level=old.level + 1))
        return self.dense(x) @ keel.random.normal(fourth, (4, 3))


def test_a_models_own_random_numbers_and_state_are_those_of_one_device():
    dense = nn.Dense(6, 4, key=keel.random.key(0))
    model = Noisy(dense, nn.BatchNorm(6), nn.BatchNorm(6, axis_name="rows"), knp.zeros(()))
    assert float(alike(model, (X[:20], Y[:20]), batch_size=10).model.level) == 2


def test_a_loss_of_one_number_sees_the_whole_batch():
    def spread(outputs, targets):
        return knp.sqrt(knp.mean((outputs - outputs.mean(0) - targets) ** 2))

    alike(network(), (X[:16], X[:16, :3]), loss=spread, batch_size=8, metrics=[metrics.R2(num_outputs=3)])


def test_a_loss_that_divides_by_the_labels_that_count_sees_the_whole_batch():
    def ignoring(outputs, labels):
        return losses.cross_entropy(outputs, labels) * (labels > 0) / knp.mean(labels > 0)

    alike(network(), (X[:10], Y[:10]), loss=ignoring, batch_size=10)


class Centred(nn.Module):
    dense: nn.Dense
    total: keel.Array = nn.field(trainable=False)

    def __call__(self, x):
        nn.update_state(self, lambda old: old.replace(total=old.total + x.sum(0)))
        return self.dense(x - x.mean(0))


def test_a_model_that_looks_across_examples_gets_the_whole_batch_unless_it_is_told_not_to():
    model, data = Centred(nn.Dense(6, 3, key=keel.random.key(0)), knp.zeros(6)), (X[:12], Y[:12])
    with pytest.warns(RuntimeWarning, match=r"whole batch.* reduce_sum at .*test_strategies.py:\d+ looks across"):
        alike(model, data, batch_size=12, validation=(X[20:25], Y[20:25]))
    options = {"loss": losses.cross_entropy, "optimizer": optim.sgd(0.1), "progress": False}
    run = keel.fit(model, data, strategy=train.DataParallel(local_batch=True), **options)
    assert_close(run.model.total, X[:12].sum(0) / 3)


class Squeezing(nn.Module):
    dense: nn.Dense

    def __call__(self, x):
        return self.dense(x).squeeze()


def test_a_model_that_would_squeeze_a_devices_only_row_away_predicts_all_the_same():
    model = Squeezing(nn.Dense(6, 1, key=keel.random.key(0)))
    assert_close(keel.predict(model, X[:2], strategy="data_parallel"), model(X[:2]))


def test_a_line_search_follows_the_whole_batch():
    model = nn.Dense(6, 3, key=keel.random.key(0))
    run = alike(model, (X[:40], Y[:40]), optimizer=optim.lbfgs(memory_size=2), batch_size=40, epochs=3, tolerance=2e-4)
    assert run.history["loss"][-1] < run.history["loss"][0] / 2


@pytest.mark.slow
def test_masks_and_weights_by_step_hold_with_frozen_parts_and_accumulation():
    first, second, third = keel.random.split(keel.random.key(0), 3)
    ids = np.random.default_rng(0).integers(9, size=(14, 5))
    ids[:3] = 0  # A device whose rows are all masked.
    model = nn.Sequential([
        nn.freeze(nn.Embedding(9, 4, key=first, padding_id=0)), nn.BatchNorm(4),
        nn.Remat(nn.TransformerBlock(4, 2, 8, dropout=0.2, key=second)), nn.Dense(4, 9, key=third),
    ])  # fmt: skip
    data = keel.data.from_arrays((ids, ids[:, ::-1], (ids > 0).astype("float32"))).batch(7)
    alike(model, data, epochs=2, optimizer=optim.MultiSteps(optim.sgd(0.1), 2))


@pytest.mark.slow
@pytest.mark.parametrize("strategy", ["data_parallel", "parameter_server"])
def test_an_overflow_on_one_device_makes_all_skip_the_step(strategy):
    inputs = X[:18].copy()
    inputs[7] = 1e6
    data = keel.data.from_arrays((inputs, Y[:18])).batch(6)
    run = alike(network(nn.BatchNorm(16)), data, strategy, precision="float16", tolerance=5e-3)
    assert run.loss_scale < 2**15


class Probe(train.Callback):
    def __init__(self):
        self.found = []

    def on_step(self, run):
        self.found.append((run.running(), run.gradients(), run.optimizer_state))
        run.model = keel.tree.map(lambda leaf: knp.clip(leaf, -0.3, 0.3), run.model)
        if run.step == 2:
            run.stop("enough")


@pytest.mark.parametrize("strategy", [train.DataParallel(bucket_bytes=100), "parameter_server"])
def test_a_callback_sees_and_changes_the_whole_training(strategy):
    run = alike(network(), (X[:36], Y[:36]), strategy, batch_size=9, callbacks=[probe := Probe()])
    assert (run.step, run.stop_reason) == (2, "enough")
    assert_close(probe.found[:2], probe.found[2:])


def test_evaluate_and_predict_share_their_batches():
    model, data = network(), keel.data.from_arrays((X[:8], Y[:8]))
    scores = {"loss": losses.cross_entropy, "metrics": [metrics.Accuracy()]}
    assert_close(keel.evaluate(model, data, strategy="data_parallel", **scores), keel.evaluate(model, data, **scores))
    assert_close(keel.predict(model, data, strategy="data_parallel"), model(X[:8]))


def test_small_gradients_and_the_metrics_share_one_collective(monkeypatch):
    from keel._parallel import team

    met, meet = [], team.Team.meet
    monkeypatch.setattr(team.Team, "meet", lambda self, index, *rest: met.append(index) or meet(self, index, *rest))
    options = {"loss": losses.cross_entropy, "optimizer": optim.sgd(0.1), "metrics": [metrics.Accuracy()]}
    run = keel.fit(network(), (X[:24], Y[:24]), batch_size=6, strategy="data_parallel", progress=False, **options)
    assert met.count(0) == run.step == 4


def test_a_large_metric_is_sent_when_it_is_read_and_not_with_each_step():
    model, labels = nn.Dense(6, 2, key=keel.random.key(0)), Y[:60] % 2
    before = keel.distributed.bytes_sent()
    alike(model, (X[:60], labels), batch_size=6, metrics=[metrics.AUC()], tolerance=1e-3)
    assert keel.distributed.bytes_sent() - before < metrics.AUC().init().high.nbytes


def test_the_setting_chooses_a_strategy_and_one_device_trains_as_without_it(setting, tmp_path):
    options = {"loss": losses.cross_entropy, "optimizer": optim.sgd(0.1), "progress": False}
    plain = keel.fit(network(), (X[:32], Y[:32]), **options)
    setting("num_cpu_devices", 1)
    setting("strategy", "data_parallel")
    setting("checkpoint_dir", tmp_path)
    assert_close(keel.fit(network(), (X[:32], Y[:32]), **options).model, plain.model, 0)
    assert (tmp_path / "any-size").exists()


def test_a_signal_does_not_limit_the_wait_for_a_process_that_saves(monkeypatch, tmp_path):
    hurried = []
    monkeypatch.setattr(termination._process, "held", True)
    monkeypatch.setattr(train.Checkpoints, "save", lambda *_: hurried.append(termination.is_under_way()))
    options = {"loss": losses.cross_entropy, "optimizer": optim.sgd(0.1), "progress": False}
    keel.fit(network(), (X[:6], Y[:6]), strategy="data_parallel", checkpoints=tmp_path, **options)
    assert hurried == [False] and termination.is_under_way()


def test_what_cannot_be_shared_is_named():
    class Unmergeable:
        name, update = "odd", None

    options = {"loss": losses.cross_entropy, "optimizer": optim.sgd(0.1)}
    with pytest.raises(ValueError, match=r"strategy must be 'data_parallel', .* not 'ddp'"):
        keel.fit(network(), (X, Y), strategy="ddp", **options)
    with pytest.raises(TypeError, match="'odd' needs `merge`"):
        keel.fit(network(), (X, Y), strategy="data_parallel", metrics=[Unmergeable()], **options)
    with pytest.raises(ValueError, match="positive whole number of bucket_bytes"):
        train.DataParallel(bucket_bytes=0)
    with pytest.raises(ValueError, match="has an array of length 3, which is also how many"):
        common = keel.data.from_arrays((X, Y)).batch(9).map(lambda batch: ((batch[0], np.ones(3)), batch[1]))
        keel.fit(network(), common, strategy="data_parallel", **options)
    with pytest.raises(ValueError, match="nothing to train on"):
        keel.fit(network(), (X[:0], Y[:0]), strategy="data_parallel", **options)
