from typing import Any

from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models


class Searchable(DjangoJSONEncoder):
    """SQLite searches the stored text, in which an escaped character would match nothing."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.ensure_ascii = False


class Entry(models.Model):
    """Names are copied in, so that an entry reads the same after its subjects are renamed or deleted."""

    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    actor_name = models.CharField(max_length=150, blank=True)
    address = models.CharField(max_length=45, blank=True, help_text="Where the request came from.")
    action = models.CharField(max_length=60, db_index=True)
    target_id = models.CharField(max_length=64, blank=True, db_index=True)
    target_name = models.CharField(max_length=300)
    team_id = models.CharField(max_length=12, blank=True, db_index=True)
    team_name = models.CharField(max_length=100, blank=True)
    project_name = models.CharField(max_length=100, blank=True)
    details = models.JSONField(default=dict, encoder=Searchable)
    times = models.PositiveIntegerField(default=1, help_text="Repeats within a few minutes share an entry.")

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.actor_name} {self.action} {self.target_name}"
