from datetime import timedelta
from typing import Self

from django.db import models

from modelyard_notebooks.notebooks.idleness import Facts
from modelyard_notebooks.notebooks.models.notebooks import Notebook, Stay


class Policy(models.Model):
    """What the site's admins allow notebooks. It has at most one row, and applies to running notebooks too."""

    default_idle_time = models.DurationField(default=timedelta(hours=1))
    longest_idle_time = models.DurationField(default=timedelta(days=1))
    lifetime = models.DurationField(null=True, help_text="Of each stay, busy or not. Empty for no limit.")
    network = models.BooleanField(default=True)

    def __str__(self) -> str:
        return "notebook policy"

    @classmethod
    def current(cls) -> Self:
        return cls.objects.filter(pk=1).first() or cls(pk=1)

    def idle_time_of(self, notebook: Notebook) -> timedelta:
        return min(notebook.idle_time or self.default_idle_time, self.longest_idle_time)

    def gives_network_to(self, notebook: Notebook) -> bool:
        return self.network if notebook.network is None else notebook.network

    def facts_of(self, stay: Stay) -> Facts:
        """Of a stay that is running."""
        started_at = stay.workload.started_at or stay.workload.created_at
        return Facts(
            idle_time=self.idle_time_of(stay.notebook),
            lifetime=self.lifetime,
            started_at=started_at,
            seen_at=stay.seen_at or started_at,
            active_at=stay.active_at or started_at,
            busy=stay.busy,
            silent_since=stay.silent_since,
            kept_until=stay.kept_until,
            warned_at=stay.warned_at,
        )
