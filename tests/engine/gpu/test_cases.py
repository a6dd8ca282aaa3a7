"""The primitive suite on a GPU against the CPU. The GPU is a real one where there is one, and otherwise emulated."""

import contextlib

import numpy as np
import pytest

import keel
from benchmarks.suite import functional
from benchmarks.suite.agreement import differences, observe
from benchmarks.suite.workloads import WORKLOADS
from keel._cuda import runtime
from tests.engine.cases import CASES
from tests.engine.checks import assert_same
from tests.engine.gpu.emulate import emulated
from tests.engine.gpu.variants import LARGER, Variant, in_32_bits, in_64_bits, joined


@pytest.fixture
def gpu(hidden_gpus, monkeypatch):
    if hidden_gpus:
        monkeypatch.setattr(runtime, "_found", hidden_gpus)
    with contextlib.nullcontext() if runtime.gpus() else emulated():
        yield keel.devices("gpu")[0]


def compare(variants, gpu):
    function, args = joined(variants)
    ours, theirs = (keel.jit(function, device=device)(args) for device in (gpu, keel.devices("cpu")[0]))
    assert all(result.device is gpu for result in keel.tree.leaves(ours))
    for variant, found, expected in zip(variants, ours, theirs, strict=True):
        assert_same(found, expected, variant.tolerance)


def slow_but_for(*names):
    marked = [pytest.param(case, marks=[] if case.name.startswith(names) else [pytest.mark.slow]) for case in CASES]
    return pytest.mark.parametrize("case", marked, ids=lambda case: case.name)


@slow_but_for("control:")
def test_a_case_in_every_dtype_and_mapped(case, gpu):
    with keel.default_device(keel.devices("cpu")[0]):
        variants = in_32_bits(case)
    compare(variants, gpu)


@slow_but_for()
def test_a_case_with_its_gradient_in_64_bits(case, gpu):
    with keel.enable_x64():
        compare(in_64_bits(case), gpu)


@pytest.mark.slow
@pytest.mark.parametrize("name", LARGER)
def test_a_program_of_many_blocks(name, gpu):
    function, shapes = LARGER[name]
    rng = np.random.default_rng(0)
    compare([Variant(function, [rng.normal(size=shape).astype("float32") for shape in shapes], 1e-4)], gpu)


@pytest.mark.slow
@pytest.mark.parametrize("name", WORKLOADS)
def test_a_benchmark_workload(name, gpu):
    with keel.default_device(keel.devices("cpu")[0]):
        _, expected = observe(functional.prepare(name, "tiny"))
    run = functional.prepare(name, "tiny")
    assert differences(observe(run)[1], expected) == []
    assert {leaf.device for leaf in keel.tree.leaves(run.arguments)} == {gpu}
