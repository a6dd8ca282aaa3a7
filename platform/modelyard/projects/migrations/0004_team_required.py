from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("projects", "0003_default_team")]
    operations = [
        migrations.AlterField(
            "project", "team", models.ForeignKey("teams.team", models.PROTECT, related_name="projects")
        )
    ]
