from django.apps.registry import Apps
from django.db import migrations


def charge_the_default_team(apps: Apps, editor: object) -> None:
    apps.get_model("cluster", "workload").objects.update(
        team=apps.get_model("teams", "Team").objects.get(is_default=True)
    )


def list_the_gpus(apps: Apps, editor: object) -> None:
    """As each node will when it joins again. Until then, work that waits for its GPUs must not seem impossible."""
    for node in apps.get_model("cluster", "node").objects.filter(gpus__gt=0):
        checked = [check["name"] for check in node.gpu_checks if check["passed"]]
        names = ["Simulated"] * node.gpus if node.gpus_simulated else checked
        for index, name in enumerate(names):
            node.devices.create(index=index, model=name, memory_mb=0)
        for attempt in node.attempts.all():
            if attempt.gpu_indices and attempt.gpu_indices[0] < len(names):
                node.attempts.filter(pk=attempt.pk).update(gpu_model=names[attempt.gpu_indices[0]])


class Migration(migrations.Migration):
    # On its own, because PostgreSQL cannot alter a table in the transaction that changed its foreign keys.
    dependencies = [("cluster", "0003_teams_and_quotas"), ("teams", "0002_default_team")]
    operations = [
        migrations.RunPython(charge_the_default_team, migrations.RunPython.noop),
        migrations.RunPython(list_the_gpus, migrations.RunPython.noop),
    ]
