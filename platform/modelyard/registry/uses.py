from django.db.models import QuerySet

from modelyard.datasets.models import DatasetVersion
from modelyard.datasets.uses import Use
from modelyard.registry.models import ModelVersion


def models_trained_on(versions: QuerySet[DatasetVersion]) -> list[Use]:
    trained = ModelVersion.objects.filter(datasets__in=versions).order_by("-created_at").distinct()
    rows = trained.values_list("model", "model__name", "workload__owner__username", "created_at", "number")
    return [Use("model", id, name, user or "", created_at, number) for id, name, user, created_at, number in rows]
