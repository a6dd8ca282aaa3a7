from django.db import models

from modelyard.core.models import Record
from modelyard_serving.endpoints.models import Endpoint


class Delivery(models.Model):
    """A gateway's report that has been stored, so that a repeat of it counts for nothing."""

    id = models.CharField(primary_key=True, max_length=64, help_text="A digest of the report's id.")
    at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.id


class Period(models.Model):
    """A version's traffic in the `seconds` from `start`. The row whose `seconds` is 0 holds all there has been."""

    endpoint = models.ForeignKey(Endpoint, models.CASCADE, related_name="periods")
    version = models.PositiveIntegerField()
    shadow = models.BooleanField()
    seconds = models.PositiveIntegerField()
    start = models.DateTimeField()
    tally = models.JSONField(default=dict, help_text="A `Tally`.")

    class Meta:
        indexes = [models.Index(fields=["seconds", "start"])]
        constraints = [
            models.UniqueConstraint(
                fields=["endpoint", "seconds", "start", "version", "shadow"], name="one_row_for_a_period"
            )
        ]

    def __str__(self) -> str:
        return f"{self.seconds} s from {self.start}"


class Capture(Record):
    """One request and its reply. Each body may be cut short, and its whole size stands beside it."""

    endpoint = models.ForeignKey(Endpoint, models.CASCADE, related_name="captures")
    version = models.PositiveIntegerField()
    at = models.DateTimeField(db_index=True)
    protocol = models.CharField(max_length=20)
    status = models.PositiveSmallIntegerField()
    seconds = models.FloatField()
    request_size = models.PositiveBigIntegerField()
    reply_size = models.PositiveBigIntegerField()
    stored_bytes = models.PositiveIntegerField()
    request = models.BinaryField()
    reply = models.BinaryField()

    class Meta:
        ordering = ["-at", "id"]
        indexes = [models.Index(fields=["endpoint", "-at"])]

    def __str__(self) -> str:
        return f"request at {self.at}"


class Watch(models.Model):
    """How the rows that a version has lately been sent compare with what it expects."""

    endpoint = models.ForeignKey(Endpoint, models.CASCADE, related_name="watches")
    version = models.PositiveIntegerField()
    profile = models.JSONField(null=True, help_text="The bundle's, once a replica has sent it.")
    baseline = models.JSONField(null=True, help_text="A profile of earlier traffic, which takes the other's place.")
    baseline_at = models.DateTimeField(null=True)
    baseline_rows = models.PositiveIntegerField(default=0, help_text="How many a baseline that is being taken needs.")
    gathered = models.JSONField(default=list, help_text="The values that it has so far.")
    gathering_since = models.DateTimeField(null=True)
    window = models.JSONField(default=dict, help_text="A `Window`.")
    seen_at = models.DateTimeField(null=True)
    scores = models.JSONField(default=dict, help_text="By key, for the traits that have enough rows.")
    drifted = models.JSONField(default=dict, help_text="By key: `since` when, and whether it `warns`.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["endpoint", "version"], name="one_watch_for_a_version")]

    def __str__(self) -> str:
        return f"drift of version {self.version}"


class WarningChoice(models.Model):
    """Whether a trait's drift is warned of, in every version, where someone has said."""

    endpoint = models.ForeignKey(Endpoint, models.CASCADE, related_name="warning_choices")
    key = models.TextField()
    warns = models.BooleanField()

    def __str__(self) -> str:
        return self.key
