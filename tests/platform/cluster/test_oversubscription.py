import pytest
from django.utils import timezone

from modelyard.cluster.scheduler.loop import Scheduler
from modelyard.cluster.services import nodes


@pytest.mark.parametrize(("factor", "last"), [(2, "starting"), (1, "queued")])
def test_two_cores_hold_three_workloads_only_if_oversubscribed(submit, view, settings, factor, last):
    settings.CPU_OVERSUBSCRIPTION = factor
    nodes.join("laptop", cores=2, simulated_gpus=0, relay="127.0.0.1:1")
    work = [submit(kind="Server", millicpus=1000), submit(kind="Server", millicpus=250), submit(millicpus=1000)]
    Scheduler(nudge=lambda attempt, node: None).run_pass(timezone.now())
    assert [view(each)["state"] for each in work] == ["starting", "starting", last]
