from django.db import models

from modelyard.accounts.models import User
from modelyard.projects.models import InProject


class Pipeline(InProject):
    name = models.CharField(max_length=100)
    graph = models.JSONField()
    revision = models.PositiveIntegerField(default=1)
    updated_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-updated_at"]

    def __str__(self) -> str:
        return self.name


class Revision(models.Model):
    """A pipeline as a stretch of one person's editing left it. The newest is always the pipeline as it is."""

    pipeline = models.ForeignKey(Pipeline, models.CASCADE, related_name="revisions")
    number = models.PositiveIntegerField()
    name = models.CharField(max_length=100)
    graph = models.JSONField()
    changes = models.JSONField(null=True, help_text="Its `Changes` from the one before. The first has none.")
    restored_from = models.PositiveIntegerField(null=True)
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    session = models.CharField(max_length=64, blank=True, help_text="The editor whose next saves may replace this.")
    started_at = models.DateTimeField()
    saved_at = models.DateTimeField()

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["pipeline", "number"], name="one_revision_of_a_number")]

    def __str__(self) -> str:
        return f"{self.name}, revision {self.number}"
