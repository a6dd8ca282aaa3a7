"""The choice of an extra, against a stand-in for NVIDIA's driver library."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from requirements import cuda
from tests.support.requirements import require_program

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The extras are for Linux.")

ROOT = Path(__file__).parents[1]
DRIVER = """
#include <stdlib.h>
#include <string.h>
extern "C" {
int cuInit(unsigned) { return strlen(getenv("CARDS")) ? 0 : 100; }
int cuDriverGetVersion(int* version) { *version = atoi(getenv("VERSION")); return 0; }
int cuDeviceGetCount(int* count) { *count = (strlen(getenv("CARDS")) + 1) / 4; return 0; }
int cuDeviceGet(int* device, int index) { *device = index; return 0; }
int cuDeviceGetAttribute(int* value, int attribute, int device) {
  if (attribute != 75 && attribute != 76) return 1;
  *value = getenv("CARDS")[4 * device + 2 * (attribute - 75)] - '0';
  return 0;
}
}
"""
PIP = "import os, sys; print('pip', *sys.argv[3:]); sys.exit(int(os.environ.get('PIP_STATUS', 0)))"


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    """Runs the script with the stand-in driver, and a pip that only says what it was asked."""
    folder = tmp_path_factory.mktemp("driver")
    build = [require_program("g++"), "-shared", "-fPIC", "-xc++", "-", "-o", folder / "libcuda.so.1"]
    subprocess.run(build, input=DRIVER, text=True, check=True)
    (folder / "pip.py").write_text(PIP)

    def run(choice, version=13000, cards="9.0", **variables):
        variables |= {"VERSION": version, "CARDS": cards, "LD_LIBRARY_PATH": folder, "PYTHONPATH": folder}
        environment = os.environ | {name: str(value) for name, value in variables.items()}
        command = [sys.executable, cuda.__file__, choice]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    return run


@pytest.mark.parametrize(
    ("version", "cards", "said"),
    [
        (13000, "9.0", "Using the extra cuda13: the driver supports CUDA 13.0, and the compute capability is 9.0."),
        (13020, "7.5", "Using the extra cuda13: the driver supports CUDA 13.2"),
        (12080, "9.0", "Using the extra cuda12: the driver supports CUDA 12.8"),
        (13000, "8.0 7.0", "Using the extra cuda12: the driver supports CUDA 13.0, and the compute capability is 7.0 "),
        (11080, "8.0", "No GPU packages are added: the driver supports CUDA 11.8"),
        (12000, "3.7", "No GPU packages are added: the driver supports CUDA 12.0, and the compute capability is 3.7, "),
        (13000, "", "No GPU packages are added: the NVIDIA driver offers no GPU (cuInit gave error 100)."),
    ],
)
def test_the_driver_and_the_oldest_card_choose_the_extra(machine, version, cards, said):
    result = machine("auto", version, cards)
    assert result.returncode == 0
    assert result.stdout.startswith(said)
    assert said.startswith("Using") or "pip" not in result.stdout


def test_the_choice_can_be_overridden(machine):
    assert machine("cuda12").stdout.startswith("Using the extra cuda12: CUDA_EXTRA names it.")
    assert machine("none").stdout == "No GPU packages are added: CUDA_EXTRA is none.\n"
    refused = machine("cuda11")
    assert refused.returncode == 1
    assert refused.stderr == "CUDA_EXTRA must be auto, cuda12, cuda13 or none, not 'cuda11'.\n"


def test_a_failed_install_says_how_to_go_on(machine):
    results = [machine(extra, PIP_STATUS=1) for extra in cuda.EXTRAS]  # At most one is installed already.
    assert any(result.returncode == 1 and "CUDA_EXTRA=none does without" in result.stderr for result in results)


def after(extra, installed):
    remove, install = cuda.changes(extra, installed)
    return {name: pin for name, pin in installed.items() if name not in remove} | dict(x.split("==") for x in install)


@pytest.mark.parametrize(("old", "new"), [("cuda12", "cuda13"), ("cuda13", "cuda12")])
def test_switching_leaves_nothing_of_the_other_extra(old, new):
    others = {"numpy": "2.4.6"}
    assert after(new, others | cuda.pins(old)) == others | cuda.pins(new)
    assert cuda.changes(new, others | cuda.pins(new)) == ([], [])


def test_a_cupy_that_another_was_installed_over_is_installed_again():
    remove, install = cuda.changes("cuda12", cuda.pins("cuda12") | {"cupy-cuda13x": "14.0.0"})
    assert remove == ["cupy-cuda12x", "cupy-cuda13x"]
    assert [pin.partition("==")[0] for pin in install] == ["cupy-cuda12x"]


@pytest.mark.parametrize("extra", cuda.EXTRAS)
def test_the_pins_satisfy_the_extra(extra):
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"][extra]
    for requirement in map(Requirement, declared):
        assert cuda.pins(extra)[requirement.name] in requirement.specifier
