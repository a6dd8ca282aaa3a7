import io
import os
import pty
import subprocess
import sys
import termios

import jax
import numpy as np
import optax
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import keel
from keel import nn, optim, train
from keel import numpy as knp
from keel.nn import losses, metrics
from tests.engine.checks import assert_same
from tests.engine.train.problem import BATCHES, EPOCHS, X, Y, everything, network


def fit(model=None, data=(X, Y), **options):
    defaults = {"loss": losses.cross_entropy, "optimizer": optim.adam(0.02), "progress": False}
    return keel.fit(network() if model is None else model, data, **defaults | options)


def reference_losses(weights, x, y):
    logits = jax.numpy.tanh(x @ weights[0] + weights[1]) @ weights[2] + weights[3]
    return optax.softmax_cross_entropy_with_integer_labels(logits, y)


def test_fit_takes_the_steps_that_jax_and_optax_take_and_counts_a_short_batch_right():
    sample_weights = np.random.default_rng(0).uniform(0, 2, len(X)).astype("float32")
    data = keel.data.from_arrays((X, Y, sample_weights)).batch(50)
    run = fit(data=data, epochs=2, penalty=lambda model: 0.01 * (model.layers[0].weight ** 2).sum())

    @jax.jit
    def step(weights, state, x, y, w):
        gradients = jax.grad(lambda p: (reference_losses(p, x, y) * w + 0.01 * (p[0] ** 2).sum()).sum() / 50)(weights)
        updates, state = optax.adam(0.02).update(gradients, state)
        return optax.apply_updates(weights, updates), state, reference_losses(weights, x, y) @ w

    weights, history = list(map(np.asarray, keel.tree.leaves(network()))), []
    state = optax.adam(0.02).init(weights)
    for _ in range(2):
        history.append(0)
        for batch in data:
            weights, state, total = step(weights, state, *batch)
            history[-1] += float(total) / sample_weights.sum()
    assert (run.step, run.epoch) == (10, 2)
    assert_same(run.model, weights)
    assert run.history["loss"] == pytest.approx(history, rel=1e-5)


@pytest.mark.parametrize("batch_size", [1, 7, 202, 1000])
def test_evaluate_and_predict_do_not_depend_on_the_batch_size(batch_size):
    model = network(nn.Dropout(0.5))
    scores = keel.evaluate(
        model, (X, Y), loss=losses.cross_entropy, metrics=[metrics.Accuracy()], batch_size=batch_size
    )
    expected = {"loss": losses.cross_entropy(model(X), Y).mean(), "accuracy": (model(X).argmax(1) == Y).mean()}
    assert scores == pytest.approx({name: float(value) for name, value in expected.items()}, rel=1e-6)
    labelled = keel.data.from_arrays((X, Y)).batch(batch_size)
    assert_same([keel.predict(model, X, batch_size=batch_size), keel.predict(model, labelled)], [model(X)] * 2)


def test_no_examples_give_no_predictions():
    assert keel.predict(network(), X[:0]).shape == (0, 3)


class Watch(train.Callback):
    def __init__(self):
        self.events, self.models, self.addresses = [], [], set()

    def on_epoch_start(self, run):
        self.events.append(f"start {run.epoch}")

    def on_step(self, run):
        self.events.append(run.step)

    def on_epoch_end(self, run):
        self.events.append(f"end {run.epoch}")
        self.models.append(run.model)

    def close(self):
        self.events.append("closed")


def test_the_step_is_compiled_once_for_each_batch_size_and_updates_its_weights_in_place(caplog):
    class Addresses(train.Callback):
        def on_step(self, run):
            seen.add(np.asarray(run.model.layers[0].weight).ctypes.data)

    seen, model = set(), network(nn.BatchNorm(16))
    before = keel.device_get(keel.tree.map(knp.copy, model))
    with keel.log_compiles():
        fit(model, epochs=3, callbacks=[Addresses()])
    assert sum("jit(step)" in message for message in caplog.messages) == 2
    assert len(seen) == 1
    assert_same(model, before, 0)


def test_a_seed_fixes_the_result_and_each_epoch_has_its_own_order():
    first, again, other = (fit(network(nn.Dropout(0.2)), seed=seed, epochs=2).model for seed in (1, 1, 2))
    assert_same(first, again, 0)
    assert not np.allclose(first.layers[0].weight, other.layers[0].weight)


def test_callbacks_run_in_order_and_can_stop_inside_an_epoch():
    class Stop(train.Callback):
        def on_step(self, run):
            if run.step == 4:
                run.stop("enough")

    watch = Watch()
    run = fit(batch_size=100, epochs=5, validation=(X, Y), callbacks=[Stop(), watch])
    assert watch.events == ["start 0", 1, 2, 3, "end 1", "start 1", 4, "end 2", "closed"]
    assert (run.stop_reason, [len(values) for values in run.history.values()]) == ("enough", [2, 2])
    assert fit(epochs=10**6, callbacks=[train.TimeLimit(1e-9)]).step == 1


@pytest.mark.parametrize(("monitor", "best"), [(None, np.argmin), ("validation_accuracy", np.argmax)])
def test_early_stopping_restores_the_weights_of_the_best_epoch(monitor, best):
    watch, held_out = Watch(), (X[30:], Y[30:])
    options = {"validation": held_out, "metrics": [metrics.Accuracy()], "epochs": 500}
    run = fit(data=(X[:30], Y[:30]), callbacks=[train.EarlyStopping(6, monitor=monitor), watch], **options)
    assert run.best_epoch == best(run.history[monitor or "validation_loss"]) + 1 == run.epoch - 6
    assert_same(run.model, watch.models[run.best_epoch - 1], 0)
    assert keel.evaluate(run.model, held_out, loss=losses.cross_entropy)["loss"] == run.history["validation_loss"][-7]


def test_frozen_weights_stay_as_they_are_and_running_statistics_move():
    model = network(nn.BatchNorm(16))
    model = nn.replace(model, lambda m: m.layers[0], nn.freeze(model.layers[0]))
    for precision in ("float32", "bfloat16"):
        trained = fit(model, optimizer=optim.adamw(0.05, weight_decay=0.5), precision=precision).model
        pairs = zip(keel.tree.leaves(model), keel.tree.leaves(trained), strict=True)
        assert [np.array_equal(old, new) for old, new in pairs] == [True] * 2 + [False] * 6


def test_a_model_may_take_several_inputs_and_no_key_and_learn_by_lbfgs():
    class Line(nn.Module):
        slopes: keel.Array
        offset: float = 0.0

        def __call__(self, x):
            return x["a"] * self.slopes[0] + x["b"] * self.slopes[1] + self.offset

    data = {"a": X[:, 0], "b": 30 * X[:, 1]}, 2 * X[:, 0] - 3 * X[:, 1] + 5
    run = fit(Line(knp.zeros(2)), data, loss=losses.squared_error, optimizer=optim.lbfgs(), batch_size=203, epochs=25)
    assert_same(run.model, [np.array([2, -0.1], "float32"), np.float32(5)], 1e-4)


class Probe(nn.Module):
    def __call__(self, x, *, key=None, training=False):
        SEEN.add(x.dtype.name)
        return x


SEEN = set()


@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_mixed_precision_computes_in_16_bits_and_learns_as_well(precision):
    options = {"epochs": 8, "validation": (X, Y)}
    full = fit(network(nn.BatchNorm(16), Probe()), **options)
    SEEN.clear()
    mixed = fit(network(nn.BatchNorm(16), Probe()), precision=precision, **options)
    assert {precision} == SEEN
    assert {leaf.dtype.name for leaf in keel.tree.leaves((mixed.model, mixed.optimizer_state))} == {"float32", "int32"}
    assert mixed.history["validation_loss"] == pytest.approx(full.history["validation_loss"], rel=0.02)


def test_loss_scaling_saves_gradients_that_float16_would_lose():
    def tiny(outputs, targets):
        return losses.cross_entropy(outputs, targets) * 1e-7

    full, half = (fit(loss=tiny, optimizer=optim.sgd(1e6), precision=name).model for name in ("float32", "float16"))
    assert np.abs(full.layers[0].weight - network().layers[0].weight).max() > 0.02
    assert_same(half, full, 2e-3)


def test_a_step_that_overflows_is_skipped_and_lowers_the_scale():
    def steep(outputs, targets):
        return losses.cross_entropy(outputs, targets) * 1e4

    options = {"loss": steep, "batch_size": 203, "precision": "float16"}
    skipped = fit(network(nn.BatchNorm(16)), epochs=3, **options)
    assert skipped.loss_scale == 2**12
    assert_same(skipped.model, network(nn.BatchNorm(16)), 0)
    recovered = fit(epochs=40, **options)
    assert recovered.history["loss"][-1] < 0.7 * recovered.history["loss"][0]


def test_the_scale_grows_after_a_long_run_of_finite_steps():
    def after(steps):
        return keel.lax.fori_loop(0, steps, lambda _, s: s.adjust(knp.array(True)), train.LossScale.start(4.0)).scale

    assert [after(steps) for steps in (1999, 2000, 4000)] == [4, 8, 16]


@pytest.mark.parametrize("precision", ["float32", "float16"])
def test_a_training_that_diverges_ends_with_an_error_and_closes_its_callbacks(precision):
    watch, ruined = Watch(), np.full_like(X, np.nan)
    with pytest.raises(train.DivergedError, match=r"NaN or infinite in epoch 1.*learning rate"):
        fit(data=(ruined, Y), batch_size=1, epochs=9, precision=precision, callbacks=[watch])
    assert watch.events[-2:] == [31, "closed"]


def test_tensorboard_reads_the_events(tmp_path):
    board = train.TensorBoard(tmp_path, every_steps=5, histograms=True)
    run = fit(epochs=2, validation=(X, Y), metrics=[metrics.Accuracy()], callbacks=[board])
    for name, prefix in [("train", ""), ("validation", "validation_")]:
        events = EventAccumulator(str(tmp_path / name)).Reload()
        for metric in ("loss", "accuracy"):
            found = events.Scalars(f"epoch/{metric}")
            assert [event.step for event in found] == [7, 14]
            assert [event.value for event in found] == pytest.approx(run.history[prefix + metric])
    events = EventAccumulator(str(tmp_path / "train")).Reload()
    assert [event.step for event in events.Scalars("running/loss")] == [5, 10]
    assert events.Histograms("layers/0/weight")[-1].histogram_value.num == 6 * 16


def test_a_log_gets_one_line_for_each_epoch(capsys):
    run = fit(epochs=2, progress=True)
    lines = capsys.readouterr().err.splitlines()
    assert len(lines) == 2 and lines[1].startswith("Epoch 2/2 (")
    assert lines[1].endswith(f"s): loss {run.history['loss'][1]:.4g}")


def test_a_terminal_gets_a_bar():
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    with os.fdopen(terminal, "w", encoding="utf-8") as stream:
        fit(callbacks=[train.ProgressBar(stream)])
        shown = os.read(screen, 10_000).decode()
    os.close(screen)
    assert "\rEpoch 1/1:" in shown and "1/7" in shown


def test_a_notebook_gets_a_bar_in_its_ordinary_output(monkeypatch):
    cell = type("OutStream", (io.StringIO,), {"__module__": "ipykernel.iostream"})()
    monkeypatch.setattr(sys, "stdout", cell)
    fit(progress=True)
    assert "\rEpoch 1/1:" in cell.getvalue()


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"data": X}, TypeError, r"must be \(inputs, targets\)"),
        ({"data": (X, Y[:5])}, ValueError, "203.*5"),
        ({"data": (X[:0], Y[:0])}, ValueError, "no examples"),
        ({"data": (X, Y, X)}, ValueError, "one weight for each"),
        ({"data": keel.data.from_arrays((X, Y)).batch(2), "batch_size": 3}, ValueError, "batched already"),
        ({"validation": (X[:0], Y[:0])}, ValueError, "validation=None"),
        ({"model": nn.freeze(network())}, ValueError, "nothing to train"),
        ({"model": knp.tanh}, TypeError, "must be a keel.nn.Module"),
        ({"loss": "mse"}, TypeError, "must be a function"),
        ({"loss": lambda outputs, targets: outputs.sum(0)}, ValueError, "a value for each of the 32 examples"),
        ({"optimizer": "adam"}, TypeError, r"optim.adam\(1e-3\)"),
        ({"metrics": [metrics.Accuracy]}, TypeError, r"Accuracy\(\)"),
        ({"metrics": [metrics.Accuracy()] * 2}, ValueError, "different names"),
        ({"callbacks": [train.EarlyStopping(monitor="val_loss")]}, ValueError, "This training has loss"),
        ({"callbacks": [print]}, TypeError, "keel.train.Callback"),
        ({"precision": "half"}, ValueError, "'bfloat16' or 'float16'"),
        ({"epochs": 1.5}, ValueError, "whole number"),
    ],
)
def test_a_mistake_is_named(options, error, message):
    with pytest.raises(error, match=message):
        fit(**options)


@pytest.mark.parametrize("precision", ["float32", "float16"])
def test_a_callback_gets_the_gradients_of_the_latest_full_batch(precision):
    seen = []

    class Watch(train.Callback):
        def on_start(self, run):
            assert run.gradients() is None

        def on_epoch_end(self, run):
            seen.append((run.model, run.gradients()))

    run = fit(data=keel.data.from_arrays((X, Y)).batch(100), callbacks=[Watch()], precision=precision)

    [(model, gradients)] = seen
    expected = keel.grad(lambda m: losses.cross_entropy(m(X[100:200]), Y[100:200]).mean())(model)
    for found, wanted in zip(keel.tree.leaves(gradients), keel.tree.leaves(expected), strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-6 if precision == "float32" else 2e-3)
    assert run.gradients() is None


counted = []


class Counting(train.Callback):
    def on_epoch_end(self, run):
        counted.append(run.epoch)

    def close(self):
        counted.append("closed")


def counting(given):
    counted[:] = [given]
    return [Counting()]


def test_a_setting_adds_callbacks_to_every_fit_and_its_checkpoints_are_still_found(tmp_path):
    own = train.EarlyStopping(9)
    program = "from tests.engine.train.problem import *; everything(None)"
    subprocess.run([sys.executable, "-c", program], env=os.environ | {"KEEL_CHECKPOINT_DIR": str(tmp_path)}, check=True)

    with keel.config.overriding("fit_callbacks", f"{__name__}:counting"):
        fit(epochs=2, callbacks=[own])
        assert counted == [(own,), 1, 2, "closed"]
        with keel.config.overriding("checkpoint_dir", tmp_path):
            assert everything(None).resumed_from == BATCHES * EPOCHS

    with keel.config.overriding("fit_callbacks", "nowhere:f"), pytest.raises(ValueError, match="'nowhere:f', which"):
        fit()
