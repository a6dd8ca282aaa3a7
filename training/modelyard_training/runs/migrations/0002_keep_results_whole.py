from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="nodeprogress",
            name="ending",
            field=models.JSONField(
                default=dict, help_text="Its `Ending`, without the next two, which few queries need."
            ),
        ),
        migrations.AddField(
            model_name="nodeprogress",
            name="outputs",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="nodeprogress",
            name="signature",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="files",
            field=models.JSONField(default=dict, help_text="The keys of the files that the results name, by name."),
        ),
        migrations.AddField(
            model_name="run",
            name="results",
            field=models.JSONField(default=dict, help_text="The whole `Results`, once it has succeeded."),
        ),
        migrations.AddField(
            model_name="run",
            name="up_to",
            field=models.CharField(blank=True, default="", max_length=64),
        ),
        migrations.AddField(
            model_name="run",
            name="use_cache",
            field=models.BooleanField(default=True),
        ),
    ]
