"""What users' code gets where they ask for nothing."""

from django.db.models import Max

from modelyard.cluster.models import Node


def memory_gb(*, with_gpus: bool) -> float:
    """A limit, so that one script cannot take its node down, and a small one, so that a laptop still runs several."""
    largest_mb = Node.objects.aggregate(most=Max("memory_mb"))["most"] or 0
    usual = 16 if with_gpus else 4
    return min(usual, max(0.5, largest_mb // 2048 / 2)) if largest_mb else usual
