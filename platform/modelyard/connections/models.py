from functools import cached_property

from django.db import models
from pydantic import TypeAdapter

from modelyard.accounts.models import User
from modelyard.cluster.models import State, Workload
from modelyard.connections.drivers.targets import Database, Store, Target
from modelyard.core.models import Record
from modelyard.datasets.models import DatasetVersion
from modelyard.projects.models import InProject

_TARGET: TypeAdapter[Database | Store] = TypeAdapter(Target)


class AllowedHost(Record):
    pattern = models.CharField(max_length=300, unique=True, help_text="As `egress.parse_hosts` reads it.")

    class Meta:
        ordering = ["pattern"]

    def __str__(self) -> str:
        return self.pattern


class Connection(InProject):
    name = models.CharField(max_length=100)
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    settings = models.JSONField(help_text="Its `Target`.")
    secret = models.TextField(help_text="The password or the secret key, encrypted.")
    writable = models.BooleanField(default=False)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="connection_names_are_unique")]

    def __str__(self) -> str:
        return self.name

    @cached_property
    def target(self) -> Database | Store:
        return _TARGET.validate_python(self.settings)


class WriteBack(InProject):
    """The writing of a dataset's version, which shares its id with its workload, or of the rows of a run's `node`."""

    workload = models.ForeignKey(Workload, models.CASCADE, related_name="+")
    node = models.CharField(max_length=64, blank=True, default="")
    connection = models.ForeignKey(Connection, models.SET_NULL, null=True, related_name="writes")
    version = models.ForeignKey(DatasetVersion, models.SET_NULL, null=True, related_name="+")
    source = models.CharField(max_length=200, help_text="The version's name, which outlives it.")
    destination = models.CharField(max_length=1024)
    mode = models.CharField(max_length=10)
    keys = models.JSONField(default=list)
    columns = models.JSONField(default=list)
    rows = models.PositiveBigIntegerField()
    share = models.FloatField(null=True)
    receipt = models.CharField(max_length=100, blank=True, help_text="Set just before the server is told to commit.")
    written = models.BooleanField(default=False)

    class Meta:
        ordering = ["-created_at"]
        constraints = [models.UniqueConstraint(fields=["workload", "node"], name="one_write_per_node")]

    def __str__(self) -> str:
        return f"{self.source} to {self.destination}"

    @property
    def state(self) -> str:
        """A cancel that comes after the commit undoes nothing."""
        return State.SUCCEEDED if self.written else self.workload.state

    @property
    def reason(self) -> str:
        return "" if self.written else self.workload.reason
