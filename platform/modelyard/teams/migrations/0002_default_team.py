from django.apps.registry import Apps
from django.conf import settings
from django.db import migrations


def enrol_everyone(apps: Apps, editor: object) -> None:
    team = apps.get_model("teams", "Team").objects.create(name="Default", is_default=True)
    for user in apps.get_model(settings.AUTH_USER_MODEL).objects.all():
        team.members.create(user=user, role="member")


class Migration(migrations.Migration):
    dependencies = [("teams", "0001_initial")]
    operations = [migrations.RunPython(enrol_everyone)]
