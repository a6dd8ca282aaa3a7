"""A real notebook on a node whose two GPUs are stand-ins, with files for their devices."""

import pytest
from django.utils import timezone

from modelyard.cluster.agent.agent import Agent
from modelyard.cluster.models import Attempt
from modelyard.cluster.scheduler.loop import Scheduler
from modelyard_notebooks.notebooks.tokens import jupyter_token
from tests.notebooks.inside.lab import Lab
from tests.platform.cluster.agent.test_readings import library, percent_busy
from tests.support.waiting import eventually

__all__ = ["library", "percent_busy"]

pytestmark = [pytest.mark.slow, pytest.mark.once, pytest.mark.django_db(transaction=True)]


def test_a_kernel_has_the_device_file_of_its_own_gpu_and_of_no_other(
    isolation, percent_busy, owner, project, settings, tmp_path
):
    settings.NODE_DIR = tmp_path / "node"
    with Agent("first", tmp_path / "node" / "work") as agent:
        hardware = {"gpus": 1, "gpu_model": "NVIDIA H100", "memory_gb": 1}
        path = f"/notebooks/{owner.post(f'/projects/{project.pk}/notebooks', hardware=hardware)['id']}"
        scheduler = Scheduler(nudge=lambda attempt, node: agent.launch(attempt))
        eventually(lambda: scheduler.run_pass(timezone.now()) or owner.get(path)["state"] in ("running", "failed"))
        attempt = Attempt.objects.get()
        lab = Lab(agent._folders.workspace(attempt.pk, ""), jupyter_token(attempt.pk))
        with lab.http, lab.kernel() as kernel:
            seen = kernel.run("!echo $CUDA_VISIBLE_DEVICES /dev/nvidia*")
    assert sorted(seen.split()) == ["/dev/nvidia-uvm", "/dev/nvidia2", "/dev/nvidiactl", "GPU-aaaa"]
