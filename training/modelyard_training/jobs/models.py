from django.db import models

from modelyard.cluster.models import Workload
from modelyard.core.models import Record


class Job(models.Model):
    """A script as it was submitted."""

    workload = models.OneToOneField(Workload, models.CASCADE, primary_key=True, related_name="job")
    filename = models.CharField(max_length=100)
    script = models.TextField()
    arguments = models.JSONField(default=list)

    def __str__(self) -> str:
        return str(self.workload)


class Output(Record):
    """A file that a job left in its outputs folder."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="outputs")
    path = models.CharField(max_length=1000, help_text="Within the folder, with / between its parts.")
    size = models.PositiveBigIntegerField()
    key = models.CharField(max_length=200)

    class Meta:
        ordering = ["path"]
        constraints = [models.UniqueConstraint(fields=["job", "path"], name="one_output_at_a_path")]

    def __str__(self) -> str:
        return self.path
