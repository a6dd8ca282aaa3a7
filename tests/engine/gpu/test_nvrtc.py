"""Every kernel of the primitive suite and of the benchmark compiles with the real NVRTC, which needs no GPU."""

import importlib.util
import os
import re

import numpy as np
import pytest

import keel
from benchmarks.gpu.entries import MIXED
from benchmarks.suite import inputs
from benchmarks.suite.models import Models
from benchmarks.suite.workloads import WORKLOADS, problem_of
from keel._compiler.cuda.commands import NVRTC_OPTIONS
from keel._compiler.cuda.module import lower, prelude
from keel._cuda import driver
from tests.engine.cases import CASES
from tests.engine.gpu.variants import LARGER, in_32_bits, in_64_bits, joined

if not os.environ.get("CI") and importlib.util.find_spec("cupy") is None:
    pytest.skip("needs CuPy and NVRTC, which are made for Linux", allow_module_level=True)

SHARDS = 8


def assert_compiles(programs, donated=(), options=()):
    """Kernels that several programs share are compiled once."""
    texts = (
        text
        for program in programs
        for text in lower(program, donated).source.removeprefix(prelude()).split("\n\n")[1:]
    )
    kernels = dict.fromkeys(re.sub(r" kernel\d+\(", " NAME(", text) for text in texts)
    source = "\n".join([prelude(), *(text.replace("NAME", f"kernel{n}") for n, text in enumerate(kernels))])
    for architecture in ("sm_80", "sm_90"):
        image = driver.cubin(source, [*NVRTC_OPTIONS, *options, f"--gpu-architecture={architecture}"])
        assert image.startswith(b"\x7fELF")
        assert {int(n) for n in re.findall(rb"\.text\.kernel(\d+)", image)} == set(range(len(kernels)))


def traced(variants):
    function, args = joined(variants)
    return keel.make_jaxpr(function)(args)


@pytest.mark.slow
@pytest.mark.parametrize("shard", range(SHARDS))
def test_the_kernels_of_the_primitive_suite(shard):
    cases = CASES[shard * len(CASES) // SHARDS : (shard + 1) * len(CASES) // SHARDS]
    programs = [traced(in_32_bits(case)) for case in cases]
    with keel.enable_x64():
        programs += [traced(in_64_bits(case)) for case in cases]
        # There are thousands of kernels, and optimising them in full takes four times as long.
        assert_compiles(programs, options=["--Ofast-compile=max"])


@pytest.mark.slow
@pytest.mark.parametrize(("name", "size"), [(name, size) for name in WORKLOADS for size in WORKLOADS[name].sizes])
def test_the_kernels_of_the_benchmark(name, size, monkeypatch):
    monkeypatch.setattr(inputs, "_normal", lambda rng, *shape, scale=1: np.broadcast_to(np.float32(0), shape))
    problem, workload = problem_of(name, size), WORKLOADS[name]
    models = Models(keel, problem.depth, problem.heads)
    p, data = keel.tree.map(lambda x: keel.ShapeDtypeStruct(x.shape, x.dtype), (problem.parameters, problem.data))
    model = getattr(models, workload.model)
    if not workload.trains:
        assert_compiles([keel.make_jaxpr(model)(*[p] * bool(p), *data)])
        return
    state = p, p, p, keel.ShapeDtypeStruct((), "float32")
    forms = [model, *[models.mixed(model)] * (name == MIXED.workload)]
    steps = [keel.make_jaxpr(models.step(form))(state, *data) for form in forms]
    assert_compiles(steps, tuple(range(3 * len(p) + 1)))


@pytest.mark.parametrize(
    "name", [name if name == "updates" else pytest.param(name, marks=pytest.mark.slow) for name in LARGER]
)
def test_the_kernels_of_many_blocks(name):
    function, shapes = LARGER[name]
    assert_compiles([keel.make_jaxpr(function)(*(keel.ShapeDtypeStruct(shape, "float32") for shape in shapes))])


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_nvrtc_keeps_packs_whole_and_in_registers(dtype):
    from cupy.cuda import nvrtc

    module = lower(keel.make_jaxpr(lambda x: x * x * x + x * x + x)(keel.ShapeDtypeStruct((4096, 4096), dtype)))
    program = nvrtc.createProgram(module.source, "keel.cu", (), ())
    nvrtc.compileProgram(program, [*NVRTC_OPTIONS, "--gpu-architecture=compute_90"])
    accesses = re.findall(r"\b(?:ld|st)\.(?:global|local)\S*", nvrtc.getPTX(program).decode())
    nvrtc.destroyProgram(program)
    assert accesses and all(re.search(r"global.*\.v4\.[bfu]32", access) for access in accesses), accesses


def test_a_fault_in_the_source_is_reported_with_its_line():
    with pytest.raises(RuntimeError, match=r'keel\.cu\(2\): error: identifier "absent" is undefined'):
        driver.cubin("__global__ void faulty(int* p) {\n*p = absent;\n}", ["--gpu-architecture=sm_80"])
