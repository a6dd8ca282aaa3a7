"""The native thread pool, called as compiled code calls it."""

import ctypes
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import keel
from keel._compiler.cpu import native, processors, threads
from keel._compiler.cpu.module import ENTRY, Module

TASK = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64)

# Each task counts itself and counts for its slot, neither atomically, so a task or a slot used twice at once loses one.
COUNTING = f"""
define void @{ENTRY}(ptr %counts, i64 %task, i64 %slot) {{
  %of.slot = getelementptr i64, ptr %counts, i64 %slot
  %place = add i64 %task, 16
  %of.task = getelementptr i64, ptr %counts, i64 %place
  %a = load volatile i64, ptr %of.slot
  %b = load volatile i64, ptr %of.task
  %a.more = add i64 %a, 1
  %b.more = add i64 %b, 1
  store volatile i64 %b.more, ptr %of.task
  store volatile i64 %a.more, ptr %of.slot
  ret void
}}"""


def parallel(function, argument, tasks, slots):
    signature = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64)
    signature(native._address(threads.SYMBOL))(function, argument, tasks, slots)


def meet(slots):
    """Tasks that end only if `slots` threads run them at once. Returns the slot and the thread of each."""
    barrier, seen = threading.Barrier(slots, timeout=20), {}

    def task(_, number, slot):
        barrier.wait()
        seen[number] = slot, threading.get_native_id()

    parallel(TASK(task), None, slots, slots)
    assert len(seen) == slots
    return seen


@pytest.fixture(scope="module")
def count_tasks():
    function = native.NativeFunction(Module(COUNTING, []), native.host())

    def run(tasks, slots, calls):
        counts = np.zeros(16 + tasks, np.int64)
        for _ in range(calls):
            parallel(function.address, counts.ctypes.data, tasks, slots)
        assert (counts[16:] == calls).all()
        assert counts[:slots].sum() == tasks * calls

    return run


@pytest.mark.parametrize("slots", [1, 2, 3, 8])
@pytest.mark.parametrize("tasks", [0, 1, 2, 7, 5000])
def test_each_task_runs_once_and_has_its_slot_to_itself(count_tasks, tasks, slots):
    count_tasks(tasks, slots, calls=200)


def test_callers_that_find_the_pool_busy_run_their_own_tasks(count_tasks):
    with ThreadPoolExecutor(4) as callers:
        list(callers.map(lambda slots: count_tasks(3000, slots, calls=200), [2, 5, 3, 2]))


def test_sleeping_workers_wake_and_the_caller_is_slot_0():
    for _ in range(3):
        seen = meet(6)
        assert sorted(slot for slot, _ in seen.values()) == list(range(6))
        assert (0, threading.get_native_id()) in seen.values()
        time.sleep(0.02)


def test_the_rest_of_a_stuck_threads_run_is_taken_by_another():
    worker_began, others_are_done, slots = threading.Event(), threading.Event(), []

    def task(_, number, slot):
        if slot:
            worker_began.set()
        (others_are_done if slot else worker_began).wait(20)
        slots.append(slot)
        if len(slots) == 9:
            others_are_done.set()

    parallel(TASK(task), None, 10, 2)
    assert slots == [0] * 9 + [1]


def test_a_forked_child_gets_workers_of_its_own_and_both_processes_exit():
    script = f"""
import os, runpy, signal, sys
tests = runpy.run_path({__file__!r})
tests["meet"](3)
masks = {{}}
def task(_, number, slot):
    barrier.wait()
    masks[slot] = signal.pthread_sigmask(signal.SIG_BLOCK, [])
barrier = tests["threading"].Barrier(2)
tests["parallel"](tests["TASK"](task), None, 2, 2)
assert signal.SIGINT in masks[1] - masks[0]
child = os.fork()
tests["meet"](3)
sys.exit(child and os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""
    assert subprocess.run([sys.executable, "-W", "ignore", "-c", script], timeout=60, check=False).returncode == 0


@pytest.mark.parametrize("triple", ["aarch64-unknown-linux-gnu", "arm64-apple-darwin", "x86_64-apple-darwin"])
def test_the_pool_compiles_for_other_machines(triple):
    native.llvm.initialize_all_targets()
    native.llvm.initialize_all_asmprinters()
    code = native.object_code(Module(threads.source(triple), threads.EXTERNALS), native.Target(triple, "generic", ""))
    assert threads.SYMBOL.encode() in code


@pytest.mark.parametrize(
    ("files", "omp", "expected"),
    [
        ({}, "", 16),
        ({}, "3,1", 3),
        ({}, "many", 16),
        ({"proc/self/cgroup": "0::/a/b", "sys/fs/cgroup/a/b/cpu.max": "max 100000"}, "", 16),
        ({"proc/self/cgroup": "0::/a/b", "sys/fs/cgroup/a/cpu.max": "250000 100000"}, "8", 3),
        ({"proc/self/cgroup": "0::/", "sys/fs/cgroup/cpu.max": "20000 100000"}, "", 1),
        (
            {
                "proc/self/cgroup": "5:memory:/x\n4:cpu,cpuacct:/docker/x",
                "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "400000\n",
                "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000\n",
            },
            "",
            4,
        ),
    ],
)
def test_the_processors_are_capped_by_quotas_and_the_environment(tmp_path, monkeypatch, files, omp, expected):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(16)), raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", omp)
    assert processors.available(tmp_path) == expected


def test_a_function_is_compiled_again_for_another_number_of_threads(monkeypatch):
    counts, original = [], native.NativeFunction
    monkeypatch.setattr(native, "NativeFunction", lambda *args: counts.append(threads.count()) or original(*args))
    double = keel.jit(lambda x: x * 2)
    for count in (3, 3, 3, 5, 3):
        with keel.config.overriding("cpu_threads", count):
            assert double(2.0) == 4
    assert counts == [3, 5]
