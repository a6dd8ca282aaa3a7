"""Collectives on the emulated GPUs, through the stand-in for NCCL. tests/distributed has those of several processes."""

import logging
import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import keel
from benchmarks.gpu import across_gpus
from benchmarks.gpu.across_gpus import AXIS, against_vmap
from keel import lax
from keel._cuda import discovery, nccl, runtime, watchdog
from keel._parallel import nccl as parallel
from keel.lax._collectives import exchange_rows
from tests.engine.gpu import fake_cuda, fake_nccl
from tests.engine.gpu.running import counted, floats

X = floats(2, 2, 3)


@pytest.fixture(autouse=True)
def _not_yet_warned(emulated_gpus):
    parallel._warn.cache_clear()


def total(x):
    return lax.psum(x, AXIS)


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * ("`fit`" in name)) for name in across_gpus.CHECKS]
)
def test_two_gpus_agree_with_the_cpu(name):
    with counted() as counts:
        across_gpus.CHECKS[name]()
    assert counts["communicators"] == 2 and counts["collectives"] >= 2
    assert counts["replays"] or name not in ("A repeated step", "`fit`, data parallel")


def test_one_gpu_is_a_group_of_one(emulated_gpus, monkeypatch):
    monkeypatch.setattr(runtime, "_found", emulated_gpus[1:])
    with counted() as counts:
        across_gpus.every_collective()
    assert counts["communicators"] == 1 and counts["collectives"] > 100


def test_a_collective_neither_waits_for_a_gpu_nor_copies_to_the_host_and_counts_its_bytes_as_the_cpu_does(setting):
    setting("num_cpu_devices", 2)
    sent = []
    for backend in ("cpu", "gpu"):
        mapped = keel.pmap(across_gpus._each_collective, AXIS, backend=backend)
        x = keel.device_put_sharded(list(X), keel.devices(backend))
        keel.block_until_ready(mapped(x))
        before = keel.distributed.bytes_sent()
        with counted() as counts:
            mapped(x)
        sent.append(keel.distributed.bytes_sent() - before)
    assert sent[0] == sent[1] > 0
    assert (counts["collectives"], counts["waits"], counts["copies"]) == (16, 0, 0)


def test_one_gpu_may_replay_graphs_while_the_other_launches_singly(emulated_gpus, monkeypatch):
    class Forgetful(dict):
        def __setitem__(self, key, graph):
            pass

    monkeypatch.setattr(emulated_gpus[1].context, "graphs", Forgetful())
    with counted() as counts:
        across_gpus.repeated_step()
    assert counts["replays"] > 2 * counts["captures"] > 0


def test_a_group_in_another_order_has_ranks_of_its_own():
    for devices in (keel.devices(), keel.devices()[::-1]):
        gathered, index = keel.pmap(lambda x: (lax.all_gather(x, AXIS), lax.axis_index(AXIS)), AXIS, devices=devices)(X)
        np.testing.assert_array_equal(gathered, [X, X])
        assert index.tolist() == [0, 1]


@pytest.mark.parametrize("shape", [(1, 2), (2, 1)])
def test_a_pmap_inside_a_pmap_spreads_over_the_gpus(shape):
    x = X.reshape(*shape, -1)
    found = keel.pmap(keel.pmap(lambda x: x * lax.psum(x, ("row", "column")), "column"), "row")(x)
    np.testing.assert_allclose(found, x * x.sum((0, 1)), rtol=1e-6)


def test_a_loop_that_depends_on_data_runs_its_collectives():
    def halved(x):
        return lax.while_loop(lambda x: lax.pmax(abs(x).max(), AXIS) > 0.1, lambda x: lax.pmean(x, AXIS) / 2, x)

    against_vmap(halved, X, tolerance=1e-6)


def without_nccl(patch):
    def refuse(path):
        raise OSError("libnccl.so.2: cannot open shared object file")

    patch.setattr(nccl, "Library", refuse)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (without_nccl, "NCCL, which the extras cuda12 and cuda13 install, does not load (libnccl.so.2: cannot open"),
        (lambda patch: patch.setattr(discovery, "identity", lambda _: bytes(16)), "devices 0 and 1 are one card"),
    ],
    ids=["missing", "one card"],
)
def test_where_nccl_cannot_serve_the_host_does_and_says_why(spoil, cause, monkeypatch, caplog):
    spoil(monkeypatch)
    with counted() as counts:
        across_gpus.every_collective()
        across_gpus.counted_rows()
        across_gpus.repeated_step()
    ((_, level, message),) = caplog.record_tuples
    assert level == logging.WARNING and cause in message and not counts["communicators"]


def test_devices_at_different_collectives_get_an_error_and_start_neither():
    def astray(x):
        return lax.cond(lax.axis_index(AXIS) == 0, total, lambda x: lax.ppermute(x, AXIS, [(0, 1)]), x)

    with counted() as counts, pytest.raises(RuntimeError, match=r"device 0 is at psum of .* device 1 is at ppermute"):
        keel.pmap(astray, AXIS)(X)
    assert not counts["collectives"]
    against_vmap(total, X)


def test_rows_that_are_not_expected_are_an_error_and_not_a_hang():
    def mistaken(x, counts):
        return exchange_rows(x, counts, AXIS, capacity=4, receive_counts=counts)

    with pytest.raises(ValueError, match=r"is sent \[., .\] rows, but expects"):
        keel.pmap(mistaken, AXIS)(X, np.int32([[0, 2], [1, 1]]))


def test_a_device_that_fails_leaves_no_kernel_waiting_for_it():
    def check(index):
        if index:
            raise KeyError("the second device")

    def failing(x):
        keel.debug.callback(check, lax.axis_index(AXIS))
        return total(x)

    against_vmap(total, X)
    with counted() as counts, pytest.raises(KeyError, match="the second device"):
        keel.pmap(failing, AXIS)(X)
    assert not counts["collectives"] and not counts["aborts"]
    against_vmap(total, X)


def test_a_call_that_nccl_refuses_aborts_the_group_spoils_no_earlier_result_and_the_next_starts_anew(monkeypatch):
    mapped, accept = keel.pmap(total, AXIS), fake_nccl.all_reduce
    earlier = mapped(X)

    def refuse(*arguments):
        fake_cuda.require(fake_cuda.thread.device == 0, "Cuda failure 'out of memory'")
        accept(*arguments)

    with monkeypatch.context() as patch, counted() as counts:
        patch.setattr(fake_nccl, "all_reduce", refuse)
        with pytest.raises(RuntimeError, match=r"ncclAllReduce failed: .*'out of memory'\. NCCL_DEBUG=INFO"):
            mapped(X)
    assert counts["aborts"] == 2
    for result in (earlier, mapped(X)):
        np.testing.assert_array_equal(result, [X.sum(0)] * 2)


def test_no_other_thread_allocates_while_a_collective_is_half_started(emulated_gpus, monkeypatch):
    accept, uploads, was_held_up = fake_nccl.all_reduce, [], []

    def with_an_upload(*arguments):
        uploads.append(threading.Thread(target=emulated_gpus[0].upload, args=[X]))
        uploads[-1].start()
        uploads[-1].join(0.05)
        was_held_up.append(uploads[-1].is_alive())
        accept(*arguments)

    monkeypatch.setattr(fake_nccl, "all_reduce", with_an_upload)
    against_vmap(total, X)
    for thread in uploads:
        thread.join()
    assert was_held_up == [True, True]


def test_calls_that_nccl_leaves_in_progress_are_waited_for(monkeypatch):
    """As under NCCL_COMM_BLOCKING=0."""
    monkeypatch.setattr(fake_nccl, "is_blocking", False)
    across_gpus.gradients()
    watchdog.drain()
    assert not fake_nccl.unfinished


STUCK = """
import os, signal, sys, threading, numpy as np, keel
from tests.engine.gpu import fake_cupy, fake_nccl

fake_cupy.Event.done, fake_cupy.Event.synchronize = False, lambda _: threading.Event().wait()
result = keel.pmap(lambda x: keel.lax.psum(x, "i"), "i")(np.ones((2, 3), "float32"))
if sys.argv[1] == "broken":
    for rank in fake_nccl.ranks.values():
        rank.status = fake_nccl.REMOTE_ERROR
elif sys.argv[1] == "silent":
    keel.config.update("collective_timeout", 0.1)
else:
    threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGTERM]).start()
print(result)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("peer", "status", "message"),
    [
        ("silent", 75, "device 0 (GPU 0) has waited 0.1 s at psum of f32[3] for the other GPUs"),
        ("broken", 1, "device 0 (GPU 0) cannot finish psum of f32[3]: remote process exited."),
        ("terminated", -15, ""),
    ],
    ids=["silent", "broken", "terminated"],
)
def test_a_collective_that_never_ends_on_the_gpu_ends_the_process(peer, status, message, tmp_path):
    variables = {"CUDA_VISIBLE_DEVICES": "0,1", "KEEL_PLATFORMS": "cuda", "TMPDIR": str(tmp_path)}
    command = [sys.executable, "-m", "tests.engine.gpu.emulate", "-c", STUCK, peer]
    root = Path(__file__).parents[3]
    ended = subprocess.run(command, env=os.environ | variables, cwd=root, capture_output=True, text=True, timeout=120)
    assert (ended.returncode, ended.stdout) == (status, ""), ended.stderr
    assert message in ended.stderr
