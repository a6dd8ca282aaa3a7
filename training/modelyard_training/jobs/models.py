from django.db import models

from modelyard.accounts.models import User
from modelyard.cluster.models import Workload
from modelyard.core.models import Record
from modelyard.datasets.models import DatasetVersion
from modelyard.environments.models import Lock
from modelyard.projects.models import InProject


class Snapshot(InProject):
    """Code as it was at one moment. Its files never change, but they can be deleted."""

    class State(models.TextChoices):
        FETCHING = "fetching"
        READY = "ready"
        DELETED = "deleted"

    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    name = models.CharField(max_length=100, help_text="The file's, the folder's or the repository's.")
    state = models.CharField(max_length=10, choices=State)
    file_count = models.PositiveIntegerField(default=0)
    size = models.PositiveBigIntegerField(default=0)
    repository = models.CharField(max_length=1000, blank=True, help_text="Its address, without credentials.")
    ref = models.CharField(max_length=255, blank=True)
    commit = models.CharField(max_length=64, blank=True)
    dirty = models.BooleanField(null=True, help_text="The files differ from the commit's. Empty if that is not known.")
    checkout = models.OneToOneField(Workload, models.CASCADE, null=True, related_name="+", help_text="It fetches them.")
    secret = models.CharField(max_length=100, blank=True, help_text="The name of the repository's credentials.")
    scratch = models.CharField(max_length=100, blank=True, help_text="Holds its files for a day, until it is used.")
    used = models.BooleanField(default=False, help_text="A job or a sweep has named it, so it does not lapse.")

    def __str__(self) -> str:
        return self.name

    @property
    def holder(self) -> str:
        return f"snapshot:{self.pk}"


class SnapshotFile(models.Model):
    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="files")
    path = models.CharField(max_length=1000, help_text="With / between its parts.")
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField(max_length=64)
    key = models.CharField(max_length=200)
    executable = models.BooleanField(default=False)

    class Meta:
        ordering = ["path"]
        constraints = [models.UniqueConstraint(fields=["snapshot", "path"], name="one_file_at_a_path")]

    def __str__(self) -> str:
        return self.path


class Job(models.Model):
    """What was submitted. Its code is a snapshot, or else the one file whose text is `script`."""

    workload = models.OneToOneField(Workload, models.CASCADE, primary_key=True, related_name="job")
    snapshot = models.ForeignKey(Snapshot, models.PROTECT, null=True, related_name="jobs")
    script = models.TextField()
    filename = models.CharField(max_length=1000, help_text="The path of what it runs. Empty for an installed module.")
    module = models.CharField(max_length=200, blank=True, default="", help_text="It runs as `python -m` would run it.")
    arguments = models.JSONField(default=list)
    variables = models.JSONField(default=dict)
    secrets = models.JSONField(default=dict, help_text="The name of a secret for each variable that holds one.")
    keep = models.JSONField(default=list, help_text="Patterns for what is kept of its working folder.")
    shared = models.BooleanField(default=False, help_text="It mounts its project's shared folder.")
    lock = models.ForeignKey(Lock, models.PROTECT, null=True, related_name="+")
    repeats = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")

    def __str__(self) -> str:
        return str(self.workload)


class Mount(models.Model):
    """A dataset's version that a job reads. The name and the number outlive it."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="mounts")
    version = models.ForeignKey(DatasetVersion, models.SET_NULL, null=True, related_name="+")
    name = models.CharField(max_length=100)
    number = models.PositiveIntegerField()
    path = models.CharField(max_length=1000, help_text="Within the working folder.")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.name} v{self.number}"


class Output(Record):
    """A file that a job left in its outputs folder, or wrote beside its code."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="outputs")
    path = models.CharField(max_length=1000, help_text="Within the folder, with / between its parts.")
    size = models.PositiveBigIntegerField()
    key = models.CharField(max_length=200)

    class Meta:
        ordering = ["path"]
        constraints = [models.UniqueConstraint(fields=["job", "path"], name="one_output_at_a_path")]

    def __str__(self) -> str:
        return self.path
