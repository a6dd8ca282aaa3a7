from functools import cached_property

from django.db import models

from modelyard.accounts.models import User
from modelyard.cluster.models import Workload
from modelyard.core.models import Record
from modelyard.projects.models import InProject
from modelyard.registry.models import ModelImport, ModelVersion
from modelyard_training.pipelines.models import Pipeline
from modelyard_training.sweeps.plan import Observation, Plan
from modelyard_training.tracking.models import TrackedRun

# On the tracked runs of a sweep and its trials, with the sweep's id.
SWEEP_TAG = "modelyard.sweep"


class SweepState(models.TextChoices):
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Fate(models.TextChoices):
    """A trial runs until the controller has seen its workload end. One that is skipped never had a workload."""

    RUNNING = "running"
    SUCCEEDED = "succeeded"
    PRUNED = "pruned"
    FAILED = "failed"
    CANCELLED = "cancelled"
    SKIPPED = "skipped"


class Sweep(InProject):
    """Whatever changes it or its trials first raises `revision`, and so locks its row."""

    name = models.CharField(max_length=100)
    owner = models.ForeignKey(User, models.PROTECT, related_name="+", help_text="Whoever last added trials.")
    needs_sandbox = models.BooleanField(default=False, help_text="Someone who is no site admin has had a say in it.")
    kind = models.CharField(max_length=10, help_text="Its trials' kind of workload.")
    source_name = models.CharField(max_length=200)
    job = models.ForeignKey(Workload, models.SET_NULL, null=True, related_name="+")
    pipeline = models.ForeignKey(Pipeline, models.SET_NULL, null=True, related_name="+")
    subject = models.JSONField(help_text="Its own copy of what the trials run, with every version fixed.")
    settings = models.JSONField(help_text="Its `Plan`, with every default filled in.")
    budget = models.PositiveIntegerField(help_text="How many trials it has in the end, without the skipped.")
    parallel = models.PositiveIntegerField()
    resumed_at = models.PositiveIntegerField(
        default=0, help_text="Trials up to this number that failed or were stopped may be tried again."
    )
    state = models.CharField(max_length=10, choices=SweepState, default=SweepState.RUNNING, db_index=True)
    reason = models.TextField(blank=True, help_text="While it runs: why it starts no more trials.")
    best = models.ForeignKey("Trial", models.SET_NULL, null=True, related_name="+")
    tracked_run = models.ForeignKey(
        TrackedRun, models.SET_NULL, null=True, related_name="+", help_text="The parent of its trials' runs."
    )
    revision = models.PositiveBigIntegerField(default=0)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-created_at"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="sweep_names_are_unique")]

    def __str__(self) -> str:
        return self.name

    @cached_property
    def plan(self) -> Plan:
        return Plan.model_validate(self.settings)

    def spent(self) -> "models.QuerySet[Trial]":
        """The trials that count against the budget."""
        return self.trials.exclude(state=Fate.SKIPPED)

    def standing(self) -> "models.QuerySet[Trial]":
        """The trials whose points are not to be tried again."""
        return self.trials.exclude(number__lte=self.resumed_at, state__in=[Fate.FAILED, Fate.CANCELLED])


class Trial(Record):
    sweep = models.ForeignKey(Sweep, models.CASCADE, related_name="trials")
    number = models.PositiveIntegerField(help_text="From 1.")
    point = models.JSONField(help_text="A value for each dimension, by its name.")
    state = models.CharField(max_length=10, choices=Fate, default=Fate.RUNNING, db_index=True)
    reason = models.TextField(blank=True)
    workload = models.OneToOneField(Workload, models.PROTECT, null=True, related_name="+")
    tracked_run = models.ForeignKey(TrackedRun, models.SET_NULL, null=True, related_name="+")
    value = models.FloatField(null=True, help_text="The objective so far. Empty if it is missing or not finite.")
    checkpoints = models.JSONField(default=list, help_text="As in an `Observation`.")
    notes = models.JSONField(default=dict, help_text="As in an `Observation`.")
    pruned = models.BooleanField(default=False, help_text="Its workload has been told to stop for that.")
    # Its latest way into the registry: a job's model is imported, and a run's is registered as it is.
    model_import = models.ForeignKey(ModelImport, models.SET_NULL, null=True, related_name="+")
    model_version = models.ForeignKey(ModelVersion, models.SET_NULL, null=True, related_name="+")
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["sweep", "number"], name="trials_are_numbered")]

    def __str__(self) -> str:
        return f"trial {self.number} of {self.sweep_id}"

    def observed(self) -> Observation:
        checkpoints = [(count, value) for count, value in self.checkpoints]
        return Observation(self.number, self.state, self.point, self.value, checkpoints, self.notes)  # type: ignore[arg-type]
