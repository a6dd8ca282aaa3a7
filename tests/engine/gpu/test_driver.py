"""keel's driver runs against a stand-in. Here the stand-in is held against real CuPy, which imports without a GPU."""

import inspect
import logging
import multiprocessing
import operator
import os
import re
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import keel
from keel._core import dtypes
from keel._cuda import blas, context, discovery, driver, graphs, runtime, ufuncs
from tests.engine.gpu import fake_cublas, fake_cupy
from tests.engine.gpu.running import floats


@pytest.fixture
def cupy():
    found = pytest.importorskip("cupy")
    if found is fake_cupy.cupy:
        pytest.skip("The stand-in has taken CuPy's place for this whole run.")
    return found


def parameters(function):
    """Cython gives a signature only as the first line of a docstring."""
    try:
        names = list(inspect.signature(function).parameters)
    except ValueError:
        names = ["args"]
    if "args" in names:
        listed = re.match(r"[\w.]+\((.*)\)", function.__doc__.strip())[1]
        names = [each.partition("=")[0].split()[-1] for each in listed.split(",") if each.strip() not in ("", "*")]
    return [name for name in names if name != "self"]


def stand_ins():
    pending = [(f"cuda.{name}", x) for name, x in vars(fake_cupy.cupy.cuda).items() if name != "memory"]
    pending += [(name, getattr(fake_cupy, name)) for name in ("ndarray", "from_dlpack", "copyto")]
    for path, thing in pending:
        yield path, thing
        if isinstance(thing, type):
            public = [name for name in vars(thing) if name[0] != "_" or name.startswith(("__dlpack", "__enter"))]
            pending += [(f"{path}.{name}", getattr(thing, name)) for name in public]


def test_the_stand_in_has_only_names_that_cupy_has_and_their_parameters(cupy):
    # The first three are modules, and the driver calls none of the rest.
    exempt = {"cuda.runtime", "cuda.driver", "cuda.nvrtc", "cuda.nvrtc.NVRTCError", "cuda.Graph", "ndarray.get"}
    compared = 0
    for path, fake in stand_ins():
        real = operator.attrgetter(path)(cupy)
        if isinstance(fake, property):
            assert isinstance(real, property), path
        elif path not in exempt:
            assert parameters(fake) == parameters(real), path
            compared += 1
    assert compared > 40


def test_cupy_has_the_attributes_and_constants_that_the_driver_reads(cupy):
    cuda, codes = cupy.cuda, cupy.cuda.runtime
    assert all(hasattr(kind, "ptr") for kind in (cuda.Function, cuda.MemoryPointer, cuda.PinnedMemoryPointer))
    attributes = codes.PointerAttributes(1, 0, 0, codes.memoryTypeDevice)
    assert (attributes.device, attributes.type, cuda.Stream.null.ptr) == (1, driver._DEVICE_MEMORY, 0)
    assert (codes.memoryTypeManaged, codes.streamCaptureModeRelaxed) == (
        driver._MANAGED_MEMORY,
        driver._RELAXED_CAPTURE,
    )
    directions = codes.memcpyHostToDevice, codes.memcpyDeviceToHost, codes.memcpyDeviceToDevice
    assert directions == (driver.TO_DEVICE, driver.TO_HOST, driver.WITHIN_DEVICE)
    assert issubclass(cuda.memory.OutOfMemoryError, MemoryError)
    assert issubclass(codes.CUDARuntimeError, RuntimeError) and issubclass(cuda.driver.CUDADriverError, RuntimeError)


def test_each_ufunc_has_loops_for_both_floats(cupy):
    for arity, names in ufuncs.UFUNCS.items():
        for primitive, name in names.items():
            for letter in "fd":
                result = "?" if primitive in ("eq", "ne", "lt", "le") else letter
                assert f"{letter * arity}->{result}" in getattr(cupy, name).types, name


@pytest.mark.parametrize("name", ["float32", "bfloat16", "bool"])
def test_cupy_wraps_an_address_and_opens_a_capsule(cupy, name):
    """Neither touches the memory, so neither needs a GPU."""
    card, dtype = object.__new__(driver.Card), dtypes.as_dtype(name)
    card.id, card._cupy, card._cuda = 0, cupy, cupy.cuda
    foreign = fake_cupy.ndarray((4, 6), dtype)[1:, ::-2]
    layout = foreign.data.ptr, foreign.shape, dtype, foreign.strides
    array = card.array(foreign.data.ptr, foreign.shape, dtype, None, foreign.strides)
    assert (array.data.ptr, array.shape, array.dtype, array.strides) == layout
    assert card.from_dlpack(foreign.__dlpack__(stream=-1, max_version=(1, 0)))[1:] == layout


def test_a_home_in_which_cupy_cannot_write_is_named_as_the_cause(cupy, tmp_path):
    (home := tmp_path / "a file").touch()
    environment = {name: value for name, value in os.environ.items() if name != "CUPY_CACHE_DIR"} | {"HOME": str(home)}
    command = [sys.executable, "-c", "from keel._cuda import driver; driver.nvrtc_version()"]
    errors = subprocess.run(command, env=environment, text=True, capture_output=True, check=False).stderr
    assert re.search(r"^RuntimeError: CuPy does not load\..* set CUPY_CACHE_DIR .*a file", errors, re.M)


@pytest.mark.parametrize("architecture", ["sm_80", "sm_90"])
def test_nvrtc_gives_a_whole_image_of_the_copying_kernels(cupy, architecture):
    image = context.machine_code(graphs.SOURCE, architecture)
    assert image.startswith(b"\x7fELF") and b"keel_copy_in" in image and b"keel_copy_out" in image
    segments_at, sections_at, _, _, segment, segments, section, sections = struct.unpack_from("<QQIHHHHH", image, 32)
    assert len(image) >= max(segments_at + segment * segments, sections_at + section * sections)


def test_an_error_from_nvrtc_comes_with_its_log(cupy):
    with pytest.raises(RuntimeError, match='identifier "missing" is undefined'):
        context.machine_code('extern "C" __global__ void kernel() { missing(); }', "sm_80")


def test_the_constants_and_prototypes_are_those_of_the_headers_of_cublas(cupy):
    from cuda import pathfinder

    folders = [pathfinder.find_nvidia_header_directory(name) for name in ("cublas", "cudart")]
    if None in folders or not Path(folders[1], "crt").is_dir():
        pytest.skip("It needs the headers of a CUDA toolkit that has cuBLAS.")
    constants = {
        "CUDA_R_32F": blas._DATA_TYPES["float32"],
        "CUDA_R_64F": blas._DATA_TYPES["float64"],
        "CUDA_R_16F": blas._DATA_TYPES["float16"],
        "CUDA_R_16BF": blas._DATA_TYPES["bfloat16"],
        "CUBLAS_COMPUTE_32F": blas._COMPUTE_32F,
        "CUBLAS_COMPUTE_64F": blas._COMPUTE_64F,
        "CUBLAS_COMPUTE_32F_FAST_TF32": blas._COMPUTE_32F_FAST_TF32,
        "CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION": blas._DISALLOW_REDUCED_PRECISION_REDUCTION,
        "CUBLAS_GEMM_DEFAULT": blas._DEFAULT_ALGORITHM,
        "CUBLAS_STATUS_NOT_INITIALIZED": blas._NOT_INITIALIZED,
        "CUBLAS_STATUS_ALLOC_FAILED": blas._ALLOCATION_FAILED,
        "CUDA_ERROR_OUT_OF_MEMORY": driver._NO_MEMORY,
        "cudaDevAttrComputeCapabilityMajor": driver._MAJOR,
        "cudaDevAttrComputeCapabilityMinor": driver._MINOR,
    }
    lines = ["#include <cublas_v2.h>", "#include <cuda.h>"]
    lines += [f"_Static_assert({name} == {x});" for name, x in constants.items()]
    # A definition that disagrees with a header's declaration is an error.
    lines += ["#define WITH_HEADERS", Path(fake_cublas.__file__).with_name("fake_libraries.c").read_text()]
    command = ["gcc", "-fsyntax-only", "-x", "c", "-", *(f"-I{folder}" for folder in folders)]
    built = subprocess.run(command, input="\n".join(lines), text=True, capture_output=True, check=False)
    assert not built.returncode, built.stderr
    names = [
        line.split()[-1]
        for line in subprocess.check_output(["nm", "-D", fake_cublas.library()], text=True).splitlines()
    ]
    assert all(hasattr(driver.cublas(), name) for name in names if name.startswith("cublas"))


# Finding GPUs


@pytest.mark.parametrize(("visible", "count"), [(None, 2), ("1", 1), ("", 0), ("-1", 0)])
def test_the_driver_says_which_gpus_are_visible(emulated_gpus, monkeypatch, caplog, visible, count):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible or "")
    if visible is None:
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    monkeypatch.setattr(runtime, "_found", None)
    assert [(gpu.id, gpu.kind) for gpu in runtime.gpus()] == [(id, "Emulated GPU") for id in range(count)]
    assert not caplog.records


def test_a_gpu_without_cupy_gives_one_warning_that_names_the_extra(emulated_gpus, monkeypatch, caplog):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setitem(sys.modules, "cupy", None)
    monkeypatch.setattr(runtime, "_found", None)
    assert runtime.gpus() == runtime.gpus() == []
    ((_, level, message),) = caplog.record_tuples
    assert level == logging.WARNING and "modelyard[cuda13]" in message


def test_a_machine_without_the_driver_has_no_gpus(monkeypatch, tmp_path, caplog):
    monkeypatch.setattr(discovery, "_LIBRARY", str(tmp_path / "libcuda.so.1"))
    assert discovery.visible() == [] and not caplog.records


def test_the_setting_platforms_hides_the_gpus(emulated_gpus, setting):
    setting("jax_platform_name", "cpu")
    assert runtime.gpus() == []


def test_the_memory_limit_names_its_units_when_it_is_refused():
    with pytest.raises(ValueError, match="a number of bytes, or a fraction of the card up to 1, not '4GB'"):
        keel.config.update("gpu_memory_limit", "4GB")


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_is_told_why_it_cannot_use_the_gpu(emulated_gpus):
    def child():
        with pytest.raises(RuntimeError, match=r'forked from one that had started CUDA.*"spawn"'):
            emulated_gpus[0].upload(floats(3))

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    assert process.exitcode == 0
    assert emulated_gpus[0].upload(np.ones(3)).nbytes == 24


def test_a_process_takes_its_gpus_and_its_limit_from_the_environment():
    code = "from keel._cuda.runtime import gpus; print([gpu.memory_stats()['bytes_limit'] for gpu in gpus()])"
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "0", "KEEL_GPU_MEMORY_LIMIT": "0.25", "KEEL_PLATFORMS": ""}
    command = [sys.executable, "-m", "tests.engine.gpu.emulate", "-c", code]
    printed = subprocess.check_output(command, env=environment, cwd=Path(__file__).parents[3], text=True)
    assert printed == f"[{1 << 28}]\n"
