from django.db import models

from modelyard.cluster.models import Workload
from modelyard.datasets.models import DatasetVersion
from modelyard.projects.models import InProject
from modelyard.registry.models import ModelVersion


class BatchPrediction(InProject):
    """It shares its id with its workload. The names stay when what they name is deleted."""

    workload = models.OneToOneField(Workload, models.CASCADE, related_name="+")
    name = models.CharField(max_length=100, help_text="Of the dataset that it makes.")
    version = models.ForeignKey(ModelVersion, models.SET_NULL, null=True, related_name="+")
    model_name = models.CharField(max_length=64)
    model_number = models.PositiveIntegerField()
    alias = models.CharField(max_length=32, blank=True, help_text="By which the version was chosen.")
    source = models.ForeignKey(DatasetVersion, models.SET_NULL, null=True, related_name="+")
    source_name = models.CharField(max_length=100)
    source_number = models.PositiveIntegerField()
    rows = models.PositiveBigIntegerField()
    inputs = models.JSONField(help_text="The columns that feed each of the model's inputs.")
    keep = models.JSONField(help_text="The columns that are copied to the result.")
    share = models.FloatField(null=True)
    result = models.ForeignKey(DatasetVersion, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"batch prediction {self.name}"
