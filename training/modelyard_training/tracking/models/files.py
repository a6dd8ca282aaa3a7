from django.db import models

from modelyard.core.models import Record
from modelyard_training.tracking.models.runs import TrackedRun


class Artifact(Record):
    """A file of a run. Folders exist only as the starts of paths."""

    run = models.ForeignKey(TrackedRun, models.CASCADE, related_name="artifacts", db_index=False)
    path = models.CharField(max_length=1000, help_text="With / between its parts.")
    size = models.PositiveBigIntegerField()
    key = models.CharField(max_length=200)

    class Meta:
        ordering = ["path"]
        constraints = [models.UniqueConstraint(fields=["run", "path"], name="one_artifact_at_a_path")]

    def __str__(self) -> str:
        return self.path


class Image(Record):
    """A picture logged at a step. Its header has been read, so `content_type` can be trusted."""

    run = models.ForeignKey(TrackedRun, models.CASCADE, related_name="images", db_index=False)
    name = models.CharField(max_length=250)
    step = models.BigIntegerField()
    key = models.CharField(max_length=200)
    size = models.PositiveBigIntegerField()
    content_type = models.CharField(max_length=20)
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()

    class Meta:
        ordering = ["name", "step", "created_at"]
        constraints = [models.UniqueConstraint(fields=["run", "name", "step", "key"], name="one_copy_of_an_image")]

    def __str__(self) -> str:
        return f"{self.name} at step {self.step}"
