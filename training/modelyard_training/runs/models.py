from django.db import models

from modelyard.cluster.models import Attempt, Workload
from modelyard.datasets.models import DatasetVersion
from modelyard_training.pipelines.models import Pipeline


class Run(models.Model):
    """`graph` is the pipeline as it was submitted, with every dataset's version fixed.

    A run up to a node keeps only that node and those that feed it.
    """

    workload = models.OneToOneField(Workload, models.CASCADE, primary_key=True, related_name="run")
    pipeline = models.ForeignKey(Pipeline, models.SET_NULL, null=True, related_name="runs")
    graph = models.JSONField()
    up_to = models.CharField(max_length=64, blank=True, default="")
    use_cache = models.BooleanField(default=True)
    trial = models.BooleanField(default=False, help_text="A sweep's. It keeps its models, and registers none.")
    results = models.JSONField(default=dict, help_text="The whole `Results`, once it has succeeded.")
    files = models.JSONField(default=dict, help_text="The keys of the files that the results name, by name.")
    datasets: "models.ManyToManyField[DatasetVersion, RunInput]" = models.ManyToManyField(
        DatasetVersion, through="RunInput", related_name="+"
    )

    def __str__(self) -> str:
        return str(self.workload)


class RunInput(models.Model):
    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    version = models.ForeignKey(DatasetVersion, models.PROTECT, related_name="+")

    def __str__(self) -> str:
        return str(self.version)


class NodeProgress(models.Model):
    """Belongs to an attempt, as curves do, so that a run that starts again shows only its new progress."""

    attempt = models.ForeignKey(Attempt, models.CASCADE, related_name="+")
    node = models.CharField(max_length=64)
    state = models.CharField(max_length=10)
    message = models.TextField(blank=True)
    progress = models.FloatField(null=True)
    ending = models.JSONField(default=dict, help_text="Its `Ending`, without the next two, which few queries need.")
    outputs = models.JSONField(default=list)
    signature = models.JSONField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["attempt", "node"], name="one_state_per_node")]

    def __str__(self) -> str:
        return f"{self.node}: {self.state}"


class MetricPoint(models.Model):
    attempt = models.ForeignKey(Attempt, models.CASCADE, related_name="+", db_index=False)
    node = models.CharField(max_length=64)
    name = models.CharField(max_length=100)
    step = models.PositiveBigIntegerField()
    value = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["attempt", "node", "name", "step"], name="one_value_per_step")]

    def __str__(self) -> str:
        return f"{self.name}[{self.step}] = {self.value}"
