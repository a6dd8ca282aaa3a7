from django.db import models

from modelyard.cluster.models import ACTIVE, Workload
from modelyard.core.models import Record
from modelyard.projects.models import InProject
from modelyard.registry.models import ModelVersion


class Endpoint(InProject):
    # Unique across projects, because it is the address at the gateway.
    name = models.CharField(max_length=80, unique=True)
    version = models.ForeignKey(ModelVersion, models.PROTECT, related_name="endpoints")

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.name


class Replica(models.Model):
    workload = models.OneToOneField(Workload, models.CASCADE, primary_key=True, related_name="replica")
    endpoint = models.ForeignKey(Endpoint, models.SET_NULL, null=True, related_name="replicas")
    version = models.ForeignKey(ModelVersion, models.PROTECT, related_name="+")

    def __str__(self) -> str:
        return str(self.workload)

    @property
    def is_live(self) -> bool:
        """It serves or is on its way to, and nobody has asked it to stop."""
        return self.workload.state in ACTIVE and not self.workload.cancel_requested


class EndpointKey(Record):
    endpoint = models.ForeignKey(Endpoint, models.CASCADE, related_name="keys")
    name = models.CharField(max_length=100)
    hint = models.CharField(max_length=8, help_text="How the key starts, to tell keys apart.")
    digest = models.CharField(max_length=64, unique=True)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.name
