"""Repeated calls as CUDA graphs, on emulated GPUs."""

import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose

from keel import lax
from keel import numpy as knp
from keel._cuda import driver, graphs
from tests.engine.gpu import fake_cupy
from tests.engine.gpu.running import compiled, counted, fetched, floats, type_of

W, RATE = floats(48, 48) / 8, np.array(0.01, "float32")


@pytest.fixture
def gpu(emulated_gpus):
    return emulated_gpus[0]


def batch(n):
    """More than one chunk, and no multiple of 16 bytes in the results."""
    return floats(201, 48, seed=n)


def step(w, x, rate, xp=knp):
    h = xp.tanh(x @ w)
    return w - rate * (x.T @ h), h.sum(1)


def trained(gpu, executable, steps, w=W):
    """Fresh batches and rates, with every result held. They are compared only at the end."""
    arguments, held, expected = [gpu.upload(w)], [], []
    for n in range(steps):
        x, rate = gpu.prefetch(batch(n)), np.array(RATE / (1 + n))
        arguments += [x, gpu.upload(rate)]
        held.append(arguments[1:])
        arguments = executable.run(arguments)
        held[-1].append(arguments.pop())
        w, sums = step(w, batch(n), rate, np)
        expected.append(sums)
    assert_allclose(gpu.download(arguments[0], type_of(w)), w, atol=1e-3)
    for (*_, memory), sums in zip(held, expected, strict=True):
        assert_allclose(gpu.download(memory, type_of(sums)), sums, atol=1e-2)


@pytest.mark.parametrize("donated", [(0,), ()])
def test_a_training_step_is_captured_once_though_its_batches_and_results_move(gpu, donated):
    executable = compiled(gpu, step, W, batch(0), RATE, donated=donated)
    with counted() as counts:
        trained(gpu, executable, 10)
    assert (counts["captures"], counts["replays"]) == (1, 8)


def test_a_replay_is_two_calls_and_leaves_donated_state_in_place(gpu):
    executable = compiled(gpu, step, W, batch(0), RATE, donated=(0,))
    state, rest = [gpu.upload(W)], [gpu.upload(batch(0)), gpu.upload(RATE)]
    address = state[0].address
    for _ in range(5):
        with counted() as counts:
            state += rest
            state = executable.run(state)[:1]
    assert counts == {"copies": 1, "replays": 1}
    assert state[0].address == address
    assert (
        gpu.context.graphs and list(gpu.context.graphs.values())[-1].nbytes < executable.plan.workspace_bytes + W.nbytes
    )


def test_another_model_gets_a_graph_of_its_own_and_leaves_the_first_alone(gpu):
    executable = compiled(gpu, step, W, batch(0), RATE, donated=(0,))
    trained(gpu, executable, 4)
    in_its_place = gpu.upload(W)
    with counted() as counts:
        trained(gpu, executable, 8, -W)
    assert (counts["captures"], counts["replays"]) == (1, 3)
    assert_allclose(gpu.download(in_its_place, type_of(W)), W)


def test_donated_state_that_moves_is_copied_in_and_out(gpu):
    executable = compiled(gpu, step, W, batch(0), RATE, donated=(0,))
    rest = [gpu.upload(batch(0)), gpu.upload(RATE)]
    with counted() as counts:
        results = [executable.run([gpu.upload(W * n), *rest]) for n in range(6)]
    assert counts["replays"] == 4
    for n, result in enumerate(results):
        assert_allclose(fetched(executable, result)[0], step(W * n, batch(0), RATE, np)[0], atol=1e-4)


def test_a_graph_is_not_replayed_at_another_precision(gpu, setting):
    executable = compiled(gpu, step, W, batch(0), RATE)
    arguments = [gpu.upload(x) for x in (W, batch(0), RATE)]
    exact = [fetched(executable, executable.run(arguments))[1] for _ in range(4)][-1]
    setting("default_matmul_precision", "high")
    assert 1e-5 < abs(fetched(executable, executable.run(arguments))[1] - exact).max() < 0.1


def test_threads_replay_one_graph(gpu):
    executable, fixed = compiled(gpu, step, W, batch(0), RATE), [gpu.upload(W), gpu.upload(RATE)]
    batches = [gpu.upload(batch(n)) for n in range(24)]
    with counted() as counts, ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda x: executable.run([fixed[0], x, fixed[1]]), batches))
    assert counts["replays"] == 22
    for n, result in enumerate(results):
        assert_allclose(fetched(executable, result)[1], step(W, batch(n), RATE, np)[1], atol=1e-4)


def test_a_capture_that_another_thread_spoils_costs_only_time(gpu, monkeypatch, caplog):
    executable, capture = compiled(gpu, step, W, batch(0), RATE, donated=(0,)), driver.Card.begin_capture

    def spoilt(card, stream):
        monkeypatch.setattr(driver.Card, "begin_capture", capture)
        capture(card, stream)
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(fake_cupy.runtime.deviceSynchronize).exception()

    monkeypatch.setattr(driver.Card, "begin_capture", spoilt)
    with counted() as counts:
        trained(gpu, executable, 10)
    assert (counts["captures"], counts["replays"]) == (1, 2)
    assert "A CUDA graph was not made" in caplog.text


@pytest.mark.parametrize(("kind", "replays"), [("scan", 2), ("long scan", 0), ("while", 0), ("large", 0)])
def test_which_programs_become_graphs(gpu, kind, replays, monkeypatch):
    def function(x):
        if kind == "while":
            return lax.while_loop(lambda s: s[0] < 8, lambda s: (s[0] + 1, 2 * s[1]), (0, x))[1]
        return lax.scan(lambda h, _: (2 * h, None), x, length=8)[0]

    monkeypatch.setattr(graphs, "MOST_LAUNCHES", 7 if kind == "long scan" else 100)
    monkeypatch.setattr(graphs, "BYTES_PER_LAUNCH", 100 if kind == "large" else 10_000)
    executable = compiled(gpu, function, W)
    with counted() as counts:
        for n in range(4):
            assert_allclose(*fetched(executable, executable.run([gpu.upload(W + n)])), 256 * (W + n))
    assert counts["replays"] == replays


def test_graphs_are_bounded_and_give_way_to_arrays(gpu, monkeypatch, setting):
    monkeypatch.setattr(graphs, "MOST_GRAPHS", 2)
    executables = [compiled(gpu, step, W, batch(0), RATE, donated=(0,)) for _ in range(3)]
    for executable in executables:
        trained(gpu, executable, 3)
    assert len(gpu.context.graphs) == 2
    del executable, executables[-1]
    assert len(gpu.context.graphs) == 1
    gc.collect()
    setting("gpu_memory_limit", gpu.memory_stats()["bytes_in_use"] + 100_000)
    gpu.upload(np.zeros(120_000, "uint8"))
    assert not gpu.context.graphs
    setting("gpu_memory_limit", 0)
    trained(gpu, executables[-1], 2)
