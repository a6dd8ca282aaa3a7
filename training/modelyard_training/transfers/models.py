from django.db import models

from modelyard.connections.models import Connection
from modelyard.datasets.models import DatasetVersion
from modelyard_training.runs.models import Run


class KnownShape(models.Model):
    """The columns that a table, query or file had when it was last read, for the canvas's pickers."""

    connection = models.ForeignKey(Connection, models.CASCADE, related_name="+")
    selection = models.CharField(max_length=64, help_text="A digest of the path and the query.")
    shape = models.JSONField()
    read_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["connection", "selection"], name="one_shape_per_selection")]

    def __str__(self) -> str:
        return self.selection


class SourceRead(models.Model):
    """What one node read. The rows are kept until the run ends, so that every attempt works on the same ones."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="reads")
    node = models.CharField(max_length=64)
    connection_name = models.CharField(max_length=100)
    selection = models.TextField(help_text="The path or the query, with the parameters' values.")
    rows = models.PositiveBigIntegerField()
    reading = models.JSONField()
    parquet_key = models.CharField(max_length=200)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["run", "node"], name="one_read_per_node")]

    def __str__(self) -> str:
        return self.node


class SavedVersion(models.Model):
    """The version of a dataset that one node made."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="saved_versions")
    node = models.CharField(max_length=64)
    version = models.ForeignKey(DatasetVersion, models.CASCADE, related_name="+")

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["run", "node"], name="one_version_per_node")]

    def __str__(self) -> str:
        return str(self.version)
