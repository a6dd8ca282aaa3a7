from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from django.db import transaction

from modelyard.bundle import Manifest, read_manifest
from modelyard.cluster.models import Workload
from modelyard.datasets.models import DatasetVersion
from modelyard.projects import services as projects
from modelyard.projects.models import Project
from modelyard.registry.models import Model, ModelVersion
from modelyard.storage import files


@dataclass(frozen=True)
class StoredBundle:
    key: str
    manifest: Manifest


def store_bundle(project: Project, path: Path, *, past_limit: bool = False) -> StoredBundle:
    """The slow half of registering, kept out of the transaction."""
    manifest = read_manifest(path)
    return StoredBundle(files.store_path(project.pk, path, past_limit=past_limit), manifest)


@transaction.atomic
def register(
    project: Project,
    name: str,
    bundle: StoredBundle,
    *,
    metrics: Mapping[str, float],
    workload: Workload | None = None,
    datasets: Iterable[DatasetVersion] = (),
    imported: Mapping[str, object] | None = None,
    lock_id: str | None = None,
    code: str = "",
) -> ModelVersion:
    projects.lock(project)
    model, _ = Model.objects.get_or_create(project=project, name=name)
    version = model.versions.create(
        number=model.latest.number + 1 if model.latest else 1,
        bundle_key=bundle.key,
        manifest=bundle.manifest.model_dump(mode="json"),
        metrics=dict(metrics),
        workload=workload,
        imported=imported,
        lock_id=lock_id,
        code=code,
    )
    version.datasets.set(datasets)
    model.latest = version
    model.save()
    return version
