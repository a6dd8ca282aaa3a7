from django.db import models

from modelyard.accounts.models import User
from modelyard.core.models import Record


class Role(models.TextChoices):
    """Each may do all that those before it may."""

    VIEWER = "viewer"
    MEMBER = "member"
    ADMIN = "admin"

    def covers(self, other: "Role") -> bool:
        return Role.values.index(self) >= Role.values.index(other)

    def and_above(self) -> list["Role"]:
        return [role for role in Role if role.covers(self)]


class Team(Record):
    name = models.CharField(max_length=100, unique=True)
    is_default = models.BooleanField(default=False)
    storage_limit = models.PositiveBigIntegerField(null=True, help_text="In bytes, over all of its projects.")

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(fields=["is_default"], condition=models.Q(is_default=True), name="one_default_team")
        ]

    def __str__(self) -> str:
        return self.name


class TeamMember(Record):
    team = models.ForeignKey(Team, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.CASCADE, related_name="team_memberships")
    role = models.CharField(max_length=10, choices=Role, default=Role.MEMBER)

    class Meta:
        ordering = ["created_at"]
        constraints = [models.UniqueConstraint(fields=["team", "user"], name="one_role_in_a_team")]

    def __str__(self) -> str:
        return f"{self.user} in {self.team}"
