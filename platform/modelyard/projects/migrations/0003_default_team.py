from django.apps.registry import Apps
from django.db import migrations


def charge_the_default_team(apps: Apps, editor: object) -> None:
    apps.get_model("projects", "project").objects.update(
        team=apps.get_model("teams", "Team").objects.get(is_default=True)
    )


class Migration(migrations.Migration):
    # On its own, because PostgreSQL cannot alter a table in the transaction that changed its foreign keys.
    dependencies = [("projects", "0002_team"), ("teams", "0002_default_team")]
    operations = [migrations.RunPython(charge_the_default_team)]
