"""The tests keep to the CPU on a machine that has GPUs, but for those that ask for them."""

import os
import subprocess
import sys

import pytest

from tests.engine.gpu import faulty

# The emulated GPUs play the machine's own. A test that emulated others instead would see two.
TESTS = """
import subprocess, sys
import keel
from tests.engine.gpu.test_cases import gpu

def test_the_default():
    assert keel.default_backend() == "cpu"

def test_a_process():
    code = "import keel; print(keel.default_backend())"
    assert subprocess.check_output([sys.executable, "-c", code]) == b"cpu\\n"

def test_the_primitive_suite(gpu):
    assert keel.devices() == [gpu] and gpu.platform == "gpu"
"""


@pytest.mark.slow
@pytest.mark.parametrize("workers", ["0", "1"])
def test_only_the_primitive_suite_gets_the_gpu_of_the_machine(tmp_path, workers):
    (file := tmp_path / "test_some.py").write_text(TESTS)
    (tmp_path / "conftest.py").write_text("from tests.conftest import hidden_gpus, pytest_collection")
    path = faulty.python_path(tmp_path / "machine")
    environment = os.environ | {"PYTHONPATH": path, "CUDA_VISIBLE_DEVICES": "0", "KEEL_PLATFORMS": ""}
    command = [sys.executable, "-m", "pytest", "-p", "no:django", "--numprocesses", workers, file]
    result = subprocess.run(command, env=environment, cwd=tmp_path, text=True, capture_output=True, check=False)
    assert "3 passed" in result.stdout, result.stdout + result.stderr
