from django.db import models

from modelyard.accounts.models import User
from modelyard.core.models import Record


class GitAuthor(models.Model):
    """Whose name a user's commits bear."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="+")
    name = models.CharField(max_length=100, blank=True)
    email = models.CharField(max_length=254, blank=True)

    def __str__(self) -> str:
        return self.name


class GitCredential(Record):
    """No route gives its token back. Only a node reads it, for a notebook of the same user."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    host = models.CharField(max_length=300, help_text="As `inside.contract.GitCredential` has it.")
    username = models.CharField(max_length=200)
    sealed = models.TextField(help_text="The token, encrypted.")
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["host"]
        constraints = [models.UniqueConstraint(fields=["user", "host"], name="one_git_credential_for_a_host")]

    def __str__(self) -> str:
        return self.host
