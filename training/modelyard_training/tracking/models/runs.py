from django.db import models
from django.utils import timezone

from modelyard.accounts.models import User
from modelyard.cluster.models import Workload
from modelyard.projects.models import InProject


class Experiment(InProject):
    """A named group of runs."""

    name = models.CharField(max_length=500)
    tags = models.JSONField(default=dict)
    automatic = models.BooleanField(default=False, help_text="Made for a workload, and not asked for by anyone.")
    retention_days = models.PositiveIntegerField(null=True, help_text="Empty follows the site; 0 keeps runs for good.")
    updated_at = models.DateTimeField(default=timezone.now, help_text="When it last changed, or gained a run.")
    deleted_at = models.DateTimeField(null=True, help_text="When it went to the trash, with its runs.")

    class Meta:
        ordering = ["-updated_at", "pk"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_experiment_of_a_name")]

    def __str__(self) -> str:
        return self.name


class RunStatus(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


OPEN = (RunStatus.QUEUED, RunStatus.RUNNING)


class TrackedRun(InProject):
    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="runs")
    name = models.CharField(max_length=250)
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    status = models.CharField(max_length=10, choices=RunStatus, default=RunStatus.RUNNING)
    parent = models.ForeignKey("self", models.SET_NULL, null=True, related_name="children")
    # A constraint would wait for the workload's lock, which an agent holds while it waits for the run's.
    workload = models.ForeignKey(Workload, models.SET_NULL, null=True, related_name="tracked_runs", db_constraint=False)
    own = models.BooleanField(default=False, help_text="It is the run that has its workload's outputs and CPU use.")
    adopted_in = models.PositiveIntegerField(null=True, help_text="The last attempt whose script took it as its run.")
    kept = models.BooleanField(default=False, help_text="Retention spares it.")
    started_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)
    updated_at = models.DateTimeField(default=timezone.now, help_text="When anything was last written to it.")
    deleted_at = models.DateTimeField(null=True, help_text="When it went to the trash.")

    class Meta:
        ordering = ["-started_at", "pk"]
        indexes = [
            models.Index(fields=["experiment", "-started_at"]),
            models.Index(fields=["project", "-started_at"]),
            models.Index(fields=["deleted_at"], condition=models.Q(deleted_at__isnull=False), name="trashed_runs"),
        ]
        constraints = [models.UniqueConstraint(fields=["workload"], condition=models.Q(own=True), name="one_own_run")]

    def __str__(self) -> str:
        return self.name

    @property
    def holder(self) -> str:
        """What holds its files in storage."""
        return f"tracked-run:{self.pk}"


class Param(models.Model):
    run = models.ForeignKey(TrackedRun, models.CASCADE, related_name="params", db_index=False)
    name = models.CharField(max_length=250)
    number = models.FloatField(null=True, help_text="The value, if it reads as a finite number.")
    provisional = models.BooleanField(default=False, help_text="The platform or an earlier attempt wrote it.")
    value = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "name"], name="one_param_of_a_name")]

    def __str__(self) -> str:
        return f"{self.name}={self.value}"


class Tag(models.Model):
    run = models.ForeignKey(TrackedRun, models.CASCADE, related_name="tags", db_index=False)
    name = models.CharField(max_length=250)
    value = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "name"], name="one_tag_of_a_name")]

    def __str__(self) -> str:
        return f"{self.name}={self.value}"


class Input(models.Model):
    """A description of data that a run read, as MLflow's `log_input` gives it."""

    run = models.ForeignKey(TrackedRun, models.CASCADE, related_name="inputs", db_index=False)
    name = models.CharField(max_length=500)
    digest = models.CharField(max_length=64)
    context = models.CharField(max_length=100, blank=True, help_text="What it was read for, such as training.")
    details = models.JSONField(default=dict, help_text="Its source, schema and profile, as text.")
    tags = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "name", "digest", "context"], name="one_input")]

    def __str__(self) -> str:
        return self.name


class Receipt(models.Model):
    """Proof that a batch has been stored, kept for as long as its sender might repeat it."""

    run = models.ForeignKey(TrackedRun, models.CASCADE, related_name="+", db_index=False)
    batch_id = models.CharField(max_length=100)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "batch_id"], name="one_receipt")]

    def __str__(self) -> str:
        return self.batch_id
