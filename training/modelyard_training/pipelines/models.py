from django.db import models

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
