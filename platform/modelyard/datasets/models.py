from typing import Any

from django.db import models

from modelyard.accounts.models import User
from modelyard.core.models import Record
from modelyard.projects.models import InProject


class Dataset(InProject):
    name = models.CharField(max_length=100)
    # Empty only inside the transaction that adds the first version.
    latest: "models.ForeignKey[Any, Any]" = models.ForeignKey(
        "DatasetVersion", models.SET_NULL, null=True, related_name="+"
    )

    class Meta:
        ordering = ["-created_at"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="dataset_names_are_unique")]

    def __str__(self) -> str:
        return self.name


class DatasetVersion(Record):
    """Immutable: the file as it was uploaded, and the typed table that was read from it."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    filename = models.CharField(max_length=255)
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField(max_length=64)
    original_key = models.CharField(max_length=200)
    parquet_key = models.CharField(max_length=200)
    rows = models.PositiveBigIntegerField()
    columns = models.JSONField()
    warnings = models.JSONField()

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["dataset", "number"], name="dataset_versions_are_numbered")]

    def __str__(self) -> str:
        return f"{self.dataset} v{self.number}"
