from django.db import models

from modelyard.accounts.models import User
from modelyard.core.models import Record
from modelyard.teams.models import Role, Team


class Visibility(models.TextChoices):
    PRIVATE = "private"  # To its listed members.
    TEAM = "team"  # To its team too, by their roles there.


class Project(Record):
    name = models.CharField(max_length=100)
    owner = models.ForeignKey(User, models.PROTECT, related_name="owned_projects")
    team = models.ForeignKey(Team, models.PROTECT, related_name="projects")
    personal = models.BooleanField(default=False)
    visibility = models.CharField(max_length=10, choices=Visibility, default=Visibility.PRIVATE)

    class Meta:
        ordering = ["-personal", "name", "pk"]
        constraints = [
            models.UniqueConstraint(fields=["owner"], condition=models.Q(personal=True), name="one_personal_project"),
            models.CheckConstraint(
                condition=models.Q(personal=False) | models.Q(visibility="private"), name="personal_is_private"
            ),
        ]

    def __str__(self) -> str:
        return self.name


class Membership(Record):
    """A listed member. The owner has one too, and is an admin whatever its role says."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role, default=Role.MEMBER)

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
