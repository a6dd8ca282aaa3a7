from datetime import timedelta

from django.db import models

from modelyard.accounts.models import User
from modelyard.cluster.models import ACTIVE, State, Workload
from modelyard.environments.models import Lock
from modelyard.projects.models import InProject
from modelyard.volumes.models import Volume

KIND = "notebook"


class Notebook(InProject):
    """One person's JupyterLab and its home. It holds hardware only during a `Stay`."""

    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    name = models.CharField(max_length=100)
    home = models.OneToOneField(Volume, models.PROTECT, related_name="+")
    size = models.JSONField(help_text="The fields of a `HardwareIn`, for the next start.")
    environment = models.CharField(max_length=100, blank=True, help_text="Its name. Empty for the node's own Python.")
    repository = models.CharField(max_length=1000, blank=True)
    ref = models.CharField(max_length=255, blank=True)
    secrets = models.JSONField(default=dict, help_text="The name of a secret for each variable that holds one.")
    idle_time = models.DurationField(null=True, help_text="Empty for the site's default.")
    network = models.BooleanField(null=True, help_text="An admin's exception to the site's policy.")
    workload = models.OneToOneField(Workload, models.SET_NULL, null=True, related_name="+", help_text="Its latest.")
    used_at = models.DateTimeField(help_text="When it was made, or last started or stopped.")

    class Meta:
        ordering = ["-used_at", "pk"]
        constraints = [models.UniqueConstraint(fields=["project", "owner", "name"], name="notebook_names_are_unique")]

    def __str__(self) -> str:
        return self.name

    @property
    def is_active(self) -> bool:
        """It holds hardware, or waits for some."""
        return self.workload is not None and self.workload.state in ACTIVE

    @property
    def state(self) -> str:
        workload = self.workload
        if workload is None or workload.state in (State.CANCELLED, State.SUCCEEDED):
            return "stopped"
        return "stopping" if workload.cancel_requested and workload.state in ACTIVE else workload.state

    @property
    def page(self) -> str:
        return f"/projects/{self.project_id}/notebooks/{self.pk}"


class Stay(models.Model):
    """A notebook from one start to the stop that follows. Its node writes what it sees there."""

    class Cause(models.TextChoices):
        IDLE = "idle"
        LIFETIME = "lifetime"

    workload = models.OneToOneField(Workload, models.CASCADE, primary_key=True, related_name="stay")
    notebook = models.ForeignKey(Notebook, models.CASCADE, related_name="stays")
    environment = models.CharField(max_length=100, blank=True)
    lock = models.ForeignKey(Lock, models.PROTECT, null=True, related_name="+")
    secrets = models.JSONField(default=dict)
    site_url = models.CharField(max_length=300, blank=True, help_text="As the user saw it, for links back.")
    shared_absent = models.TextField(blank=True, help_text="Why it has no shared folder.")

    seen_at = models.DateTimeField(null=True, help_text="When its node last looked.")
    active_at = models.DateTimeField(null=True, help_text="When it was last used, as of then.")
    silent_since = models.DateTimeField(null=True, help_text="Empty while its Jupyter answers.")
    busy = models.BooleanField(default=False)
    kernels = models.PositiveIntegerField(default=0)
    terminals = models.PositiveIntegerField(default=0)
    problem = models.TextField(blank=True, help_text="Why its repository could not be cloned.")
    memory_kills = models.PositiveIntegerField(default=0)
    memory_killed_at = models.DateTimeField(null=True)

    kept_until = models.DateTimeField(null=True, help_text="It is not stopped for being idle before then.")
    warned_at = models.DateTimeField(null=True, help_text="Empty unless it is about to be stopped.")
    stopped_for = models.CharField(max_length=10, choices=Cause, blank=True, help_text="Empty if not by the policy.")

    def __str__(self) -> str:
        return f"stay {self.pk} of {self.notebook_id}"


class Reading(models.Model):
    """A notebook's use of hardware at one moment."""

    KEPT_FOR = timedelta(hours=1)

    notebook = models.ForeignKey(Notebook, models.CASCADE, related_name="readings", db_index=False)
    at = models.DateTimeField()
    cpus = models.FloatField()
    memory_mb = models.PositiveIntegerField()
    gpu_utilisation = models.FloatField(null=True)
    gpu_memory_mb = models.PositiveIntegerField(null=True)

    class Meta:
        ordering = ["at"]
        indexes = [models.Index(fields=["notebook", "at"])]

    def __str__(self) -> str:
        return f"{self.notebook_id} at {self.at}"
