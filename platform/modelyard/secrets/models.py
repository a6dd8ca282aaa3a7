from django.db import models

from modelyard.accounts.models import User
from modelyard.projects.models import InProject


class Secret(InProject):
    """No route gives its value back. Only a node reads it, for a workload of the same project."""

    name = models.CharField(max_length=100)
    description = models.CharField(max_length=300, blank=True)
    sealed = models.TextField(help_text="The value, encrypted.")
    updated_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="secret_names_are_unique")]

    def __str__(self) -> str:
        return self.name
