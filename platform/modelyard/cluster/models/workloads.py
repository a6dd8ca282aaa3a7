from django.db import models

from modelyard.accounts.models import User
from modelyard.cluster.models.nodes import Node
from modelyard.core.models import Record
from modelyard.projects.models import InProject
from modelyard.teams.models import Team

# Shares of a GPU are counted in quarters, so that their sums are exact.
WHOLE = 4


class State(models.TextChoices):
    QUEUED = "queued"
    STARTING = "starting"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = (State.QUEUED, State.STARTING, State.RUNNING)


class Outcome(models.TextChoices):
    """How an attempt ended. The last three put its workload back in the queue."""

    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"
    CRASHED = "crashed"  # The process died, and the workload itself may be the cause.
    LOST = "lost"  # The node or its agent went away.
    PREEMPTED = "preempted"  # The scheduler took its hardware back, for a team's guarantee or to drain a node.


class FailureKind(models.TextChoices):
    EXIT = "exit"
    OUT_OF_MEMORY = "out_of_memory"
    TIME_LIMIT = "time_limit"
    LOST_NODE = "lost_node"
    SIGNAL = "signal"
    HANG = "hang"  # Its gang made no progress, and was stopped.
    LOST_PEER = "lost_peer"  # Its connection to another of the workers broke.
    ENVIRONMENT = "environment"  # What its kind prepares before the process starts.
    OTHER = "other"  # No process was at fault: its inputs could not be staged, say, or its results were refused.


class Stall(models.TextChoices):
    """What a worker of a gang does that has printed nothing for a while. The first three have joined the others."""

    WORKING = "working"
    POLLING = "polling"  # It is busy in the way that MPI is while it waits.
    WAITING = "waiting"  # It sleeps, perhaps until another worker answers.
    ASLEEP = "asleep"  # It sleeps, and for no other worker.
    FROZEN = "frozen"  # A signal or a debugger has stopped it.


class Workload(InProject):
    """Anything that holds hardware. Its `kind` says what to run; see `kinds.Kind`."""

    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    kind = models.CharField(max_length=20)
    name = models.CharField(max_length=200)
    team = models.ForeignKey(Team, models.PROTECT, related_name="+", help_text="Its project's, when it was submitted.")
    workers = models.PositiveIntegerField(default=1, help_text="Processes that start together, on one node or several.")
    min_workers = models.PositiveIntegerField(null=True, help_text="The fewest to resume with, if its owner chose.")
    shrink_to = models.PositiveIntegerField(null=True, help_text="The fewest that its next attempt may have.")
    shrink_at = models.DateTimeField(null=True, help_text="Until then it waits for all of its workers.")
    hang_timeout = models.DurationField(null=True, help_text="By default the site's. 0 is none.")
    # What each worker asks for.
    millicpus = models.PositiveIntegerField()
    memory_mb = models.PositiveIntegerField(default=0, help_text="0 reserves none and sets no limit.")
    gpus = models.PositiveIntegerField(default=0)
    gpu_quarters = models.PositiveSmallIntegerField(default=WHOLE, help_text="Its share of each: 1, 2 or 4.")
    gpu_model = models.CharField(max_length=100, blank=True, help_text="Any, if empty.")
    priority = models.SmallIntegerField(default=0, help_text="Higher goes first.")
    preemptible = models.BooleanField(default=False)
    waiver = models.CharField(max_length=12, blank=True, default="", help_text="A `scheduler.views.Waiver`.")
    time_limit = models.DurationField(null=True, help_text="For each attempt.")
    retries = models.PositiveSmallIntegerField(default=0, help_text="How often it starts again after failing.")
    retried = models.PositiveSmallIntegerField(default=0, help_text="How many of those it has used.")
    retry_at = models.DateTimeField(null=True, help_text="The scheduler leaves it alone until then.")
    needs_sandbox = models.BooleanField(
        default=False, help_text="It runs a user's code, and the user is no site admin."
    )
    pin = models.CharField(
        max_length=12, blank=True, default="", help_text="The node that has its files, or `scheduler.views.ON_VOLUME`."
    )
    near = models.CharField(max_length=12, blank=True, default="", help_text="The node to take if that has room.")
    folder_id = models.CharField(
        max_length=12, blank=True, default="", db_index=True, help_text="The lasting folder whose place `pin` follows."
    )
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    reason = models.TextField(blank=True)
    place = models.PositiveIntegerField(null=True, help_text="In the queue, from 1.")
    estimated_start = models.DateTimeField(null=True)
    senior_since = models.DateTimeField(null=True, help_text="When it became its team's longest-waiting workload.")
    reclaimed_at = models.DateTimeField(null=True, help_text="When it was promised hardware that is being freed.")
    borrowing = models.BooleanField(default=False, help_text="It holds GPUs beyond its team's guarantee.")
    attempt = models.PositiveIntegerField(default=0, help_text="The number of the latest attempt.")
    cancel_requested = models.BooleanField(default=False)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-created_at"]
        indexes = [models.Index(fields=["project", "kind", "-created_at"])]

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"

    @property
    def would_retry(self) -> bool:
        return self.retried < self.retries and not self.cancel_requested


class Attempt(Record):
    """One stay of one of a workload's workers on a node. It may write only while `ended_at` is empty."""

    workload = models.ForeignKey(Workload, models.CASCADE, related_name="attempts")
    number = models.PositiveIntegerField()
    rank = models.PositiveIntegerField(default=0, help_text="Workers that were placed together share a number.")
    workers = models.PositiveIntegerField(default=1, help_text="How many were placed together.")
    size_reason = models.TextField(blank=True, default="", help_text="Why that is fewer than its workload asks for.")
    node = models.ForeignKey(Node, models.PROTECT, related_name="attempts")
    gpu_indices = models.JSONField(default=list)
    gpu_model = models.CharField(max_length=100, blank=True)
    ahead_of = models.JSONField(default=list, help_text="The workloads whose reservations it uses, and gives way to.")
    rendezvous = models.JSONField(
        null=True, help_text="What its node tells the gang's other nodes, once it is ready to start."
    )
    nudged_at = models.DateTimeField()
    claimed_at = models.DateTimeField(null=True)
    running_at = models.DateTimeField(null=True)
    token_digest = models.CharField(max_length=64, blank=True, db_index=True)
    lease_expires_at = models.DateTimeField()
    stop_reason = models.TextField(blank=True, help_text="Why the scheduler wants its hardware back.")
    stop_by = models.DateTimeField(
        null=True, help_text="Once set, the process is signalled; at this time it is killed."
    )
    charged_until = models.DateTimeField(null=True, help_text="The ledger holds its use from its creation to then.")
    # The agent's latest readings.
    cores_busy = models.FloatField(null=True)
    memory_used_mb = models.PositiveIntegerField(null=True)
    gpu_utilisation = models.FloatField(null=True, help_text="The mean over its GPUs, from 0 to 1.")
    gpu_idle_since = models.DateTimeField(null=True, help_text="Empty while its GPUs are in use.")
    still_since = models.DateTimeField(null=True, help_text="Set once it has printed and computed nothing for long.")
    stall = models.CharField(max_length=10, choices=Stall, blank=True, default="")
    stalled_since = models.DateTimeField(null=True, help_text="It has not printed since, nor computed unless busy.")
    ended_at = models.DateTimeField(null=True)
    outcome = models.CharField(max_length=10, choices=Outcome, blank=True)
    reason = models.TextField(blank=True, help_text="Why it ended, unless it succeeded.")
    failure = models.CharField(max_length=15, choices=FailureKind, blank=True, default="")
    exit_status = models.SmallIntegerField(
        null=True, help_text="Of a process that failed: its code, or minus a signal."
    )
    last_lines = models.TextField(blank=True, default="", help_text="Of the output of a process that failed.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["workload", "number", "rank"], name="attempts_are_numbered"),
            models.UniqueConstraint(
                fields=["workload", "rank"], condition=models.Q(ended_at=None), name="one_live_attempt"
            ),
        ]

    def __str__(self) -> str:
        return f"attempt {self.number} of {self.workload_id}"
