"""`fit` with compressed exchange, on CPU devices."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

import keel
from keel import nn, optim, train
from keel import numpy as knp
from tests.engine.train.problem import X, Y, network
from tests.engine.train.test_parameter_server import EVERY_TABLE, IDS, Meter, Recommender
from tests.engine.train.test_strategies import alike, assert_close
from tests.support.requirements import require_file

STRATEGIES = [train.DataParallel, train.ParameterServer]
both_strategies = pytest.mark.parametrize("strategy", STRATEGIES)


@pytest.fixture(autouse=True)
def three_devices(setting):
    setting("num_cpu_devices", 3)


class Slope(nn.Module):
    """Its gradient is the mean of the batch."""

    weight: keel.Array

    def __call__(self, x):
        return x @ self.weight


def descend(strategy, slopes, epochs=1, optimizer=None, **options):
    """With a batch for each of `slopes`."""
    data = keel.data.from_arrays((np.concatenate(slopes), None)).batch(len(slopes[0]))
    model, optimizer = Slope(knp.zeros(slopes[0].shape[1])), optimizer or optim.sgd(1.0)
    options |= {"loss": lambda outputs, _: outputs, "progress": False}
    return keel.fit(model, data, optimizer=optimizer, epochs=epochs, strategy=strategy, **options)


SLOPES = np.random.default_rng(0).uniform(-1, 1, size=(6, 100)).astype("float32")


@both_strategies
@pytest.mark.parametrize("code", ["1bit", pytest.param(train.TopK(0.1), marks=pytest.mark.slow)], ids=str)
def test_nothing_that_a_code_leaves_out_is_lost(strategy, code, tmp_path):
    """What has reached the weights and what is still owed add up to the gradients, and what is owed stays small."""
    run = descend(strategy(code), [SLOPES] * 100, checkpoints=tmp_path)
    (file,) = tmp_path.glob("step-*")
    stored = {name.rpartition("'")[0]: x for name, x in load_file(file).items()}
    owed = sum(x.reshape(-1, 100).sum(0) * (-1 if "unapplied" in n else 1) for n, x in stored.items() if "['un" in n)
    np.testing.assert_allclose(owed - run.model.weight, 100 * SLOPES.mean(0), atol=1e-3)
    assert 0 < np.linalg.norm(owed) < 0.2 * np.linalg.norm(run.model.weight)


@pytest.mark.slow
@both_strategies
def test_float16_is_close_to_no_compression(strategy):
    alike(network(nn.BatchNorm(16)), (X[:48], Y[:48]), strategy("float16"), 1e-3, batch_size=12)


@pytest.mark.slow
def test_tables_and_scalars_go_uncompressed_beside_the_rest():
    """TopK(1) leaves nothing out, so any weight that took the wrong way would show."""
    strategy = train.ParameterServer(train.TopK(1), table_bytes=EVERY_TABLE.table_bytes)
    alike(Recommender(), (IDS[:24], Y[:24]), strategy, batch_size=8)


@both_strategies
def test_a_skipped_step_leaves_no_nan_in_the_residuals(strategy):
    spoilt = SLOPES.copy()
    spoilt[4, 77] = np.inf
    run = descend(strategy("1bit"), [SLOPES, spoilt, SLOPES], optimizer=optim.apply_if_finite(optim.sgd(1.0), 9))
    assert int(run.optimizer_state.total_notfinite) == 1
    assert np.corrcoef(run.model.weight, -SLOPES.mean(0))[0, 1] > 0.7


@pytest.mark.slow
@both_strategies
def test_a_training_resumes_bit_for_bit_and_keeps_its_residuals_on_fewer_devices(strategy, setting, tmp_path):
    def resumed(folder, devices, afterwards):
        setting("num_cpu_devices", 3)
        descend(strategy(train.TopK(0.05)), [SLOPES] * 3, checkpoints=tmp_path / folder)
        setting("num_cpu_devices", devices)
        run = descend(afterwards, [SLOPES] * 3, epochs=2, checkpoints=tmp_path / folder)
        assert run.resumed_from == 3
        return run.model.weight

    unbroken = descend(strategy(train.TopK(0.05)), [SLOPES] * 3, epochs=2).model.weight
    assert_close(resumed("same", 3, strategy(train.TopK(0.05))), unbroken, 0)
    # A code that leaves nothing out pays all that was owed.
    np.testing.assert_allclose(resumed("fewer", 2, strategy(train.TopK(1))), -6 * SLOPES.mean(0), atol=1e-5)
    assert np.isfinite(resumed("one", 1, None)).all()


@pytest.mark.slow
def test_the_benchmark_finds_one_bit_within_a_point_on_a_part_of_fashion_mnist():
    folder = require_file("/usr/share/datasets/fashion-mnist", "dataset-fashion-mnist")
    options = "--model=mlp", "--limit=12800", "--epochs=3", "--codes=1bit", "--strategies=data_parallel"
    command = [sys.executable, Path(__file__).parents[3] / "benchmarks" / "compression.py", "--data", folder, *options]
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    assert ended.returncode == 0, ended.stdout + ended.stderr


@pytest.mark.slow
@both_strategies
def test_one_bit_sends_25_times_fewer_bytes_and_no_more_for_more_devices(strategy, setting):
    def sent_by_each(code, devices):
        setting("num_cpu_devices", devices)
        descend(strategy(code), [np.ones((8, 40_000), "float32")] * 2, callbacks=[meter := Meter()])
        return meter.sent / devices

    assert sent_by_each(None, 2) > 25 * sent_by_each("1bit", 2)
    assert sent_by_each("1bit", 8) < 2 * 40_000 * 34 / 256
