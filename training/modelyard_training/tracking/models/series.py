import math

from django.db import models

from modelyard_training.tracking.models.runs import TrackedRun

# The start of the names of the metrics that record CPU, memory and GPU use.
SYSTEM = "system/"


class Series(models.Model):
    """One metric of a run: all that a table or a search needs, without its points. Times are in ms since 1970."""

    run = models.ForeignKey(TrackedRun, models.CASCADE, related_name="series", db_index=False)
    name = models.CharField(max_length=250)
    count = models.PositiveBigIntegerField(default=0)
    # The latest point has the highest step, and of those the highest time.
    latest = models.FloatField(null=True, help_text="Empty for NaN, which SQLite cannot store. It may be infinite.")
    latest_time = models.BigIntegerField()
    minimum = models.FloatField(null=True, help_text="Of the finite values.")
    maximum = models.FloatField(null=True)
    first_step = models.BigIntegerField()
    last_step = models.BigIntegerField()
    first_time = models.BigIntegerField()
    last_time = models.BigIntegerField()
    loose_blocks = models.PositiveSmallIntegerField(default=0, help_text="How many of its blocks are not full.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "name"], name="one_series_of_a_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def latest_value(self) -> float:
        return math.nan if self.latest is None else self.latest


class Block(models.Model):
    """Consecutive points of a series. Its blocks, by id, hold them in the order in which they were logged."""

    series = models.ForeignKey(Series, models.CASCADE, related_name="blocks", db_index=False)
    full = models.BooleanField()
    first_step = models.BigIntegerField()
    last_step = models.BigIntegerField()
    first_time = models.BigIntegerField()
    last_time = models.BigIntegerField()
    step_blur = models.FloatField(null=True, help_text="How far apart the points that the outline merges can lie.")
    time_blur = models.FloatField(null=True)
    # In this order, since SQLite must walk through one column's pages to reach the next.
    outline = models.BinaryField(help_text="A thinned copy of a full block's points.")
    points = models.BinaryField()

    class Meta:
        indexes = [models.Index(fields=["series", "full"])]

    def __str__(self) -> str:
        return f"steps {self.first_step} to {self.last_step}"


class Histogram(models.Model):
    run = models.ForeignKey(TrackedRun, models.CASCADE, related_name="histograms", db_index=False)
    name = models.CharField(max_length=250)
    step = models.BigIntegerField()
    edges = models.JSONField(help_text="One more than there are counts.")
    counts = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "name", "step"], name="one_histogram_at_a_step")]

    def __str__(self) -> str:
        return f"{self.name} at step {self.step}"
