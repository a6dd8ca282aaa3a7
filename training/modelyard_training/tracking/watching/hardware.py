"""An attempt's use of hardware, from the readings that its node reports."""

from django.db.models import Sum

from modelyard.cluster.models import Attempt, Gpu


def latest_use(attempt_id: str) -> dict[str, float]:
    """GPU memory is that of the whole cards, whoever else has a share of them."""
    attempt = Attempt.objects.get(pk=attempt_id)
    use = {"cpu_cores": attempt.cores_busy, "memory_mb": attempt.memory_used_mb}
    if attempt.gpu_indices and attempt.cores_busy is not None:
        cards = Gpu.objects.filter(node=attempt.node_id, index__in=attempt.gpu_indices)
        use["gpu_utilisation"] = attempt.gpu_utilisation
        use["gpu_memory_mb"] = cards.aggregate(used=Sum("memory_used_mb"))["used"]
    return {f"system/{name}": value for name, value in use.items() if value is not None}
