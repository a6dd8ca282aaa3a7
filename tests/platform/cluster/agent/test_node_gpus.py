"""Which GPUs a node offers, and which a workload sees."""

import json

import pytest
from django.utils import timezone

from modelyard.cluster.agent import gpus
from modelyard.cluster.agent.agent import Agent
from modelyard.cluster.scheduler.loop import Scheduler
from modelyard.cluster.services import attempts, nodes
from modelyard.core.errors import Invalid
from tests.engine.gpu import faulty
from tests.support.databases import rewound
from tests.support.requirements import require_program
from tests.support.waiting import eventually

pytestmark = pytest.mark.django_db(transaction=True)

SEEN = "import keel, os, json; print(json.dumps([os.environ['CUDA_VISIBLE_DEVICES'], keel.default_backend()]))"


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Gives this machine a driver, and two emulated GPUs with these faults, which the node is given in reverse."""

    def machine(*faults):
        require_program("g++")
        monkeypatch.setattr(gpus, "DRIVER_FILES", [tmp_path])
        monkeypatch.setenv("PYTHONPATH", faulty.python_path(tmp_path / "machine", *faults))
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1,0")

    return machine


@pytest.fixture
def seen_by(view):
    def seen_by(agent, workload):
        scheduler = Scheduler(nudge=lambda attempt, node: agent.launch(attempt))
        eventually(lambda: scheduler.run_pass(timezone.now()) or view(workload)["finished_at"])
        return json.loads(view(workload)["log"])

    return seen_by


def join(*passed):
    checks = [{"device": str(id), "name": "H100", "passed": each, "reason": ""} for id, each in enumerate(passed)]
    return nodes.join("first", cores=2, simulated_gpus=0, relay="127.0.0.1:1", gpu_checks=checks)


@pytest.mark.slow
def test_a_gpu_that_computes_wrongly_is_shown_but_never_handed_out(
    machine, tmp_path, submit, seen_by, site_admin, caplog
):
    machine("wrong", None)
    with Agent("first", tmp_path / "work") as agent:
        (node,) = site_admin.get("/nodes")["items"]
        assert (node["gpus"], node["gpus_simulated"], node["gpu_problem"]) == (1, False, "")
        good, bad = node["gpu_checks"]
        assert (bad["device"], bad["passed"], good["device"], good["passed"]) == ("0", False, "1", True)
        assert bad["reason"].startswith("element-wise: result 1 is wrong in ")
        assert "softmax" not in bad["reason"]
        assert f"GPU 0 (Emulated GPU) is not offered. {bad['reason']}" in caplog.text
        with pytest.raises(Invalid, match="no node has more than 1"):
            submit(gpus=2)
        assert seen_by(agent, submit(SEEN, gpus=1)) == ["1", "gpu"]
        assert seen_by(agent, submit(SEEN)) == ["", "cpu"]


@pytest.mark.parametrize(("visible", "device"), [(None, "1"), ("4,2", "2"), ("GPU-aa, GPU-bb", "GPU-bb")])
def test_a_gpu_keeps_the_name_that_the_node_was_given_for_it(visible, device):
    assert gpus._device(1, visible) == device


@pytest.mark.parametrize("why", ["no driver", "hidden", "simulated"])
def test_a_node_with_no_gpu_to_check_starts_no_process(why, monkeypatch, tmp_path, settings):
    monkeypatch.setattr(gpus, "DRIVER_FILES", [tmp_path / "absent" if why == "no driver" else tmp_path])
    monkeypatch.setattr(gpus, "Child", None)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "" if why == "hidden" else "0")
    settings.SIMULATED_GPUS = 2 * (why == "simulated")
    with Agent("first", tmp_path / "work") as agent:
        assert (agent.node.gpus, agent.node.gpu_checks, agent.node.gpu_problem) == (settings.SIMULATED_GPUS, [], "")


def test_a_self_check_that_dies_leaves_a_node_without_gpus(monkeypatch, tmp_path, site_admin):
    (tmp_path / "sitecustomize.py").write_text("import os; os._exit(7)")
    monkeypatch.setattr(gpus, "DRIVER_FILES", [tmp_path])
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    with Agent("first", tmp_path / "work"):
        (node,) = site_admin.get("/nodes")["items"]
    assert (node["online"], node["gpus"]) == (True, 0)
    assert node["gpu_problem"].startswith("The self-check exited with code 7.")


def test_work_placed_on_a_gpu_that_now_fails_is_requeued(submit, view):
    node = join(True, True)
    kept, lost, late = submit(gpus=1), submit(gpus=1), submit(gpus=1)
    for index, workload in enumerate([kept, lost]):
        attempts.place(workload.pk, node.pk, [index], timezone.now())
    join(True, False)
    assert [view(workload)["state"] for workload in (kept, lost)] == ["starting", "queued"]
    assert attempts.place(late.pk, node.pk, [1], timezone.now()) is None


@pytest.mark.slow
def test_a_node_from_before_the_self_check_keeps_its_record(site_admin):
    with rewound(("cluster", "0001_initial")) as apps:
        old = apps.get_model("cluster", "Node")
        old.objects.create(name="old", millicpus=2000, cores=1, gpus=3, lease_expires_at=timezone.now())
    (node,) = site_admin.get("/nodes")["items"]
    assert [node[key] for key in ("name", "gpus", "gpu_checks", "gpu_problem")] == ["old", 3, [], ""]
