from typing import Any

from django.db import models

from modelyard.cluster.models import Workload
from modelyard.core.models import Record
from modelyard.datasets.models import DatasetVersion
from modelyard.environments.models import Lock
from modelyard.projects.models import InProject


class Model(InProject):
    name = models.CharField(max_length=64)
    # Empty only inside the transaction that adds the first version.
    latest: "models.ForeignKey[Any, Any]" = models.ForeignKey(
        "ModelVersion", models.SET_NULL, null=True, related_name="+"
    )

    class Meta:
        ordering = ["-created_at"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="model_names_are_unique")]

    def __str__(self) -> str:
        return self.name


class ModelVersion(Record):
    """Immutable: one bundle, a copy of its manifest, and where it came from."""

    model = models.ForeignKey(Model, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    bundle_key = models.CharField(max_length=200)
    manifest = models.JSONField()
    metrics = models.JSONField()
    workload = models.ForeignKey(Workload, models.PROTECT, null=True, related_name="model_versions")
    datasets = models.ManyToManyField(DatasetVersion, related_name="+")
    imported = models.JSONField(null=True, help_text="The file that it came from, if it was not trained here.")
    lock = models.ForeignKey(Lock, models.PROTECT, null=True, related_name="+", help_text="What its code runs in.")
    code = models.TextField(blank=True, default="", help_text="A copy of its predict.py, to show.")

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["model", "number"], name="model_versions_are_numbered")]

    def __str__(self) -> str:
        return f"{self.model} v{self.number}"

    @property
    def needs_sandbox(self) -> bool:
        """A file that had to be imported in a sandbox is served in one too.

        Release 0.1 did not record that with the version, and what it served on any node must go on being served there.
        """
        if self.imported is None:
            return False
        return bool(self.imported.get("sandboxed") or (self.workload and self.workload.needs_sandbox))


class Alias(models.Model):
    """A name that one version of a model holds at a time."""

    model = models.ForeignKey(Model, models.CASCADE, related_name="aliases")
    name = models.CharField(max_length=32)
    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="aliases")

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["model", "name"], name="one_version_per_alias")]

    def __str__(self) -> str:
        return self.name


class ModelImport(InProject):
    """The making of one version from stored files. It shares its id with its workload."""

    workload = models.OneToOneField(Workload, models.CASCADE, related_name="+")
    upload_id = models.CharField(max_length=32, db_index=True, help_text="The upload is gone once it has succeeded.")
    filename = models.CharField(max_length=255)
    parts = models.JSONField(help_text="The keys of the file's chunks, which it holds until it ends.")
    members = models.JSONField(default=list, help_text="Where the parts are files of their own, each one's path.")
    origin = models.JSONField(default=dict, help_text="The job or the tracked run whose files they are.")
    lock = models.ForeignKey(Lock, models.PROTECT, null=True, related_name="+")
    chose_environment = models.BooleanField(default=False, help_text="Otherwise a requirements.txt gives the lock.")
    name = models.CharField(max_length=64, help_text="The model's.")
    options = models.JSONField()
    metrics = models.JSONField()
    alias = models.CharField(max_length=32, blank=True)
    datasets = models.ManyToManyField(DatasetVersion, related_name="+")
    version = models.ForeignKey(ModelVersion, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.name

    @property
    def holder(self) -> str:
        return f"model-import:{self.pk}"
