"""What users do to workloads."""

from dataclasses import asdict

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from modelyard.accounts.models import User
from modelyard.cluster.hardware import Needs
from modelyard.cluster.models import ACTIVE, Node, Outcome, State, Workload
from modelyard.cluster.services import attempts
from modelyard.core.errors import Invalid
from modelyard.projects.models import Project


def submit(project: Project, owner: User, *, kind: str, name: str, needs: Needs) -> Workload:
    gpus = needs.gpus
    if gpus and gpus > (most := Node.objects.aggregate(most=Max("gpus"))["most"] or 0):
        raise Invalid(f"This asks for {gpus} of one node's GPUs, and no node has more than {most}.")
    return Workload.objects.create(
        project=project, owner=owner, kind=kind, name=name, team_id=project.team_id, **asdict(needs)
    )


@transaction.atomic
def cancel(workload_id: str, reason: str) -> None:
    """Ends waiting work at once. Work that has a process keeps its hardware until the agent has killed it."""
    workload = Workload.objects.select_for_update().get(pk=workload_id)
    if workload.state not in ACTIVE or workload.cancel_requested:
        return
    workload.cancel_requested, workload.reason = True, reason
    if workload.state == State.QUEUED:
        workload.state, workload.finished_at = State.CANCELLED, timezone.now()
    workload.save()
    # Should an agent claim it just now, the agent finds the attempt ended and kills what it has started.
    if unclaimed := workload.attempts.filter(claimed_at=None, ended_at=None).first():
        attempts.finish(unclaimed.pk, Outcome.CANCELLED)
