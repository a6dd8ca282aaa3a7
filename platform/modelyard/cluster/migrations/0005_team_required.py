from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("cluster", "0004_default_team")]
    operations = [
        migrations.AlterField(
            "workload",
            "team",
            models.ForeignKey(
                "teams.team", models.PROTECT, related_name="+", help_text="Its project's, when it was submitted."
            ),
        )
    ]
