from django.db import models

from modelyard.accounts.models import User
from modelyard.core.models import Record
from modelyard.teams.models import Team


class Project(Record):
    name = models.CharField(max_length=100)
    owner = models.ForeignKey(User, models.PROTECT, related_name="owned_projects")
    team = models.ForeignKey(Team, models.PROTECT, related_name="projects")
    personal = models.BooleanField(default=False)

    class Meta:
        ordering = ["-personal", "name", "pk"]
        constraints = [
            models.UniqueConstraint(fields=["owner"], condition=models.Q(personal=True), name="one_personal_project"),
        ]

    def __str__(self) -> str:
        return self.name


class Membership(Record):
    """The owner has one too, so that access is always this one join."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")

    class Meta:
        ordering = ["created_at"]
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_membership")]

    def __str__(self) -> str:
        return f"{self.user} in {self.project}"


class InProject(Record):
    """The base of everything that `access.find` guards."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="+")

    class Meta:
        abstract = True
