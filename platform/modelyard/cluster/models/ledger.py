from django.db import models

from modelyard.accounts.models import User
from modelyard.teams.models import Team


class LedgerEntry(models.Model):
    """What one user's workloads of one kind held on one day, in UTC. It is charged for holding, busy or not."""

    day = models.DateField()
    team = models.ForeignKey(Team, models.PROTECT, related_name="+")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    kind = models.CharField(max_length=20)
    gpu_model = models.CharField(max_length=100, blank=True)
    gpu_seconds = models.FloatField(default=0)
    cpu_seconds = models.FloatField(default=0)
    memory_gb_seconds = models.FloatField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["day", "team", "user", "kind", "gpu_model"], name="one_ledger_entry")
        ]

    def __str__(self) -> str:
        return f"{self.team} on {self.day}"
