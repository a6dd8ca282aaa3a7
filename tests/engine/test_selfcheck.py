import json
import os
import re
import subprocess
import sys

import numpy as np
import pytest

import keel
from keel.selfcheck.__main__ import main
from keel.selfcheck._comparison import difference, fault_of
from keel.selfcheck._programs import PROGRAMS
from tests.engine.gpu import faulty
from tests.support.requirements import require_program


def selfcheck(*options, **variables):
    command = [sys.executable, "-m", "keel.selfcheck", *options]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


def on_two_gpus(folder, *faults, options=()):
    require_program("g++")
    path = faulty.python_path(folder, *faults)
    result = selfcheck("--json", *options, PYTHONPATH=path, CUDA_VISIBLE_DEVICES="0,1", KEEL_PLATFORMS="")
    return result.returncode, json.loads(result.stdout)


def test_a_machine_without_a_gpu_passes():
    result = selfcheck(CUDA_VISIBLE_DEVICES="")
    assert result.returncode == 0
    assert (
        result.stdout == f"cpu passed. All {len(PROGRAMS)} programs agree with NumPy on the CPU.\nNo GPU is visible.\n"
    )


@pytest.mark.parametrize("wrong", [np.nan, np.inf, 0, 2.002])
def test_one_wrong_float_among_many_is_found(wrong):
    right = np.full(1000, 2, "float32")
    assert difference(right + np.float32(1e-5), right, 1e-4) == ""
    found = np.where(np.arange(1000) == 999, np.float32(wrong), right)
    assert difference(found, right, 1e-4) == f"is wrong in 1 of 1,000 elements, the first being {wrong:g} for 2"


def test_integers_shapes_and_dtypes_must_be_equal():
    bits = np.array([2**32 - 1], "uint32")
    assert difference(bits - 1, bits, 1e-4).endswith("4294967294 for 4294967295")
    assert difference(bits[None], bits, 1e-4) == "is uint32[1, 1], not uint32[1]"
    assert difference(bits.view("int32"), bits, 1e-4) == "is int32[1], not uint32[1]"


@pytest.mark.parametrize("timeout", ["0", "nan", "inf"])
def test_a_bad_time_limit_is_named(timeout, capsys):
    with pytest.raises(SystemExit):
        main(["--timeout", timeout])
    assert "--timeout must be above 0" in capsys.readouterr().err


@pytest.mark.slow
def test_the_repeated_step_replays_a_graph():
    require_program("g++")
    from tests.engine.gpu.emulate import emulated
    from tests.engine.gpu.fake_cuda import counts

    (program,) = (each for each in PROGRAMS if each.name == "repeated step")
    before = counts["replays"]
    with emulated():
        assert fault_of(program, keel.devices("gpu")[1]) == ""
    assert counts["replays"] - before >= 2


@pytest.mark.slow
def test_a_crash_and_a_hang_each_get_their_own_verdict(tmp_path):
    status, report = on_two_gpus(tmp_path, "hang", "crash", options=["--timeout", "15"])
    assert (status, report["passed"], report["problem"]) == (1, False, "")
    _, hung, crashed = report["devices"]
    assert [hung["passed"], crashed["passed"]] == [False, False]
    assert hung["reason"] == "element-wise: the process did not finish within 15 s."
    assert re.fullmatch(r"element-wise: the process was killed by signal 9 \(.*\)\.", crashed["reason"])


@pytest.mark.slow
def test_a_first_gpu_that_cannot_start_does_not_fail_the_second(tmp_path):
    _, report = on_two_gpus(tmp_path, "crash", None)
    assert [(each["id"], each["passed"]) for each in report["devices"][1:]] == [(0, False), (1, True)]


@pytest.mark.slow
def test_a_gpu_that_keel_cannot_reach_fails_with_the_cause(tmp_path):
    source = 'extern "C" int cuInit(unsigned) { return 803; }'
    build = [require_program("g++"), "-shared", "-fPIC", "-xc++", "-", "-o", tmp_path / "libcuda.so.1"]
    subprocess.run(build, input=source, text=True, check=True)
    result = selfcheck(LD_LIBRARY_PATH=str(tmp_path), CUDA_VISIBLE_DEVICES="0", KEEL_PLATFORMS="")
    assert result.returncode == 1
    assert re.search(r"No GPU was checked\. .*CUDA error 803", result.stdout)
