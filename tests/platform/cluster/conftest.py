import pytest
from django.utils import timezone

from modelyard.cluster.hardware import Needs
from modelyard.cluster.scheduler.loop import Scheduler
from modelyard.cluster.services import attempts, workloads


@pytest.fixture
def submit(settings, project, owner):
    kinds = {name: f"tests.platform.cluster.kinds.{name}" for name in ("Script", "Server", "Unstageable")}
    settings.WORKLOAD_KINDS = kinds

    def submit(program="", kind="Script", millicpus=1000, **needs):
        return workloads.submit(project, owner.user, kind=kind, name=program, needs=Needs(millicpus, **needs))

    return submit


@pytest.fixture
def view(owner):
    """A workload as the API shows it, with its log."""

    def view(workload):
        return owner.get(f"/workloads/{workload.pk}") | {"log": owner.get(f"/workloads/{workload.pk}/logs")["text"]}

    return view


@pytest.fixture
def schedule(db):
    """One pass, after which what it placed is running."""

    def launch(attempt_id, node_id):
        attempts.claim(attempt_id, node_id)
        attempts.mark_running(attempt_id)

    return lambda: Scheduler(nudge=launch).run_pass(timezone.now())
