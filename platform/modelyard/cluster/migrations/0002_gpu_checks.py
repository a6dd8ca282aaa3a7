from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cluster", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="node",
            name="gpu_checks",
            field=models.JSONField(default=list, help_text="The self-check's verdict on each GPU, offered or not."),
        ),
        migrations.AddField(
            model_name="node",
            name="gpu_problem",
            field=models.TextField(blank=True, help_text="Why a node that has a driver could check no GPU."),
        ),
    ]
