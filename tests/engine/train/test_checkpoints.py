import random
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import keel
from keel import nn, train
from keel import numpy as knp
from keel._core.dtypes import NAMES
from keel.train import _saving
from tests.engine.train import problem
from tests.engine.train.problem import BATCHES, EPOCHS, everything, network

STEPS = BATCHES * EPOCHS


def outcome(run):
    arrays = keel.tree.leaves((run.model, run.optimizer_state))
    return [np.asarray(array).tobytes() for array in arrays], run.history, run.best_epoch, run.loss_scale


@pytest.fixture(scope="module")
def undisturbed():
    return outcome(everything(None))


@pytest.mark.parametrize(
    ("seed", "precision"),
    [(0, "float32"), *(pytest.param(n, ["float16", "float32"][n % 2], marks=pytest.mark.slow) for n in range(1, 7))],
)
def test_a_training_that_is_killed_at_random_steps_ends_with_the_same_bits(seed, precision, tmp_path):
    rng = random.Random(seed)
    for step in sorted(rng.sample(range(8, STEPS), 2)):
        command = [sys.executable, problem.__file__, tmp_path, str(step), str(rng.randint(1, 7)), precision]
        assert subprocess.run(command, check=False).returncode == -signal.SIGKILL
    resumed = everything(tmp_path, precision=precision)
    assert step - 8 <= resumed.resumed_from < step
    assert outcome(resumed) == outcome(everything(None, precision=precision))


class StopAt(train.Callback):
    def __init__(self, step, error=None):
        self.step, self.error = step, error

    def on_step(self, run):
        if run.step == self.step:
            if self.error:
                raise self.error
            run.stop()


@pytest.mark.parametrize("step", [BATCHES, BATCHES + 1])
def test_a_training_that_was_stopped_goes_on_as_if_it_had_not_been(step, tmp_path, undisturbed):
    everything(tmp_path, StopAt(step))
    assert outcome(everything(tmp_path)) == undisturbed


def test_a_finished_training_is_not_run_again_and_can_be_extended(tmp_path, undisturbed, capsys):
    short = everything(tmp_path, epochs=2)
    assert outcome(everything(tmp_path, epochs=2, progress=True)) == outcome(short)
    assert "has every epoch already" in capsys.readouterr().err
    assert outcome(everything(tmp_path)) == undisturbed
    assert train.Checkpoints(tmp_path).steps() == [STEPS - BATCHES, STEPS]


def test_a_damaged_checkpoint_is_passed_over_and_tensorboard_shows_each_step_once(tmp_path, undisturbed):
    store, board = train.Checkpoints(tmp_path / "saved", every_steps=4), train.TensorBoard(tmp_path, every_steps=1)
    with pytest.raises(KeyboardInterrupt):
        everything(store, board, StopAt(19, KeyboardInterrupt()))
    store.path(16).write_bytes(store.path(16).read_bytes()[:-1])
    with pytest.warns(UserWarning, match="truncated or altered. Trying the checkpoint before it"):
        resumed = everything(store, board)
    assert (resumed.resumed_from, outcome(resumed)) == (12, undisturbed)
    events = EventAccumulator(str(tmp_path / "train")).Reload()
    assert [event.step for event in events.Scalars("running/loss")] == list(range(1, STEPS + 1))


def test_a_write_that_fails_or_is_killed_loses_nothing(tmp_path, monkeypatch):
    store = train.Checkpoints(tmp_path, keep=1)
    store.save(1, {"x": 1})
    script = "import os, sys, keel; os.fsync = lambda _: os.kill(os.getpid(), 9); keel.train.Checkpoints(sys.argv[1], keep=1).save(2, {'x': 2})"  # noqa: E501
    assert subprocess.run([sys.executable, "-c", script, tmp_path], check=False).returncode == -signal.SIGKILL

    def full(_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match=r"Cannot write .*No space left"):
        patch.setattr("os.fsync", full)
        store.save(3, {"x": 3})
    assert store.restore({"x": 0}).tree == {"x": 1}
    store.save(4, {"x": 4}, ["notes"])
    assert (list(tmp_path.iterdir()), store.restore({"x": 0})) == ([store.path(4)], ({"x": 4}, ["notes"]))


def test_a_diverged_model_is_never_saved(tmp_path):
    class Ruin(train.Callback):
        def on_step(self, run):
            if run.step == 5:
                run.model = keel.tree.map(lambda x: x * np.nan, run.model)

    store = train.Checkpoints(tmp_path, every_steps=1)
    with pytest.raises(train.DivergedError):
        everything(store, Ruin())
    assert store.steps() == [3, 4]


def test_every_kind_of_leaf_comes_back_as_it_was(tmp_path, x64):
    tree = {
        "arrays": [knp.asarray(np.arange(6).reshape(2, 3).astype(name)).T for name in NAMES],
        "others": (keel.random.key(1), np.zeros((0, 2)), np.float32(1.5), knp.asarray(2.0), None),
        'plain "sha256":"': [2**70, -0.0, float("inf"), True, "文字"],
    }
    train.save(tmp_path / "file", tree)
    loaded = train.load(
        tmp_path / "file", keel.tree.map(lambda x: x * 0 if isinstance(x, keel.Array) and x.kind != "b" else x, tree)
    )
    assert repr(loaded) == repr(tree)


def test_weights_load_into_a_model_that_was_never_allocated_and_into_other_tools(tmp_path):
    model = network(nn.BatchNorm(16))
    train.save(tmp_path / "model.safetensors", model)
    loaded = train.load(tmp_path / "model.safetensors", keel.eval_shape(lambda: network(nn.BatchNorm(16))))
    assert loaded(problem.X).tolist() == model(problem.X).tolist()
    assert safetensors.numpy.load_file(tmp_path / "model.safetensors")[".layers[0].weight"].shape == (6, 16)


def test_saving_does_not_copy_the_arrays(tmp_path):
    tree = {"large": knp.arange(1 << 20), "empty": knp.zeros((0, 2)), "strided": np.arange(6).reshape(2, 3).T}
    train.save(tmp_path / "file", tree)
    tracemalloc.start()
    train.save(tmp_path / "file", tree)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1 << 20
    np.testing.assert_array_equal(train.load(tmp_path / "file", tree)["strided"], tree["strided"])


def test_any_damage_is_noticed(tmp_path):
    path, tree = tmp_path / "file", {"w": knp.arange(4.0), "n": 3}
    train.save(path, tree)
    whole = path.read_bytes()
    flipped = [whole[:n] + bytes([whole[n] ^ 1]) + whole[n + 1 :] for n in range(len(whole))]
    for damaged in [*flipped, *(whole[:n] for n in range(len(whole))), whole + b" ", safetensors.numpy.save({})]:
        path.write_bytes(damaged)
        with pytest.raises(train.CheckpointError, match="truncated"):
            train.load(path, tree)


def test_a_file_that_does_not_fit_or_is_newer_is_refused_and_left_alone(tmp_path, monkeypatch):
    store = train.Checkpoints(tmp_path)
    store.save(1, network())
    with pytest.raises(train.CheckpointError, match=r"\.layers\[1\]\.\w+ is absent there and f32\[16\] here"):
        store.restore(network(nn.BatchNorm(16)))
    with pytest.raises(train.CheckpointError, match="saved from something else"):
        everything(store)
    with monkeypatch.context() as patch:
        patch.setattr(_saving, "VERSION", 2)
        store.save(2, network())
    with pytest.raises(train.CheckpointError, match="version 2, newer than"):
        store.restore(network())
    for step in store.steps():
        Path(store.path(step)).write_text("")
    with pytest.warns(UserWarning), pytest.raises(train.CheckpointError, match=r"No checkpoint in .* can be read"):
        store.restore(network())
    assert store.steps() == [1, 2]
