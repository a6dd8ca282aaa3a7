from django.db import models

from modelyard.core.models import Record

SIMULATED_MODEL = "Simulated"


class _Present(models.Manager["Node"]):
    def get_queryset(self) -> models.QuerySet["Node"]:
        return super().get_queryset().filter(removed=False)


class Node(Record):
    name = models.CharField(max_length=100, unique=True)
    identity = models.CharField(
        max_length=64, blank=True, help_text="Tells a restarted agent from another that takes its name."
    )
    millicpus = models.PositiveIntegerField(help_text="What the node hands out, after oversubscription.")
    cores = models.PositiveIntegerField()
    memory_mb = models.PositiveIntegerField(default=0, help_text="What the node hands out.")
    gpus = models.PositiveIntegerField(default=0)
    gpus_simulated = models.BooleanField(default=False)
    gpu_checks = models.JSONField(default=list, help_text="The self-check's verdict on each GPU, offered or not.")
    gpu_problem = models.TextField(blank=True, help_text="Why a node that has a driver could check no GPU.")
    sandbox_problem = models.TextField(blank=True, help_text="Why its workloads run without a sandbox.")
    has_volume = models.BooleanField(default=False, help_text="It has shown that the site's volume is mounted on it.")
    volume_problem = models.TextField(blank=True, default="", help_text="Why the volume that it was given is not used.")
    cordoned = models.BooleanField(default=False, help_text="It is given no new work.")
    draining = models.BooleanField(default=False, help_text="Its work is asked to stop, and requeued.")
    cores_busy = models.FloatField(null=True)
    memory_used_mb = models.PositiveIntegerField(null=True)
    relay = models.CharField(max_length=300, help_text="host:port where the agent relays traffic to its workloads.")
    lease_expires_at = models.DateTimeField()
    removed = models.BooleanField(default=False, help_text="The row stays only for the attempts that ran there.")

    objects = _Present()
    ever_joined = models.Manager["Node"]()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Gpu(models.Model):
    """One that its node offers. The readings are the latest, and empty where there is none."""

    node = models.ForeignKey(Node, models.CASCADE, related_name="devices")
    index = models.PositiveIntegerField(help_text="As in an attempt's `gpu_indices`.")
    model = models.CharField(max_length=100)
    memory_mb = models.PositiveIntegerField()
    utilisation = models.FloatField(null=True, help_text="From 0 to 1.")
    memory_used_mb = models.PositiveIntegerField(null=True)
    temperature = models.FloatField(null=True, help_text="In °C.")

    class Meta:
        ordering = ["node", "index"]
        constraints = [models.UniqueConstraint(fields=["node", "index"], name="gpus_are_numbered")]

    def __str__(self) -> str:
        return f"GPU {self.index} of {self.node_id}"
