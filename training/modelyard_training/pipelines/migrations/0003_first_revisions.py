from typing import Any

from django.db import migrations


def start_histories(apps: Any, editor: Any) -> None:
    """Without this, the first edit after an upgrade would leave nothing to go back to."""
    revisions = apps.get_model("pipelines", "Revision").objects
    for pipeline in apps.get_model("pipelines", "Pipeline").objects.filter(revisions=None).iterator(chunk_size=100):
        revisions.create(
            pipeline=pipeline,
            number=pipeline.revision,
            name=pipeline.name,
            graph=pipeline.graph,
            started_at=pipeline.updated_at,
            saved_at=pipeline.updated_at,
        )


class Migration(migrations.Migration):
    dependencies = [("pipelines", "0002_revision")]

    operations = [migrations.RunPython(start_histories, migrations.RunPython.noop)]
