"""The CPU as several devices: where arrays are, and the threads that run them."""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import keel
import keel.numpy as knp
from keel import lax
from keel._parallel import workers
from keel._parallel.spmd import AxisScope, Spmd
from tests.engine.parallel.programs import values
from tests.engine.test_thread_pool import meet

PATIENCE = 120


def calling(function, x):
    """`function` gets one device's number, in the middle of its program."""
    return x + keel.pure_callback(lambda n: np.int32(function(int(n)) or 0), keel.ShapeDtypeStruct((), "int32"), x)


def summed(x):
    return lax.psum(x, "i")


def test_the_setting_splits_the_cpu(devices, setting):
    assert [str(device) for device in devices] == ["cpu:0", "cpu:1", "cpu:2", "cpu:3"]
    assert keel.device_count() == keel.local_device_count() == 4
    assert keel.local_devices() == devices == pickle.loads(pickle.dumps(devices))
    for wrong in (0, -1, 2.0, True):
        with pytest.raises(ValueError, match="a whole number from 1"):
            setting("num_cpu_devices", wrong)


def test_work_follows_an_array_that_is_committed_to_a_part_of_the_cpu(devices):
    x, double = keel.device_put(knp.ones(3), devices[1]), keel.jit(lambda x: x * 2)
    for _ in range(5):  # Often enough for the quick paths.
        assert not double(knp.ones(3)).committed
        for y in (x + knp.ones(3), knp.sum(x), double(x), keel.grad(lambda x: (x * x).sum())(x), keel.vmap(abs)(x)):
            assert (y.device, y.committed) == (devices[1], True)
        assert keel.jit(abs, device=devices[2])(x).device is devices[2]
    with pytest.raises(ValueError, match=r"different devices: .* on cpu:1 and .* on cpu:2"):
        x + keel.device_put(x, devices[2])
    with keel.default_device(devices[3]):
        assert (knp.ones(3).device, double(knp.ones(3)).device) == (devices[3], devices[3])
    assert keel.jit(abs, donate_argnums=0)(x).device is devices[1] and x.is_deleted()


@pytest.mark.parametrize("around", [lambda f: f, keel.jit], ids=["alone", "under jit"])
def test_devices_run_at_the_same_time_on_threads_that_last(around):
    barrier, threads = threading.Barrier(4, timeout=PATIENCE), [set() for _ in range(4)]

    def rendezvous(n):
        barrier.wait()
        threads[n].add(threading.get_native_id())

    run = around(keel.pmap(lambda n: calling(rendezvous, n)))
    for _ in range(3):
        assert run(knp.arange(4)).tolist() == [0, 1, 2, 3]
    assert [len(seen) for seen in threads] == [1] * 4 and len(set.union(*threads)) == 4


def test_one_device_runs_python_while_another_is_in_machine_code():
    """The first device's loop ends once it has seen its operand change three times, which only the second can cause."""
    counters, seen = np.zeros((2, 2), np.int32), threading.Event()

    def watch(zero, counter):
        def look(state):
            passes, last, changes = state
            now = counter[passes & zero]  # An index that may vary keeps the read inside the loop.
            return passes + 1, now, changes + (now != last)

        changes = lax.while_loop(lambda state: (state[2] < 3) & (state[0] >= 0), look, (zero, counter[0], zero))[2]
        return calling(lambda _: seen.set(), changes)

    def count(_):
        while not seen.wait(0.001):
            counters[0] += 1

    run = keel.pmap(lambda n, counter: lax.cond(n == 0, watch, lambda n, _: calling(count, n), n, counter))
    assert run(np.arange(2), counters).tolist() == [3, 1]


def test_each_device_has_workers_of_its_own():
    barrier, workers = threading.Barrier(2, timeout=PATIENCE), {}

    def hire(n):
        barrier.wait()
        workers[n] = {thread for _, thread in meet(3).values()}

    keel.pmap(lambda n: calling(hire, n))(knp.arange(2))
    assert len(workers[0] | workers[1]) == 6


def test_devices_divide_the_threads_and_get_the_results_of_one(tiny_thresholds, setting):
    setting("cpu_threads", 4)
    x = values(2, 16, 16)
    ours = keel.pmap(lambda x: knp.tanh(x @ x).sum(0))(x)
    setting("cpu_threads", 2)
    np.testing.assert_array_equal(ours, [keel.jit(lambda x: knp.tanh(x @ x).sum(0))(matrix) for matrix in x])


def test_an_exception_on_one_device_frees_the_others_and_reaches_the_caller():
    def fail(n):
        if n == 2:
            raise KeyError("of the third")

    run = keel.pmap(lambda n: summed(calling(fail, n)), "i")
    for _ in range(10):
        with pytest.raises(KeyError, match="of the third") as caught:
            run(knp.arange(4))
        assert caught.value.__notes__ == ["It was raised on cpu:2."]
    assert run(knp.ones(4, int)).tolist() == [4] * 4


def test_devices_that_take_different_ways_get_an_error():
    with pytest.raises(RuntimeError, match="same collectives in the same order"):
        keel.pmap(lambda n: lax.cond(n == 0, summed, abs, n), "i")(knp.arange(4))


def test_an_interruption_ends_a_loop_of_collectives():
    sent = []

    def interrupt_once(n):
        if n == 0 and not sent:
            sent.append(signal.pthread_kill(threading.main_thread().ident, signal.SIGINT))

    def for_ever(n):
        return lax.while_loop(lambda n: summed(n) >= 0, lambda n: calling(interrupt_once, n), n)

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            keel.pmap(for_ever, "i")(knp.arange(4))
    finally:
        signal.signal(signal.SIGINT, usual)
    assert keel.pmap(summed, "i")(knp.arange(4)).tolist() == [6] * 4


def test_a_caller_that_is_interrupted_again_before_it_has_stopped_its_devices_can_go_on(monkeypatch):
    def leave_at_once(devices, jobs, on_failure):
        workers._worker(devices[0]).orders.put(workers._Order(0, jobs[0], {}, queue.SimpleQueue()))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(workers, "run_each", leave_at_once)
        keel.pmap(summed, "i")(knp.arange(4))
    assert keel.pmap(summed, "i")(knp.arange(4)).tolist() == [6] * 4


SIGNALLED = """
import signal, sys, keel
from keel import lax, numpy as knp

def turn(x):
    return lax.pmean(lax.fori_loop(0, 100_000, lambda _, y: knp.sin(y), x), "i")

looped = keel.pmap(lambda x, go: lax.while_loop(lambda _: go, turn, x), "i", in_axes=(0, None))
looped(knp.ones((1, 8)), False)
signal.signal(signal.SIGALRM, lambda *_: sys.exit(7))
signal.setitimer(signal.ITIMER_REAL, 0.05)
looped(knp.ones((1, 8)), True)
"""


def test_what_a_signals_handler_raises_between_two_collectives_reaches_the_caller():
    ended = subprocess.run([sys.executable, "-c", SIGNALLED], capture_output=True, text=True, timeout=120)
    assert (ended.returncode, ended.stderr) == (7, "")


def test_threads_may_call_at_once(devices):
    def add_up(n):
        order = devices[::-1] if n % 2 else devices[: 1 + n % 4]
        return keel.pmap(summed, "i", devices=order)(np.full(len(order), n)).tolist() == [n * len(order)] * len(order)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(add_up, range(60)))


@pytest.mark.parametrize("count", [1, 2])
def test_pmap_in_a_callback_of_pmap_is_refused_rather_than_left_to_hang(count):
    with pytest.raises(RuntimeError, match="from a callback of another pmap"):
        keel.pmap(lambda n: calling(lambda _: keel.pmap(abs)(knp.ones(1)), n))(knp.arange(count))


FORKING = """
import os, keel, numpy
run = keel.pmap(lambda x: keel.lax.psum((x @ x).sum(), "i"), "i")
x = numpy.ones((keel.device_count(), 128, 128))
print(run(x)[0], flush=True)
if child := os.fork():
    os.waitpid(child, 0)
print(run(x)[1], flush=True)
"""


def test_a_forked_child_has_devices_too_and_the_process_ends():
    environment = os.environ | {"KEEL_NUM_CPU_DEVICES": "2", "KEEL_CPU_THREADS": "4", "KEEL_PLATFORMS": "cpu"}
    printed = subprocess.check_output([sys.executable, "-c", FORKING], env=environment, text=True, timeout=PATIENCE)
    assert list(map(float, printed.split())) == [2 * 128**3] * 3


@pytest.mark.parametrize("count", [1, 3])
def test_a_step_takes_and_gives_one_tree_for_each_device(count, devices):
    def step(state, x, scale):
        return {"total": state["total"] + scale * summed(x)}

    run = Spmd(step, "i", devices[:count], donate_argnums=0, static_argnums=2)
    first = {"total": knp.zeros(2)}
    states = [first] * count
    for _ in range(4):
        states = run([(state, np.full(2, n + 1.0), 10) for n, state in enumerate(states)])
    assert [state["total"].tolist() for state in states] == [[20 * count * (count + 1)] * 2] * count
    assert first["total"].is_deleted()
    with pytest.raises(NameError, match="no axis is named 'i'"):
        keel.jit(step, donate_argnums=0, static_argnums=2)(states[0], np.ones(2), 10)
    with AxisScope("i", count):
        assert keel.eval_shape(lambda x: lax.all_gather(x, "i"), np.ones(2)).shape == (count, 2)


def test_a_step_refuses_arguments_that_differ_in_form(devices):
    with pytest.raises(ValueError, match=r"cpu:1, where x is .*3.*, and was .*2"):
        Spmd(summed, "i", devices[:2])([(np.ones(2),), (np.ones(3),)])
