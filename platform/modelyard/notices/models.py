from django.db import models
from django.utils import timezone

from modelyard.accounts.models import User
from modelyard.core.models import Record


class Notice(Record):
    class Kind(models.TextChoices):
        FAILURE = "failure"
        PREEMPTION = "preemption"
        BUDGET = "budget"
        DRIFT = "drift"
        ROLLBACK = "rollback"
        HANG = "hang"
        NOTEBOOK = "notebook"

    user = models.ForeignKey(User, models.CASCADE, related_name="notices")
    kind = models.CharField(max_length=20, choices=Kind)
    title = models.CharField(max_length=300)
    text = models.TextField()
    link = models.CharField(max_length=300, help_text="A page's path.")
    key = models.CharField(max_length=300, help_text="Names the event, so that nobody is told of it twice.")
    read_at = models.DateTimeField(null=True)
    mail_due_at = models.DateTimeField(
        null=True, default=timezone.now, db_index=True, help_text="Empty once it is mailed, or is not to be."
    )
    mail_tries = models.PositiveSmallIntegerField(default=0)

    class Meta:
        ordering = ["-created_at"]
        indexes = [models.Index(fields=["user", "-created_at"])]
        constraints = [models.UniqueConstraint(fields=["user", "key"], name="one_notice_for_an_event")]

    def __str__(self) -> str:
        return self.title
