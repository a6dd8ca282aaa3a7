from typing import Any

import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

_KINDS = [
    ("exit", "Exit"),
    ("out_of_memory", "Out Of Memory"),
    ("time_limit", "Time Limit"),
    ("lost_node", "Lost Node"),
    ("signal", "Signal"),
    ("environment", "Environment"),
    ("other", "Other"),
]


def span_fields(**options: Any) -> list[tuple[str, Any]]:
    return [
        ("start", models.PositiveBigIntegerField(**options)),
        ("end", models.PositiveBigIntegerField(**options)),
        ("breaks_before", models.PositiveBigIntegerField(help_text="The line feeds before `start`.", **options)),
        ("breaks_after", models.PositiveBigIntegerField(help_text="The line feeds before `end`.", **options)),
    ]


def measure_chunks(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    chunks, extents = apps.get_model("cluster", "LogChunk").objects, apps.get_model("cluster", "LogExtent").objects
    # `bulk_update` would take minutes for a million rows.
    update = 'UPDATE cluster_logchunk SET start = %s, "end" = %s, breaks_before = %s, breaks_after = %s WHERE id = %s'
    for workload in list(chunks.values_list("workload", flat=True).distinct()):
        size, breaks, is_open, last = 0, 0, False, 0
        while rows := list(
            chunks.filter(workload=workload, pk__gt=last).order_by("pk").values_list("pk", "text")[:500]
        ):
            spans = []
            for last, text in rows:
                end, breaks_after = size + len(text.encode()), breaks + text.count("\n")
                spans.append((size, end, breaks, breaks_after, last))
                size, breaks, is_open = end, breaks_after, not text.endswith("\n") if text else is_open
            with editor.connection.cursor() as cursor:
                cursor.executemany(update, spans)
        extents.create(workload_id=workload, size=size, breaks=breaks, is_open=is_open)


def name_failures(apps: Apps, editor: object) -> None:
    """Release 0.1 kept only the reason, and these are its words."""
    when = models.When
    kind = models.Case(
        when(reason__startswith="Out of memory: ", then=models.Value("out_of_memory")),
        when(reason__startswith="It reached its time limit", then=models.Value("time_limit")),
        when(reason__startswith="The process was killed", then=models.Value("signal")),
        when(reason__startswith="The process exited", then=models.Value("exit")),
        when(outcome="lost", then=models.Value("lost_node")),
        default=models.Value("other"),
    )
    apps.get_model("cluster", "Attempt").objects.filter(outcome__in=["failed", "crashed", "lost"]).update(failure=kind)


class Migration(migrations.Migration):
    dependencies = [("cluster", "0008_waivers")]

    operations = [
        migrations.AddField(
            "workload",
            "retries",
            models.PositiveSmallIntegerField(default=0, help_text="How often it starts again after failing."),
        ),
        migrations.AddField(
            "workload",
            "retried",
            models.PositiveSmallIntegerField(default=0, help_text="How many of those it has used."),
        ),
        migrations.AddField(
            "workload",
            "retry_at",
            models.DateTimeField(null=True, help_text="The scheduler leaves it alone until then."),
        ),
        migrations.AddField(
            "attempt",
            "still_since",
            models.DateTimeField(null=True, help_text="Set once it has printed and computed nothing for long."),
        ),
        migrations.AddField(
            "attempt", "failure", models.CharField(max_length=15, choices=_KINDS, blank=True, default="")
        ),
        migrations.AddField(
            "attempt",
            "exit_status",
            models.SmallIntegerField(null=True, help_text="Of a process that failed: its code, or minus a signal."),
        ),
        migrations.AddField(
            "attempt",
            "last_lines",
            models.TextField(blank=True, default="", help_text="Of the output of a process that failed."),
        ),
        *(
            migrations.AddField("logchunk", name, field, preserve_default=False)
            for name, field in span_fields(default=0)
        ),
        migrations.AddField("logchunk", "is_cursor", models.BooleanField(default=True), preserve_default=False),
        migrations.AlterField(
            "logchunk",
            "is_cursor",
            models.BooleanField(
                default=False, help_text="Release 0.1 gave its id to readers to resume from, so it stays as it is."
            ),
        ),
        migrations.AddIndex("logchunk", models.Index(fields=["workload", "end"], name="logchunk_by_byte")),
        migrations.AddIndex(
            "logchunk", models.Index(fields=["workload", "breaks_after", "end"], name="logchunk_by_line")
        ),
        migrations.CreateModel(
            "LogExtent",
            [
                (
                    "workload",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="cluster.workload",
                    ),
                ),
                ("size", models.PositiveBigIntegerField(default=0, help_text="In bytes.")),
                ("breaks", models.PositiveBigIntegerField(default=0, help_text="The line feeds in it.")),
                ("is_open", models.BooleanField(default=False, help_text="Its last line has no line feed yet.")),
            ],
        ),
        migrations.CreateModel(
            "LogSegment",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                *span_fields(),
                ("key", models.CharField(max_length=200)),
                (
                    "workload",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="log_segments", to="cluster.workload"
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [
                    models.Index(fields=["workload", "end"], name="logsegment_by_byte"),
                    models.Index(fields=["workload", "breaks_after", "end"], name="logsegment_by_line"),
                ],
            },
        ),
        migrations.RunPython(measure_chunks, migrations.RunPython.noop),
        migrations.RunPython(name_failures, migrations.RunPython.noop),
    ]
