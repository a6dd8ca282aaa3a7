from django.db import models

from modelyard.accounts.models import User
from modelyard.core.models import Record


class Notice(Record):
    class Kind(models.TextChoices):
        FAILURE = "failure"
        PREEMPTION = "preemption"
        BUDGET = "budget"

    user = models.ForeignKey(User, models.CASCADE, related_name="notices")
    kind = models.CharField(max_length=20, choices=Kind)
    title = models.CharField(max_length=300)
    text = models.TextField()
    link = models.CharField(max_length=300, help_text="A page's path.")
    key = models.CharField(max_length=300, help_text="Names the event, so that nobody is told of it twice.")
    read_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-created_at"]
        constraints = [models.UniqueConstraint(fields=["user", "key"], name="one_notice_for_an_event")]

    def __str__(self) -> str:
        return self.title
