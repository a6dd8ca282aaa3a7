from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("notices", "0003_serving_kinds"),
    ]

    operations = [
        migrations.AlterField(
            model_name="notice",
            name="kind",
            field=models.CharField(
                choices=[
                    ("failure", "Failure"),
                    ("preemption", "Preemption"),
                    ("budget", "Budget"),
                    ("drift", "Drift"),
                    ("rollback", "Rollback"),
                    ("hang", "Hang"),
                ],
                max_length=20,
            ),
        ),
    ]
