"""Where versions came from. Runs lie above this app, which therefore knows them only by the names of their fields."""

from typing import Any

from django.db.models import F, QuerySet

from modelyard.cluster.models import Workload
from modelyard.registry.models import ModelVersion


def versions() -> QuerySet[ModelVersion]:
    """With all that `ModelVersionDetail` reads, in a fixed number of queries."""
    with_pipelines: QuerySet[ModelVersion] = ModelVersion.objects.annotate(
        pipeline_id=F("workload__run__pipeline"), pipeline_name=F("workload__run__pipeline__name")
    )
    return with_pipelines.select_related("lock").prefetch_related("datasets__dataset", "aliases")


def settings_of(version: ModelVersion) -> dict[str, Any]:
    """Each node's component and parameters in the run that trained it, as `node` and `node.parameter`."""
    graphs = Workload.objects.filter(pk=version.workload_id or "").values_list(F("run__graph"), flat=True)
    settings = {}
    for node in (graphs.first() or {}).get("nodes", []):
        settings[node["id"]] = node["component"]
        settings |= {f"{node['id']}.{name}": value for name, value in node.get("params", {}).items()}
    return settings
