from functools import cached_property

from django.db import models

from modelyard.accounts.models import User
from modelyard.cluster.models import Workload
from modelyard.core.models import Record
from modelyard.projects.models import InProject
from modelyard_training.pipelines.models import Pipeline
from modelyard_training.schedules.timetable import Timetable


class Overlap(models.TextChoices):
    """What a due time does while an earlier run has not ended."""

    SKIP = "skip"
    QUEUE = "queue"
    REPLACE = "replace"
    ALLOW = "allow"


class CatchUp(models.TextChoices):
    """Which of the times that passed while the site was down still run."""

    LATEST = "latest"
    ALL = "all"
    NONE = "none"


class Audience(models.TextChoices):
    """Who is told of a failure."""

    OWNER = "owner"
    MEMBERS = "members"


class Schedule(InProject):
    """Its row is locked by whatever adds to its firings or starts them."""

    name = models.CharField(max_length=100)
    pipeline = models.ForeignKey(Pipeline, models.PROTECT, related_name="schedules")
    revision = models.PositiveIntegerField(null=True, help_text="Empty to follow the pipeline's edits.")
    graph = models.JSONField(null=True, help_text="That revision.")
    owner = models.ForeignKey(User, models.PROTECT, related_name="+", help_text="Whoever last saved or resumed it.")
    cron = models.CharField(max_length=200)
    time_zone = models.CharField(max_length=64)
    parameters = models.JSONField(default=dict)
    hardware = models.JSONField(default=dict)
    overlap = models.CharField(max_length=10, choices=Overlap)
    catch_up = models.CharField(max_length=10, choices=CatchUp)
    notify = models.CharField(max_length=10, choices=Audience)
    next_due_at = models.DateTimeField(null=True, db_index=True, help_text="Empty while it is paused.")
    pause_reason = models.TextField(blank=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="schedule_names_are_unique")]

    def __str__(self) -> str:
        return self.name

    @property
    def paused(self) -> bool:
        return self.next_due_at is None

    @cached_property
    def timetable(self) -> Timetable:
        return Timetable(self.cron, self.time_zone)


class Fate(models.TextChoices):
    WAITING = "waiting"
    STARTED = "started"
    SKIPPED = "skipped"
    MISSED = "missed"
    REFUSED = "could_not_start"


class Firing(Record):
    """One due time, or one press of "Run now", and what became of it."""

    schedule = models.ForeignKey(Schedule, models.CASCADE, related_name="firings")
    due_at = models.DateTimeField()
    asked_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", help_text="Empty for the clock.")
    fate = models.CharField(max_length=20, choices=Fate, default=Fate.WAITING)
    reason = models.TextField(blank=True)
    workload = models.OneToOneField(Workload, models.CASCADE, null=True, related_name="+")
    open = models.BooleanField(default=True, db_index=True, help_text="It waits, or its run has not been seen to end.")

    class Meta:
        ordering = ["-created_at", "-due_at"]
        indexes = [models.Index(fields=["schedule", "-created_at"])]
        constraints = [
            models.UniqueConstraint(
                fields=["schedule", "due_at"], condition=models.Q(asked_by=None), name="each_time_fires_once"
            )
        ]

    def __str__(self) -> str:
        return f"{self.schedule} at {self.due_at}"
