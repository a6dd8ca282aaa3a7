from django.db import models
from django.utils import timezone

from modelyard.core.models import Record
from modelyard_training.tracking.models.runs import TrackedRun


class ModelStatus(models.TextChoices):
    PENDING = "pending"
    READY = "ready"
    FAILED = "failed"


class LoggedModel(Record):
    """What MLflow's `log_model` makes: a folder among a run's artifacts, and what is known about it."""

    run = models.ForeignKey(TrackedRun, models.CASCADE, related_name="logged_models")
    name = models.CharField(max_length=250)
    folder = models.CharField(max_length=300)
    kind = models.CharField(max_length=250, blank=True)
    status = models.CharField(max_length=10, choices=ModelStatus, default=ModelStatus.PENDING)
    params = models.JSONField(default=dict)
    tags = models.JSONField(default=dict)
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-created_at", "pk"]

    def __str__(self) -> str:
        return self.name


class ModelUse(models.Model):
    """A run read a model, or made it at a step."""

    run = models.ForeignKey(TrackedRun, models.CASCADE, related_name="+", db_index=False)
    model = models.ForeignKey(LoggedModel, models.CASCADE, related_name="uses")
    made = models.BooleanField()
    step = models.BigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "model", "made"], name="one_use_of_a_model")]

    def __str__(self) -> str:
        return f"{self.run_id} {'made' if self.made else 'read'} {self.model_id}"


class ModelScore(models.Model):
    """The latest value of a metric that a run logged for a model, on one dataset."""

    model = models.ForeignKey(LoggedModel, models.CASCADE, related_name="scores", db_index=False)
    run = models.ForeignKey(TrackedRun, models.CASCADE, related_name="+")
    name = models.CharField(max_length=250)
    dataset_name = models.CharField(max_length=500, blank=True)
    dataset_digest = models.CharField(max_length=64, blank=True)
    value = models.FloatField(null=True, help_text="Empty for NaN.")
    step = models.BigIntegerField()
    time = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["model", "name"])]

    def __str__(self) -> str:
        return f"{self.name}={self.value}"
