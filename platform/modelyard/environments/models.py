from django.db import models

from modelyard.accounts.models import User
from modelyard.cluster.models import Workload
from modelyard.environments.presets import PRESETS
from modelyard.projects.models import InProject


class Environment(InProject):
    """A preset is one that is never saved, and whose id is its name."""

    name = models.CharField(max_length=100)
    requirements = models.JSONField(default=list)
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="environment_names_are_unique")]

    def __str__(self) -> str:
        return self.name

    @property
    def preset(self) -> bool:
        return self._state.adding and self.pk in PRESETS


class Lock(InProject):
    """What a piece of work runs in. Its requirements never change, and its versions are written once.

    It outlives its environment, so whatever points to it stays exact.
    """

    name = models.CharField(max_length=100, help_text="Its environment's, at the time.")
    origin = models.CharField(max_length=100, help_text="An environment's id, or a digest of what else it came from.")
    requirements = models.JSONField(help_text="As they were asked for.")
    expanded = models.JSONField(help_text="As the installer gets them: see `own_packages`.")
    preferred = models.JSONField(default=list, help_text="Versions that its first build keeps where they still fit.")
    current_since = models.DateTimeField(null=True, help_text="An origin's latest is the one that new work gets.")
    versions = models.JSONField(null=True, help_text="Each package as name==version, from the first build to succeed.")
    python = models.CharField(max_length=100, blank=True, help_text="The interpreter and the machine of that build.")
    locked_at = models.DateTimeField(null=True)
    problem = models.TextField(blank=True, help_text="Why its latest build failed, if it did.")

    class Meta:
        indexes = [models.Index(fields=["project", "origin", "-current_since"])]

    def __str__(self) -> str:
        return self.name


class Build(InProject):
    """A build that was asked for by itself, not as the start of other work. It shares its workload's id."""

    workload = models.OneToOneField(Workload, models.CASCADE, related_name="+")
    lock = models.ForeignKey(Lock, models.PROTECT, related_name="builds")

    def __str__(self) -> str:
        return f"build of {self.lock}"
