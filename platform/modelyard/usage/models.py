from django.db import models

from modelyard.teams.models import Team


class Resource(models.TextChoices):
    """Counted in GPUs, CPUs and GB."""

    GPU = "gpu"
    CPU = "cpu"
    MEMORY = "memory"


class Clock(models.Model):
    """One row. Whoever moves it on may record the time that it moved over, so no second is recorded twice."""

    sampled_until = models.DateTimeField()

    def __str__(self) -> str:
        return f"sampled until {self.sampled_until}"


class Interval(models.Model):
    """A minute, an hour or the like, some of which was observed. One that has no row is a gap."""

    length = models.PositiveIntegerField(help_text="In seconds.")
    start = models.DateTimeField()
    observed = models.FloatField(default=0, help_text="The seconds that its samples cover.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["length", "start"], name="one_interval")]

    def __str__(self) -> str:
        return f"{self.length} s from {self.start}"


class Sample(models.Model):
    """Amounts multiplied by the seconds that they lasted. Such sums add up exactly, as means would not."""

    interval = models.ForeignKey(Interval, models.CASCADE, related_name="samples")
    team = models.ForeignKey(Team, models.CASCADE, null=True, related_name="+", help_text="Empty for the capacity.")
    resource = models.CharField(max_length=10, choices=Resource)
    gpu_model = models.CharField(max_length=100, blank=True)
    capacity = models.FloatField(default=0)
    allocated = models.FloatField(default=0)
    used = models.FloatField(null=True, help_text="Empty if no agent gave a reading.")

    def __str__(self) -> str:
        return f"{self.resource} in {self.interval_id}"
