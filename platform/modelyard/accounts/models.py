from django.contrib.auth.models import AbstractUser
from django.db import models

from modelyard.core.models import Record, new_id


class User(AbstractUser):
    """`is_superuser` marks a site admin."""

    id = models.CharField(primary_key=True, max_length=12, default=new_id, editable=False)
    deactivations = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["username"]

    def get_session_auth_hash(self) -> str:
        """A session from before a deactivation stays ended after the user is reactivated."""
        return f"{super().get_session_auth_hash()}{self.deactivations or ''}"


class Identity(models.Model):
    """Who a user is to the single sign-on provider. Only this, never a name or an address, leads to the account."""

    user = models.ForeignKey(User, models.CASCADE, related_name="identities")
    issuer = models.CharField(max_length=500)
    subject = models.CharField(max_length=255)
    made_admin = models.BooleanField(default=False, help_text="A group made the user a site admin, and can undo it.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["issuer", "subject"], name="one_user_for_an_identity"),
            models.UniqueConstraint(fields=["issuer", "user"], name="one_identity_for_a_user"),
        ]

    def __str__(self) -> str:
        return f"{self.subject} at {self.issuer}"


class ApiToken(Record):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    last_used_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.name


class SetupLink(models.Model):
    """Exists only while no admin can log in, and is deleted by its one use."""

    digest = models.CharField(max_length=64, primary_key=True)

    def __str__(self) -> str:
        return "setup link"
