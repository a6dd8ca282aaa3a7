"""What MLflow's client calls its registry: names and numbers for models among runs' files. Nothing serves them."""

from django.db import models

from modelyard.core.models import Record
from modelyard.projects.models import InProject
from modelyard_training.tracking.models.logged import LoggedModel
from modelyard_training.tracking.models.runs import TrackedRun

NO_STAGE = "None"


class NamedModel(InProject):
    name = models.CharField(max_length=250)
    description = models.TextField(blank=True)
    tags = models.JSONField(default=dict)
    aliases = models.JSONField(default=dict, help_text="A version's number for each.")
    last_number = models.PositiveIntegerField(default=0, help_text="No number is used twice.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_named_model")]

    def __str__(self) -> str:
        return self.name


class NamedVersion(Record):
    model = models.ForeignKey(NamedModel, models.CASCADE, related_name="versions", db_index=False)
    number = models.PositiveIntegerField()
    run = models.ForeignKey(TrackedRun, models.CASCADE, related_name="named_versions")
    logged = models.ForeignKey(LoggedModel, models.CASCADE, null=True, related_name="+")
    folder = models.CharField(max_length=1000, help_text="Among its run's artifacts.")
    stage = models.CharField(max_length=10, default=NO_STAGE)
    description = models.TextField(blank=True)
    tags = models.JSONField(default=dict)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["model", "number"], name="one_named_version")]

    def __str__(self) -> str:
        return f"{self.model} version {self.number}"
