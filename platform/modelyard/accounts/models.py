from django.contrib.auth.models import AbstractUser
from django.db import models

from modelyard.core.models import Record, new_id


class User(AbstractUser):
    """`is_superuser` marks a site admin."""

    id = models.CharField(primary_key=True, max_length=12, default=new_id, editable=False)

    class Meta:
        ordering = ["username"]


class ApiToken(Record):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    last_used_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.name


class SetupLink(models.Model):
    """Exists only while no admin can log in, and is deleted by its one use."""

    digest = models.CharField(max_length=64, primary_key=True)

    def __str__(self) -> str:
        return "setup link"
