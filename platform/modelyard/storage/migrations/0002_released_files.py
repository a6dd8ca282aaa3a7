"""Release 0.1 kept no rows for its files. Each gets one, and the unnamed hold that its `store` would now take."""

import hashlib
from typing import Any

from django.core.files.storage import default_storage
from django.db import migrations


def register(apps: Any, schema_editor: Any) -> None:
    files, holds = apps.get_model("storage", "StoredFile"), apps.get_model("storage", "Hold")
    for project_id in apps.get_model("projects", "Project").objects.values_list("pk", flat=True):
        try:
            names = default_storage.listdir(f"projects/{project_id}")[1]
        except FileNotFoundError:
            continue
        for key in (f"projects/{project_id}/{name}" for name in names):
            with default_storage.open(key) as stored:
                size, digest = stored.size, hashlib.sha256()
                for block in stored.chunks():
                    digest.update(block)
            file = files.objects.create(
                project_id=project_id, key=key, size=size, sha256=digest.hexdigest(), state="stored"
            )
            holds.objects.create(file=file)


class Migration(migrations.Migration):
    dependencies = [("storage", "0001_files")]
    operations = [migrations.RunPython(register, migrations.RunPython.noop)]
