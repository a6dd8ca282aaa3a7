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
    takes_new_users = models.BooleanField(default=True, help_text="For the default team: they join it by themselves.")
    deleted_at = models.DateTimeField(null=True, help_text="The row stays for the ledger and for past workloads.")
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
    from_sso = models.BooleanField(default=False, help_text="It follows the user's groups at each login.")

    class Meta:
        ordering = ["created_at"]
        constraints = [models.UniqueConstraint(fields=["team", "user"], name="one_role_in_a_team")]

    def __str__(self) -> str:
        return f"{self.user} in {self.team}"


class Invitation(Record):
    """Deleted by its one use."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="invitations")
    role = models.CharField(max_length=10, choices=Role)
    email = models.EmailField(blank=True)
    digest = models.CharField(max_length=64, unique=True)
    created_by = models.ForeignKey(User, models.CASCADE, related_name="+")
    expires_at = models.DateTimeField()

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"invitation for {self.email}" if self.email else "invitation by link"


class GroupRule(Record):
    """Those in this group at the single sign-on provider have this role in the team."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="group_rules")
    group = models.CharField(max_length=300)
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        ordering = ["group"]
        constraints = [models.UniqueConstraint(fields=["team", "group"], name="one_rule_for_a_group")]

    def __str__(self) -> str:
        return self.group
