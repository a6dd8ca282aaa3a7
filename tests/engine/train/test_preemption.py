"""`fit` under KEEL_CHECKPOINT_DIR. SIGTERM is real: a callback sends it to this process at a chosen step."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import keel
from keel import nn, optim, train
from keel._core import termination
from keel._core.config import Config
from keel.train import _autosave
from tests.engine.train.problem import BATCHES, EPOCHS, X, Y, everything, network
from tests.engine.train.test_checkpoints import StopAt, outcome


class Watch(train.Callback):
    def __init__(self, signal_at=None):
        self.signal_at, self.steps = signal_at, []

    def on_step(self, run):
        self.steps.append(run.step)
        if run.step == self.signal_at:
            signal.raise_signal(signal.SIGTERM)


@pytest.fixture
def attempt(tmp_path, monkeypatch):
    """Each use stands for a new process that is given the same folder."""

    @contextlib.contextmanager
    def attempt(*, ends_by_signal=False):
        with monkeypatch.context() as patch:
            patch.setattr(Config, "checkpoint_dir", str(tmp_path / "automatic"))
            patch.setattr(_autosave, "_taken", set())
            patch.setattr(termination, "_process", termination._Process())
            before = signal.getsignal(signal.SIGTERM)
            with pytest.raises(SystemExit, match="143") if ends_by_signal else contextlib.nullcontext():
                yield
            signal.signal(signal.SIGTERM, before)

    return attempt


def plain(*callbacks, rate=0.05, data=(X[:64], Y[:64]), model=None, **options):
    options = {"epochs": 3, "progress": False, "callbacks": callbacks} | options
    return keel.fit(model or network(), data, loss=nn.losses.cross_entropy, optimizer=optim.sgd(rate), **options)


def test_a_training_that_is_preempted_again_and_again_takes_each_step_once_and_ends_with_the_same_bits(attempt):
    undisturbed, steps = outcome(everything(None)), []
    for step in (1, BATCHES, BATCHES + 3):
        with attempt(ends_by_signal=True):
            everything(None, watch := Watch(step))
        steps += watch.steps
    with attempt():
        resumed = everything(None, watch := Watch())
    assert (outcome(resumed), steps + watch.steps) == (undisturbed, list(range(1, BATCHES * EPOCHS + 1)))


def test_calls_that_had_finished_are_not_trained_again_however_they_ended(attempt):
    def program(signal_at=None):
        watches = [Watch(), Watch(), Watch(), Watch(signal_at)]
        first = plain(watches[0], train.EarlyStopping(1, min_delta=9), epochs=5)
        second = plain(watches[1], StopAt(3), model=first.model)
        runs = [first, second, plain(watches[2], model=second.model), plain(watches[3], model=second.model)]
        return [(outcome(run), run.stop_reason, run.epoch) for run in runs], [watch.steps for watch in watches]

    undisturbed, _ = program()
    with attempt(ends_by_signal=True):
        program(signal_at=3)
    with attempt():
        assert program() == (undisturbed, [[], [], [], [4, 5, 6]])


@pytest.mark.parametrize("other", [{"rate": 0.06}, {"data": (X[:64] * 1.01, Y[:64])}, {"seed": 1}], ids=list)
def test_a_call_never_resumes_another_experiment(other, attempt):
    with attempt(ends_by_signal=True):
        plain(Watch(3))
    with attempt():
        with pytest.warns(RuntimeWarning, match="had other weights, data or settings"):
            assert plain(Watch(), **other).resumed_from is None
        # What another processor might make of the same seed.
        assert plain(Watch(), model=keel.tree.map(lambda x: x * (1 + 1e-6), network())).resumed_from == 3


def test_a_crash_loses_only_what_followed_the_last_periodic_save(attempt, monkeypatch):
    monkeypatch.setattr(Config, "checkpoint_seconds", 0.0)
    with attempt(), pytest.raises(MemoryError):
        plain(StopAt(4, MemoryError()))
    with attempt():
        assert plain(StopAt(99)).resumed_from == 3


def test_the_programs_own_checkpoints_are_written_too_and_may_be_lost(attempt, tmp_path):
    first, second = train.Checkpoints(tmp_path / "first"), train.Checkpoints(tmp_path / "second")
    with attempt(ends_by_signal=True):
        plain(Watch(3), checkpoints=first)
    with attempt():
        resumed = plain(Watch(), checkpoints=second)
    assert (first.steps(), resumed.resumed_from, second.steps()) == ([2, 3], 3, [4, 6])
    assert outcome(resumed) == outcome(plain())


def test_the_programs_own_handler_runs_after_the_save_and_cannot_make_the_training_look_finished(attempt, tmp_path):
    seen = []

    class Polite(Watch):
        def on_step(self, run):
            run.stop() if seen else super().on_step(run)

    def handler(number, frame):
        seen.extend(path.name for path in tmp_path.rglob("step-*"))

    with attempt():
        signal.signal(signal.SIGTERM, handler)
        assert (plain(Polite(2)).step, seen) == (3, ["step-000000002.safetensors"])
        assert signal.getsignal(signal.SIGTERM) is handler
    seen.clear()
    with attempt():
        assert outcome(plain(Polite())) == outcome(plain())


def test_trainings_in_threads_all_save_before_the_program_ends(attempt):
    class Meet(Watch):
        barrier = threading.Barrier(2)

        def on_step(self, run):
            if run.step == self.signal_at:
                if self.barrier.wait(60) == 0:
                    signal.pthread_kill(threading.main_thread().ident, signal.SIGTERM)
                while not termination.is_held():
                    time.sleep(0.001)

    def program(signal_at=None):
        with ThreadPoolExecutor(2) as pool:
            return list(pool.map(lambda rate: plain(Meet(signal_at), rate=rate), (0.05, 0.06, 0.07)))

    with attempt(ends_by_signal=True):
        termination.listen()
        program(3)
    with attempt():
        assert [run.resumed_from for run in program()] == [3, 3, None]


def test_a_time_limit_counts_the_attempts_before(attempt):
    class Slow(Watch):
        def on_epoch_start(self, run):
            self.signal_at and time.sleep(0.5)

    with attempt(ends_by_signal=True):
        plain(train.TimeLimit(1000), Slow(1))
    with attempt():
        limit = train.TimeLimit(0.5)
        assert plain(limit, Slow()).step == 2


def test_nothing_that_trained_without_the_folder_fails_with_it(attempt, tmp_path):
    class Odd(train.Callback):
        def on_start(self, run):
            run.kept["anything"] = object()
            self.inner = plain(epochs=1)

    once = ((X[n], Y[n]) for n in range(64))
    with attempt():
        assert plain(data=keel.data.from_generator(lambda: once), epochs=1).step == 2
        with pytest.warns(RuntimeWarning, match="could not be saved"):
            assert plain(Odd()).step == 6
    with attempt(ends_by_signal=True):
        plain(Watch(3))
    for path in tmp_path.rglob("step-*"):
        path.write_bytes(b"damaged")
    with attempt(), pytest.warns(RuntimeWarning, match="starts again"):
        assert outcome(plain(Watch())) == outcome(plain(Watch()))


_PROGRAM = """
import signal, sys, threading, keel
class Signal(keel.train.Callback):
    def on_step(self, run):
        if run.step == 2:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGTERM)
def train():
    rows = keel.numpy.ones((4, 1))
    model, loss = keel.nn.Dense(1, 1, key=keel.random.key(0)), lambda a, b: (a - b)[:, 0] ** 2
    keel.fit(model, (rows, rows), loss=loss, optimizer=keel.optim.sgd(0.1), epochs=10**9, callbacks=[Signal()])
if sys.argv[1] == "outside":
    signal.raise_signal(signal.SIGTERM)
thread = threading.Thread(target=train)
thread.start()
if sys.argv[1] == "joined":
    thread.join()
    print("went on")
"""


@pytest.mark.parametrize(
    ("when", "status", "saved"),
    [("outside", -signal.SIGTERM, 0), ("joined", 143, 1), pytest.param("left", 143, 1, marks=pytest.mark.slow)],
)
def test_a_process_ends_on_the_signal_wherever_it_is(when, status, saved, tmp_path):
    variables = os.environ | {"KEEL_CHECKPOINT_DIR": str(tmp_path)}
    ended = subprocess.run([sys.executable, "-c", _PROGRAM, when], env=variables, capture_output=True, timeout=120)
    assert (ended.returncode, ended.stdout, len(list(tmp_path.rglob("step-*")))) == (status, b"", saved), ended.stderr


def test_a_folder_that_another_process_holds_is_left_to_it(attempt, tmp_path):
    with attempt(ends_by_signal=True):
        plain(Watch(3))
    (folder,) = (tmp_path / "automatic").iterdir()
    lock = _autosave._locked(folder)
    with attempt():
        assert plain(Watch()).resumed_from is None
    os.close(lock)
    assert train.Checkpoints(folder).steps() == [3]


def test_several_devices_save_on_the_signal_and_go_on_if_the_programs_handler_returns(attempt, setting):
    setting("num_cpu_devices", 2)
    heard = []
    with attempt():
        signal.signal(signal.SIGTERM, lambda *_: heard.append(watch.steps[-1]))
        survivor = plain(watch := Watch(3), strategy="data_parallel")
    with attempt():
        resumed = plain(Watch(), strategy="data_parallel")
    assert (heard, survivor.step, resumed.resumed_from) == ([3], 6, 3)
    assert outcome(resumed) == outcome(survivor)
