from django.db.models import Q, QuerySet

from modelyard.cluster.models import ACTIVE
from modelyard.datasets.models import DatasetVersion
from modelyard.datasets.uses import Use
from modelyard_serving.batches.models import BatchPrediction


def batches_that_read(versions: QuerySet[DatasetVersion]) -> list[Use]:
    """One that left no result, or whose result was deleted, is in nothing's lineage."""
    lasting = Q(workload__state__in=ACTIVE) | Q(result__isnull=False)
    batches = BatchPrediction.objects.filter(lasting, source__in=versions)
    rows = batches.values_list("pk", "name", "workload__owner__username", "created_at", "workload__state")
    return [Use("batch", id, name, user, created_at, state=state) for id, name, user, created_at, state in rows]
