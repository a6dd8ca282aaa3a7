import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models


def count_the_workers(apps: Apps, editor: object) -> None:
    """Every attempt so far had all the workers that its workload asked for."""
    asked = apps.get_model("cluster", "workload").objects.filter(pk=models.OuterRef("workload")).order_by()
    gangs = apps.get_model("cluster", "attempt").objects.filter(workload__workers__gt=1)
    gangs.update(workers=models.Subquery(asked.values("workers")))


class Migration(migrations.Migration):
    dependencies = [
        ("cluster", "0010_lasting_folders"),
    ]

    operations = [
        migrations.CreateModel(
            name="WorkerLogExtent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("size", models.PositiveBigIntegerField(default=0, help_text="In bytes.")),
                ("breaks", models.PositiveBigIntegerField(default=0, help_text="The line feeds in it.")),
                ("is_open", models.BooleanField(default=False, help_text="Its last line has no line feed yet.")),
                ("rank", models.PositiveSmallIntegerField()),
            ],
        ),
        migrations.RemoveIndex(
            model_name="logchunk",
            name="logchunk_by_byte",
        ),
        migrations.RemoveIndex(
            model_name="logchunk",
            name="logchunk_by_line",
        ),
        migrations.RemoveIndex(
            model_name="logsegment",
            name="logsegment_by_byte",
        ),
        migrations.RemoveIndex(
            model_name="logsegment",
            name="logsegment_by_line",
        ),
        migrations.AddField(
            model_name="attempt",
            name="rendezvous",
            field=models.JSONField(
                help_text="What its node tells the gang's other nodes, once it is ready to start.", null=True
            ),
        ),
        migrations.AddField(
            model_name="attempt",
            name="size_reason",
            field=models.TextField(blank=True, default="", help_text="Why that is fewer than its workload asks for."),
        ),
        migrations.AddField(
            model_name="attempt",
            name="stall",
            field=models.CharField(
                blank=True,
                choices=[
                    ("working", "Working"),
                    ("polling", "Polling"),
                    ("waiting", "Waiting"),
                    ("asleep", "Asleep"),
                    ("frozen", "Frozen"),
                ],
                default="",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="attempt",
            name="stalled_since",
            field=models.DateTimeField(help_text="It has not printed since, nor computed unless busy.", null=True),
        ),
        migrations.AddField(
            model_name="attempt",
            name="workers",
            field=models.PositiveIntegerField(default=1, help_text="How many were placed together."),
        ),
        migrations.AddField(
            model_name="checkpoint",
            name="any_size",
            field=models.BooleanField(
                default=False, help_text="It says that any number of workers can resume from it."
            ),
        ),
        migrations.AddField(
            model_name="logchunk",
            name="rank",
            field=models.SmallIntegerField(db_default=-1, default=-1),
        ),
        migrations.AddField(
            model_name="logsegment",
            name="rank",
            field=models.SmallIntegerField(db_default=-1, default=-1),
        ),
        migrations.AddField(
            model_name="workload",
            name="hang_timeout",
            field=models.DurationField(help_text="By default the site's. 0 is none.", null=True),
        ),
        migrations.AddField(
            model_name="workload",
            name="min_workers",
            field=models.PositiveIntegerField(help_text="The fewest to resume with, if its owner chose.", null=True),
        ),
        migrations.AddField(
            model_name="workload",
            name="shrink_at",
            field=models.DateTimeField(help_text="Until then it waits for all of its workers.", null=True),
        ),
        migrations.AddField(
            model_name="workload",
            name="shrink_to",
            field=models.PositiveIntegerField(help_text="The fewest that its next attempt may have.", null=True),
        ),
        migrations.AlterField(
            model_name="attempt",
            name="failure",
            field=models.CharField(
                blank=True,
                choices=[
                    ("exit", "Exit"),
                    ("out_of_memory", "Out Of Memory"),
                    ("time_limit", "Time Limit"),
                    ("lost_node", "Lost Node"),
                    ("signal", "Signal"),
                    ("hang", "Hang"),
                    ("lost_peer", "Lost Peer"),
                    ("environment", "Environment"),
                    ("other", "Other"),
                ],
                default="",
                max_length=15,
            ),
        ),
        migrations.AddIndex(
            model_name="logchunk",
            index=models.Index(fields=["workload", "rank", "end"], name="logchunk_by_byte"),
        ),
        migrations.AddIndex(
            model_name="logchunk",
            index=models.Index(fields=["workload", "rank", "breaks_after", "end"], name="logchunk_by_line"),
        ),
        migrations.AddIndex(
            model_name="logsegment",
            index=models.Index(fields=["workload", "rank", "end"], name="logsegment_by_byte"),
        ),
        migrations.AddIndex(
            model_name="logsegment",
            index=models.Index(fields=["workload", "rank", "breaks_after", "end"], name="logsegment_by_line"),
        ),
        migrations.AddField(
            model_name="workerlogextent",
            name="workload",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="cluster.workload"
            ),
        ),
        migrations.AddConstraint(
            model_name="workerlogextent",
            constraint=models.UniqueConstraint(fields=("workload", "rank"), name="one_log_for_a_worker"),
        ),
        migrations.RunPython(count_the_workers, migrations.RunPython.noop),
    ]
