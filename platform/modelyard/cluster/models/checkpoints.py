from django.db import models

from modelyard.cluster.models.workloads import Workload


class Checkpoint(models.Model):
    """The stored copy of one worker's checkpoint folder. It outlasts a deleted workload until its file is removed."""

    workload = models.ForeignKey(Workload, models.SET_NULL, null=True, related_name="checkpoints")
    rank = models.PositiveIntegerField()
    key = models.CharField(max_length=200, help_text="Of a tar file.")
    size = models.PositiveBigIntegerField(help_text="In bytes.")
    any_size = models.BooleanField(default=False, help_text="It says that any number of workers can resume from it.")
    saved_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workload", "rank"], name="one_checkpoint")]

    def __str__(self) -> str:
        return f"checkpoint of {self.workload_id}"
