"""A log: UTF-8 that only grows. Each of its bytes is in exactly one chunk or one segment.

A workload has one for all of its workers. If it has several, each also has one of its own.
"""

from django.db import models

from modelyard.cluster.models.workloads import Workload

ALL_RANKS = -1
"""The rank of the log that all workers share."""


class Extent(models.Model):
    """Where a log ends. It changes only under its workload's lock."""

    size = models.PositiveBigIntegerField(default=0, help_text="In bytes.")
    breaks = models.PositiveBigIntegerField(default=0, help_text="The line feeds in it.")
    is_open = models.BooleanField(default=False, help_text="Its last line has no line feed yet.")

    class Meta:
        abstract = True


class LogExtent(Extent):
    workload = models.OneToOneField(Workload, models.CASCADE, primary_key=True, related_name="+")

    def __str__(self) -> str:
        return f"log of {self.workload_id}"


class WorkerLogExtent(Extent):
    workload = models.ForeignKey(Workload, models.CASCADE, related_name="+")
    rank = models.PositiveSmallIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workload", "rank"], name="one_log_for_a_worker")]

    def __str__(self) -> str:
        return f"log of worker {self.rank} of {self.workload_id}"


class LogSpan(models.Model):
    """The bytes from `start` up to `end`. No character lies across either."""

    rank = models.SmallIntegerField(default=ALL_RANKS, db_default=ALL_RANKS)
    start = models.PositiveBigIntegerField()
    end = models.PositiveBigIntegerField()
    breaks_before = models.PositiveBigIntegerField(help_text="The line feeds before `start`.")
    breaks_after = models.PositiveBigIntegerField(help_text="The line feeds before `end`.")

    class Meta:
        abstract = True
        indexes = [
            models.Index(fields=["workload", "rank", "end"], name="%(class)s_by_byte"),
            models.Index(fields=["workload", "rank", "breaks_after", "end"], name="%(class)s_by_line"),
        ]


class LogChunk(LogSpan):
    """Recent text, until there is enough of it for a segment."""

    workload = models.ForeignKey(Workload, models.CASCADE, related_name="log")
    text = models.TextField()
    is_cursor = models.BooleanField(
        default=False, help_text="Release 0.1 gave its id to readers to resume from, so it stays as it is."
    )

    def __str__(self) -> str:
        return self.text


class LogSegment(LogSpan):
    """Text in a stored gzip file."""

    workload = models.ForeignKey(Workload, models.PROTECT, related_name="log_segments")
    key = models.CharField(max_length=200)

    def __str__(self) -> str:
        return self.key
