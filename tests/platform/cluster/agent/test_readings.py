"""GPUs as NVML and /dev show them, with stand-ins for both, and what a node reports of its use."""

import ctypes
import json
import subprocess
from pathlib import Path

import pynvml
import pytest
from typer.testing import CliRunner

from modelyard.cluster.agent import gpus
from modelyard.cluster.models import SIMULATED_MODEL, Node
from modelyard.site.command import app
from tests.support.requirements import require_program
from tests.support.waiting import eventually

pytestmark = pytest.mark.django_db(transaction=True)

SEEN = """
    devices = [path.name for path in Path("/dev").glob("nvidia*")]
    print(json.dumps([sorted(devices), *map(os.environ.get, ["CUDA_VISIBLE_DEVICES", "KEEL_GPU_MEMORY_LIMIT"])]))
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    built = tmp_path_factory.mktemp("nvml") / "stand-in.so"
    source = Path(__file__).with_name("nvml.c")
    subprocess.run([require_program("g++"), "-xc", "-shared", "-fPIC", "-o", built, source], check=True)
    return ctypes.CDLL(built)


@pytest.fixture
def percent_busy(library, monkeypatch, tmp_path_factory):
    """Gives the machine two GPUs that pass the self-check. The result sets how busy NVML says that each is."""
    devices = tmp_path_factory.mktemp("dev")
    for name in ("nvidia0", "nvidia1", "nvidia2", "nvidiactl", "nvidia-uvm", "nvidia-modeset"):
        (devices / name).touch()
    checks = [gpus.GpuCheck(str(index), "As CUDA names it", True, "") for index in range(2)]
    monkeypatch.setattr(gpus, "DRIVER_FILES", [devices / "nvidiactl"])
    monkeypatch.setattr(gpus, "DEVICE_FOLDER", devices)
    monkeypatch.setattr(gpus, "_self_check", lambda visible: gpus.Survey(checks))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(pynvml, "nvmlLib", library)
    monkeypatch.setattr(pynvml, "_nvmlGetFunctionPointer_cache", {})
    busy = (ctypes.c_uint * 2).in_dll(library, "percent_busy")
    busy[:] = 0, 0
    return busy


def test_a_workload_gets_its_own_device_files_and_no_others(percent_busy, agent, run, until):
    def seen(**needs):
        return json.loads(until(run(SEEN, **needs))["log"])

    control = ["nvidia-uvm", "nvidiactl"]
    assert seen(gpus=1, gpu_model="NVIDIA H100") == [sorted([*control, "nvidia2"]), "GPU-aaaa", None]
    assert seen(gpus=1, gpu_model="NVIDIA L4", gpu_quarters=1) == [sorted([*control, "nvidia0"]), "GPU-bbbb", "0.25"]
    assert seen() == [[], "", None]


def test_a_node_reports_its_cards_and_since_when_a_holder_has_left_them_idle(percent_busy, agent, run, until):
    workload = run("time.sleep(120)", gpus=1, gpu_model="NVIDIA H100")
    until(workload, lambda now: workload.attempts.exclude(gpu_idle_since=None).exists())
    since = workload.attempts.get().gpu_idle_since
    percent_busy[0] = 2
    assert eventually(workload.attempts.filter(gpu_utilisation=0.02).first).gpu_idle_since == since
    percent_busy[0] = 85
    assert eventually(workload.attempts.filter(gpu_utilisation=0.85).first).gpu_idle_since is None

    cards = agent.node.devices.values_list("model", "memory_mb", "utilisation", "memory_used_mb", "temperature")
    assert list(cards) == [("NVIDIA H100", 81559, 0.85, 1000, 61), ("NVIDIA L4", 23034, 0, 1000, None)]
    node = Node.objects.get()
    assert (0 <= node.cores_busy <= node.cores, node.memory_used_mb > 0) == (True, True)


def test_a_gpu_whose_device_file_is_unknown_is_not_offered(percent_busy, new_agent, monkeypatch):
    monkeypatch.setattr(pynvml, "nvmlLib", ctypes.CDLL(None))
    with new_agent:
        assert new_agent.node.gpus == 0
        assert "cannot be given its device file. NVML" in new_agent.node.gpu_checks[0]["reason"]


def test_a_simulated_gpu_is_as_busy_as_its_holders_processes(new_agent, run, until, settings):
    settings.SIMULATED_GPUS = 2
    with new_agent:
        busy, idle = run("os.fork() and time.sleep(120)\nwhile True: pass", gpus=1), run("time.sleep(120)", gpus=1)
        until(idle, lambda now: idle.attempts.filter(gpu_utilisation=0).exclude(gpu_idle_since=None).exists())
        attempt = eventually(busy.attempts.filter(gpu_utilisation__gt=0.05, gpu_idle_since=None).first)
        assert attempt.gpu_utilisation == min(attempt.cores_busy, 1)
        card = eventually(new_agent.node.devices.filter(index=attempt.gpu_indices[0], utilisation__gt=0.05).first)
        assert (card.model, card.temperature) == (SIMULATED_MODEL, None)


def test_check_gpu_fails_and_says_why_on_a_machine_without_a_driver(monkeypatch):
    monkeypatch.setattr(gpus, "DRIVER_FILES", [])
    result = CliRunner().invoke(app, ["check-gpu"])
    assert (result.exit_code, result.stdout) == (
        1,
        "No GPU was checked. NVIDIA's driver is not loaded on this machine.\n",
    )


def test_check_gpu_gives_the_verdict_of_each_cards_own_sandbox(percent_busy, monkeypatch, tmp_path):
    # In place of keel's self-check, one that passes only where /dev/nvidia2 is.
    (tmp_path / "keel").mkdir()
    (tmp_path / "keel/__init__.py").touch()
    (tmp_path / "keel/selfcheck.py").write_text(
        "import os\n"
        "class check:\n"
        "  def as_json(self):\n"
        "    verdict = dict(passed=os.path.exists('/dev/nvidia2'), reason=os.environ['CUDA_VISIBLE_DEVICES'])\n"
        "    return dict(problem='', devices=[dict(platform='gpu', id=0, kind='', **verdict)])\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    result = CliRunner().invoke(app, ["check-gpu", "--json"])
    verdicts = [(gpu["model"], gpu["passed"], gpu["reason"]) for gpu in json.loads(result.stdout)["gpus"]]
    assert (result.exit_code, verdicts) == (1, [("NVIDIA H100", True, "GPU-aaaa"), ("NVIDIA L4", False, "GPU-bbbb")])

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    result = CliRunner().invoke(app, ["check-gpu"])
    assert result.exit_code == 0
    assert "NVIDIA H100, 81,559 MB, 0% busy, 61 °C, GPU-aaaa" in result.stdout


@pytest.mark.slow
def test_check_gpu_runs_keels_real_self_check_in_the_sandbox(percent_busy, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    (gpu,) = json.loads(CliRunner().invoke(app, ["check-gpu", "--json"]).stdout)["gpus"]
    assert (gpu["index"], gpu["passed"]) == (1, False)
    assert gpu["reason"].startswith("keel finds no GPU in the sandbox.")
