from django.db import models

from modelyard.core.models import Record
from modelyard_notebooks.notebooks.models.notebooks import Notebook


class Ticket(Record):
    """Lets one browser into one stay of a notebook. Once it is used, the row stands for that browser's cookie."""

    notebook = models.ForeignKey(Notebook, models.CASCADE, related_name="tickets")
    attempt = models.ForeignKey("cluster.Attempt", models.SET_NULL, null=True, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    path = models.TextField(help_text="Where in the notebook it leads.")
    site_url = models.TextField(help_text="The platform's address, as the owner reached it.")
    expires_at = models.DateTimeField()
    cookie_digest = models.CharField(max_length=64, blank=True, db_index=True, help_text="Empty until it is used.")
    # What it was asked for with. Entry ends when that does.
    session_key = models.CharField(max_length=40, blank=True)
    api_token = models.ForeignKey("accounts.ApiToken", models.CASCADE, null=True, related_name="+")
    password_mark = models.CharField(max_length=64)

    def __str__(self) -> str:
        return f"ticket to {self.notebook_id}"


class Port(models.Model):
    """Which notebook has, or last had, one of MODELYARD_NOTEBOOK_PORTS."""

    number = models.PositiveIntegerField(primary_key=True)
    notebook = models.OneToOneField(Notebook, models.SET_NULL, null=True, related_name="port")
    used_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"port {self.number}"
