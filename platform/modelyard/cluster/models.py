from django.db import models

from modelyard.accounts.models import User
from modelyard.core.models import Record
from modelyard.projects.models import InProject


class State(models.TextChoices):
    QUEUED = "queued"
    STARTING = "starting"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = (State.QUEUED, State.STARTING, State.RUNNING)


class Outcome(models.TextChoices):
    """How an attempt ended. The last two put its workload back in the queue."""

    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"
    CRASHED = "crashed"  # The process died, and the workload itself may be the cause.
    LOST = "lost"  # The node or its agent went away.


class Node(Record):
    name = models.CharField(max_length=100, unique=True)
    millicpus = models.PositiveIntegerField(help_text="What the node hands out, after oversubscription.")
    cores = models.PositiveIntegerField()
    gpus = models.PositiveIntegerField(default=0)
    gpus_simulated = models.BooleanField(default=False)
    gpu_checks = models.JSONField(default=list, help_text="The self-check's verdict on each GPU, offered or not.")
    gpu_problem = models.TextField(blank=True, help_text="Why a node that has a driver could check no GPU.")
    relay = models.CharField(max_length=300, help_text="host:port where the agent relays traffic to its workloads.")
    lease_expires_at = models.DateTimeField()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Workload(InProject):
    """Anything that holds hardware. Its `kind` says what to run; see `kinds.Kind`."""

    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    kind = models.CharField(max_length=20)
    name = models.CharField(max_length=200)
    millicpus = models.PositiveIntegerField()
    gpus = models.PositiveIntegerField(default=0)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    reason = models.TextField(blank=True)
    attempt = models.PositiveIntegerField(default=0, help_text="The number of the latest attempt.")
    cancel_requested = models.BooleanField(default=False)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-created_at"]
        indexes = [models.Index(fields=["project", "kind", "-created_at"])]

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


class Attempt(Record):
    """One stay of a workload on a node. It may write only while `ended_at` is empty."""

    workload = models.ForeignKey(Workload, models.CASCADE, related_name="attempts")
    number = models.PositiveIntegerField()
    node = models.ForeignKey(Node, models.PROTECT, related_name="attempts")
    gpu_indices = models.JSONField(default=list)
    nudged_at = models.DateTimeField()
    claimed_at = models.DateTimeField(null=True)
    token_digest = models.CharField(max_length=64, blank=True, db_index=True)
    lease_expires_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)
    outcome = models.CharField(max_length=10, choices=Outcome, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["workload", "number"], name="attempts_are_numbered"),
            models.UniqueConstraint(fields=["workload"], condition=models.Q(ended_at=None), name="one_live_attempt"),
        ]

    def __str__(self) -> str:
        return f"attempt {self.number} of {self.workload_id}"


class LogChunk(models.Model):
    """A piece of a workload's output. Readers resume from the last id that they saw."""

    workload = models.ForeignKey(Workload, models.CASCADE, related_name="log")
    text = models.TextField()

    def __str__(self) -> str:
        return self.text
