from django.db.models import QuerySet

from modelyard.cluster.models import Workload
from modelyard.datasets.models import DatasetVersion
from modelyard.datasets.uses import Use


def runs_that_read(versions: QuerySet[DatasetVersion]) -> list[Use]:
    runs = Workload.objects.filter(run__datasets__in=versions).order_by("-created_at").distinct()
    rows = runs.values_list("pk", "name", "owner__username", "created_at", "state")
    return [Use("run", id, name, user, created_at, state=state) for id, name, user, created_at, state in rows]
