from django.db import models

from modelyard.accounts.models import User
from modelyard.cluster.models import WHOLE, Workload
from modelyard.core.models import Record
from modelyard.projects.models import InProject
from modelyard.registry.models import ModelVersion


class Trial(models.TextChoices):
    CANARY = "canary"
    SHADOW = "shadow"


class Endpoint(InProject):
    # Unique across projects, because it is the address at the gateway.
    name = models.CharField(max_length=80, unique=True)
    owner = models.ForeignKey(
        User, models.PROTECT, null=True, related_name="+", help_text="Whoever last started it. Its replicas are theirs."
    )
    stopped = models.TextField(blank=True, help_text="Why it is stopped. Empty while it is not.")

    # Versions. `version` is the one that was deployed, and `serving` follows it once it has loaded.
    version = models.ForeignKey(ModelVersion, models.PROTECT, related_name="endpoints")
    serving = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+")
    previous = models.ForeignKey(
        ModelVersion, models.PROTECT, null=True, related_name="+", help_text="Where a rollback leads."
    )
    rolling_back = models.BooleanField(default=False, help_text="`version` takes all traffic with its first replica.")
    failure = models.TextField(blank=True, help_text="Why `version` did not load. It is not tried again by itself.")
    candidate = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+")
    trial = models.CharField(max_length=10, choices=Trial, blank=True)
    trial_percent = models.FloatField(default=0)
    watched_until = models.DateTimeField(null=True, help_text="Until then, errors of `serving` roll it back.")
    auto_rollback = models.BooleanField(default=True)
    rollback_error_percent = models.FloatField(default=5)

    # Scaling.
    min_replicas = models.PositiveIntegerField(default=1)
    max_replicas = models.PositiveIntegerField(default=1)
    target_concurrency = models.FloatField(default=8, help_text="Requests held at once, for each replica.")
    scale_down_seconds = models.PositiveIntegerField(default=60)
    idle_seconds = models.PositiveIntegerField(default=300, help_text="Without a request, before it goes to zero.")
    wanted = models.PositiveIntegerField(default=1, help_text="The replicas that the autoscaler asks for.")
    traffic = models.JSONField(default=dict, help_text="What gateways have reported: a `control.traffic.Traffic`.")
    setbacks = models.PositiveIntegerField(default=0, help_text="Replicas in a row that could not be started.")
    trouble = models.TextField(blank=True, help_text="Why the last of them could not.")
    replacing = models.BooleanField(default=False, help_text="It was to replace one that died, as the next is.")
    retry_at = models.DateTimeField(null=True, help_text="After a setback, none starts before then.")

    # Each replica's hardware. An idle one uses almost no CPU, and a laptop must have room for runs beside dozens.
    millicpus = models.PositiveIntegerField(default=50)
    memory_mb = models.PositiveIntegerField(default=0)
    gpus = models.PositiveIntegerField(default=0)
    gpu_quarters = models.PositiveSmallIntegerField(default=WHOLE)
    gpu_model = models.CharField(max_length=100, blank=True)

    # What the gateway enforces.
    timeout_seconds = models.FloatField(default=100)
    max_queue = models.PositiveIntegerField(default=1024)
    max_body_bytes = models.PositiveIntegerField(default=32 * 2**20)
    capture_percent = models.FloatField(default=0)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.name


class Replica(models.Model):
    workload = models.OneToOneField(Workload, models.CASCADE, primary_key=True, related_name="replica")
    endpoint = models.ForeignKey(Endpoint, models.SET_NULL, null=True, related_name="replicas")
    version = models.ForeignKey(ModelVersion, models.PROTECT, related_name="+")
    draining = models.BooleanField(default=False, help_text="It is out of the routing table, and will be stopped.")
    used_at = models.DateTimeField(null=True, help_text="While it drains: when a gateway may last have used it.")
    drained = models.BooleanField(default=False, help_text="No gateway uses it any more.")
    settled = models.BooleanField(default=False, db_index=True, help_text="The controller has dealt with its end.")

    def __str__(self) -> str:
        return str(self.workload)


class Event(models.Model):
    """One line of an endpoint's history."""

    endpoint = models.ForeignKey(Endpoint, models.CASCADE, related_name="events")
    at = models.DateTimeField()
    kind = models.CharField(max_length=20)
    text = models.TextField()
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", help_text="Empty for the controller.")

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.text


class EndpointKey(Record):
    endpoint = models.ForeignKey(Endpoint, models.CASCADE, related_name="keys")
    name = models.CharField(max_length=100)
    hint = models.CharField(max_length=8, help_text="How the key starts, to tell keys apart.")
    digest = models.CharField(max_length=64, unique=True)
    rate_limit = models.FloatField(null=True, help_text="Requests a second. Empty for no limit.")

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.name
