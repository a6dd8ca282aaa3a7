"""Training on a GPU: the host runs ahead of it, and nothing else changes."""

import itertools

import numpy as np
import pytest

import keel
from keel import nn, optim, train
from keel._cuda import runtime
from tests.engine.gpu import fake_cuda

pytestmark = pytest.mark.usefixtures("emulated_gpus")

X = np.random.default_rng(0).normal(size=(160, 3)).astype("float32")
Y = X @ np.array([[1], [-2], [3]], "float32")


def fit(data=(X, Y), rate=0.05, device=None, **options):
    with keel.default_device("cpu"):
        model = keel.device_put(nn.Dense(3, 1, key=keel.random.key(0)), device)
    size = None if isinstance(data, keel.data.Dataset) else 4
    loss = nn.losses.squared_error
    return keel.fit(model, data, loss=loss, optimizer=optim.sgd(rate), batch_size=size, progress=False, **options)


class AtEachStep(train.Callback):
    def __init__(self, function):
        self.on_step = function


def test_the_host_waits_only_now_and_then_and_the_next_batch_is_always_on_its_way(monkeypatch):
    sent, prefetch, seen = [], runtime.Gpu.prefetch, []
    monkeypatch.setattr(runtime.Gpu, "prefetch", lambda gpu, data: sent.append(data) or prefetch(gpu, data))
    run = fit(callbacks=[AtEachStep(lambda _: seen.append((fake_cuda.counts["waits"], len(sent) // 2)))])
    waits, batches = zip(*seen, strict=True)
    assert [step for step, (a, b) in enumerate(itertools.pairwise(waits), 2) if a != b] == [32]
    assert list(batches) == [*range(2, 41), 40]
    with keel.default_device("cpu"):
        expected = fit()
    assert (run.model.weight.device, expected.model.weight.device.platform) == (keel.devices()[0], "cpu")
    np.testing.assert_allclose(run.model.weight, expected.model.weight, rtol=1e-5)
    np.testing.assert_allclose(run.history["loss"], expected.history["loss"], rtol=1e-5)


def test_a_training_on_the_second_gpu_resumes_inside_an_epoch_bit_for_bit(tmp_path):
    second = keel.devices()[1]
    fit(device=second, checkpoints=tmp_path, callbacks=[AtEachStep(lambda run: run.step == 7 and run.stop())])
    resumed, whole = fit(device=second, checkpoints=tmp_path), fit(device=second)
    assert (resumed.resumed_from, resumed.step, resumed.model.weight.device) == (7, 40, second)
    assert (resumed.model.weight.tobytes(), resumed.history) == (whole.model.weight.tobytes(), whole.history)


def test_a_fault_in_the_data_comes_after_the_steps_before_it_and_its_functions_stay_on_the_cpu():
    steps, platforms = [], set()

    def batches():
        for start in range(0, 12, 4):
            platforms.add(keel.numpy.ones(2).device.platform)
            yield X[start : start + 4], Y[start : start + 4]
        raise OSError("unreadable")

    data = keel.data.from_generator(batches, batched=True)
    for dataset in (data, data.prefetch(1)):
        with pytest.raises(OSError, match="unreadable"):
            fit(dataset, callbacks=[AtEachStep(lambda run: steps.append(run.step))])
    assert (steps, platforms) == ([1, 2, 3] * 2, {"cpu"})


def test_divergence_is_reported():
    with pytest.raises(train.DivergedError, match="loss became NaN or infinite in epoch 1, by step 32"):
        fit((X, Y * np.float32("inf")))


def test_predictions_and_scores_are_those_of_the_cpu():
    def results():
        model = nn.Dense(3, 1, key=keel.random.key(0))
        scores = keel.evaluate(model, (X, Y), loss=nn.losses.squared_error, batch_size=40)
        return np.append(keel.predict(model, X, batch_size=40), scores["loss"])

    with keel.default_device("cpu"):
        expected = results()
    np.testing.assert_allclose(results(), expected, rtol=1e-5, atol=1e-6)
