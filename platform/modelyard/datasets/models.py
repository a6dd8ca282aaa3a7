from typing import Any

from django.db import models

from modelyard.accounts.models import User
from modelyard.cluster.models import State, Workload
from modelyard.core.models import Record
from modelyard.projects.models import InProject


class Dataset(InProject):
    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=20, default="table", help_text="A key of the DATASET_KINDS setting.")
    last_number = models.PositiveIntegerField(default=0, help_text="Deleting a version does not free its number.")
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
    """Immutable: what was read, and the file that it was read from, if there was one."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    digest = models.CharField(max_length=64, default="", help_text="Of the contents; see `Reading.digest`.")
    source = models.TextField(blank=True, help_text="Where it came from, in words, unless that is just the file.")
    origin = models.JSONField(default=dict, help_text="The import's source and its parameters, to run it again.")
    options = models.JSONField(default=dict, help_text="What the user told the reader.")
    filename = models.CharField(max_length=255)
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField(max_length=64, help_text="Of the original.")
    original_parts = models.JSONField(default=list, help_text="The keys whose contents, joined, are the original.")
    parquet_key = models.CharField(max_length=200, help_text="Empty if it has no table.")
    rows = models.PositiveBigIntegerField()
    columns = models.JSONField()
    warnings = models.JSONField()
    ambiguities = models.JSONField(default=list)
    summary = models.JSONField(default=dict, help_text="The kind's own.")

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["dataset", "number"], name="dataset_versions_are_numbered")]

    def __str__(self) -> str:
        return f"{self.dataset} v{self.number}"

    @property
    def holder(self) -> str:
        """Its stored files are held under this name, and released when it is deleted."""
        return f"version:{self.pk}"


class VersionProfile(models.Model):
    """Apart from its version, which lists load."""

    version = models.OneToOneField(DatasetVersion, models.CASCADE, primary_key=True, related_name="+")
    profile = models.JSONField()

    def __str__(self) -> str:
        return f"the profile of {self.version}"


class Upload(InProject):
    """A file on its way, in chunks. It is its owner's alone, and lasts until it is imported, discarded or expires."""

    owner = models.ForeignKey(User, models.CASCADE, related_name="+")
    filename = models.CharField(max_length=255)
    size = models.PositiveBigIntegerField()
    chunk_size = models.PositiveIntegerField()
    fingerprint = models.CharField(max_length=200, blank=True, help_text="How its client knows the file again.")
    expires_at = models.DateTimeField(db_index=True)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.filename

    @property
    def holder(self) -> str:
        return f"upload:{self.pk}"

    @property
    def chunk_count(self) -> int:
        return -(-self.size // self.chunk_size)


class Chunk(models.Model):
    upload = models.ForeignKey(Upload, models.CASCADE, related_name="chunks")
    index = models.PositiveIntegerField()
    key = models.CharField(max_length=200)
    crc32 = models.PositiveBigIntegerField()

    class Meta:
        ordering = ["index"]
        constraints = [models.UniqueConstraint(fields=["upload", "index"], name="chunks_are_numbered")]

    def __str__(self) -> str:
        return f"chunk {self.index} of {self.upload}"


class Import(InProject):
    """The making of one version. It shares its id with its workload or, if it was over at once, with its upload."""

    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    workload = models.OneToOneField(Workload, models.CASCADE, null=True, related_name="+")
    name = models.CharField(max_length=100, help_text="The dataset's.")
    source = models.CharField(max_length=20, help_text="A key of the IMPORT_SOURCES setting.")
    params = models.JSONField(default=dict, help_text="The source's own. Viewers may see them, so they hold no secret.")
    description = models.TextField(blank=True)
    filename = models.CharField(max_length=255)
    parts = models.JSONField(default=list, help_text="The keys of the original, if the source is a stored file.")
    upload = models.ForeignKey(Upload, models.SET_NULL, null=True, related_name="imports")
    kind = models.CharField(max_length=20, blank=True, help_text="Detected, if empty.")
    options = models.JSONField(default=dict)
    if_changed = models.BooleanField(default=False, help_text="Adds no version if the latest has the same contents.")
    share = models.FloatField(null=True)
    step = models.CharField(max_length=200, blank=True)
    refusal = models.TextField(blank=True, help_text="Why the node could not stage it or keep its result.")
    version = models.ForeignKey(DatasetVersion, models.SET_NULL, null=True, related_name="+")
    settled = models.BooleanField(default=False, db_index=True, help_text="It has ended and holds no file.")

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"import of {self.name}"

    @property
    def holder(self) -> str:
        return f"import:{self.pk}"

    @property
    def state(self) -> str:
        return self.workload.state if self.workload else State.SUCCEEDED

    @property
    def reason(self) -> str:
        if self.workload is None:
            return ""
        return self.refusal if self.refusal and self.state == State.FAILED else self.workload.reason
