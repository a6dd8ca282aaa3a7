"""Gives the versions of release 0.1 a digest, and the holds on their files."""

from typing import Any

from django.db import migrations
from django.db.models import Max


def adopt(apps: Any, schema_editor: Any) -> None:
    files, holds = apps.get_model("storage", "StoredFile"), apps.get_model("storage", "Hold")
    for version in apps.get_model("datasets", "DatasetVersion").objects.iterator():
        holds.objects.filter(file__key__in=[version.original_key, version.parquet_key]).update(
            holder=f"version:{version.pk}"
        )
        table = files.objects.filter(key=version.parquet_key).first()
        version.digest = table.sha256 if table else version.sha256
        version.original_parts, version.origin = [version.original_key], {"source": "file", "params": {}}
        version.save()
    for dataset in apps.get_model("datasets", "Dataset").objects.annotate(highest=Max("versions__number")):
        dataset.last_number = dataset.highest or 0
        dataset.save()


class Migration(migrations.Migration):
    dependencies = [("datasets", "0002_uploads_and_imports"), ("storage", "0002_released_files")]
    operations = [migrations.RunPython(adopt, migrations.RunPython.noop)]
