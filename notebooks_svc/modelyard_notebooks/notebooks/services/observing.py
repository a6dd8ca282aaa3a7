"""What a node records of a notebook that it runs."""

from datetime import datetime, timedelta

from django.db.models import F, Sum

from modelyard.cluster.models import Gpu
from modelyard.cluster.services import attempts
from modelyard.cluster.services.nodes import IDLE_BELOW
from modelyard_notebooks.inside import contract
from modelyard_notebooks.notebooks.models import Reading, Stay
from modelyard_notebooks.notebooks.services import alerts

# More than a waiting server and its kernels use.
_COMPUTING_CORES = 0.25


def note_running(workload_id: str, now: datetime) -> None:
    """Its Jupyter is new, even if the stay is not."""
    Stay.objects.filter(pk=workload_id).update(
        seen_at=now, active_at=now, silent_since=None, warned_at=None, busy=False, kernels=0, terminals=0
    )


def note_status(attempt_id: str, status: contract.Status | None, now: datetime) -> None:
    """`now` is from before Jupyter was asked. With no `status`, it did not answer."""
    with attempts.writing(attempt_id) as attempt:
        stay = Stay.objects.get(pk=attempt.workload_id)
        if status is None:
            stay.silent_since = stay.silent_since or now
            if (attempt.cores_busy or 0) >= _COMPUTING_CORES or (attempt.gpu_utilisation or 0) >= IDLE_BELOW:
                stay.active_at = now
        else:
            used_at = now if status.busy else now - timedelta(seconds=status.idle_seconds)
            stay.active_at, stay.silent_since = max(used_at, stay.active_at or used_at), None
            stay.busy, stay.kernels, stay.terminals = status.busy, status.kernels, status.terminals
            stay.problem = status.problem
        stay.seen_at = now
        stay.save(update_fields=["seen_at", "active_at", "silent_since", "busy", "kernels", "terminals", "problem"])


def note_memory_kill(attempt_id: str, what: str, now: datetime) -> None:
    with attempts.writing(attempt_id) as attempt:
        stays = Stay.objects.filter(pk=attempt.workload_id)
        stays.update(memory_kills=F("memory_kills") + 1, memory_killed_at=now)
        attempts.note(attempt, what)
        alerts.out_of_memory(stays.select_related("notebook").get(), what)


def note_use(attempt_id: str, notebook_id: str, now: datetime) -> bool:
    """False until the node has measured the attempt."""
    with attempts.writing(attempt_id) as attempt:
        if attempt.cores_busy is None or attempt.memory_used_mb is None:
            return False
        cards = Gpu.objects.filter(node=attempt.node_id, index__in=attempt.gpu_indices)
        Reading.objects.create(
            notebook_id=notebook_id,
            at=now,
            cpus=attempt.cores_busy,
            memory_mb=attempt.memory_used_mb,
            gpu_utilisation=attempt.gpu_utilisation,
            gpu_memory_mb=cards.aggregate(used=Sum("memory_used_mb"))["used"],
        )
        Reading.objects.filter(notebook=notebook_id, at__lt=now - Reading.KEPT_FOR).delete()
    return True
