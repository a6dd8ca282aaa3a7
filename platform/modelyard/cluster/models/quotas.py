from django.db import models

from modelyard.teams.models import Team


class GpuQuota(models.Model):
    """A team's share of one model of GPU. An empty limit is no limit."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="gpu_quotas")
    gpu_model = models.CharField(max_length=100)
    guaranteed_quarters = models.PositiveIntegerField(default=0)
    borrow_quarters = models.PositiveIntegerField(null=True)
    monthly_hours = models.FloatField(null=True)

    class Meta:
        ordering = ["gpu_model"]
        constraints = [models.UniqueConstraint(fields=["team", "gpu_model"], name="one_quota_for_a_model")]

    def __str__(self) -> str:
        return f"{self.gpu_model} for {self.team}"


class TeamLimits(models.Model):
    """What a team, and each user in it, may hold at once. An empty limit is no limit."""

    team = models.OneToOneField(Team, models.CASCADE, primary_key=True, related_name="limits")
    millicpus = models.PositiveIntegerField(null=True)
    memory_mb = models.PositiveIntegerField(null=True)
    user_gpu_quarters = models.PositiveIntegerField(null=True)
    user_millicpus = models.PositiveIntegerField(null=True)
    user_memory_mb = models.PositiveIntegerField(null=True)
    priority_ceiling = models.SmallIntegerField(
        default=0, help_text="Against other teams' work, a higher priority counts as this."
    )

    def __str__(self) -> str:
        return f"limits of {self.team}"
