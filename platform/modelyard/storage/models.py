from django.db import models

from modelyard.projects.models import Project


class FileState(models.TextChoices):
    WRITING = "writing"  # Its bytes are on their way. It counts against the limit already.
    STORED = "stored"
    RELEASED = "released"  # Nothing holds it, and its bytes are about to be deleted.


class StoredFile(models.Model):
    """A project has one of each content. The row exists before the bytes and after them, so none are ever forgotten."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="+")
    key = models.CharField(max_length=200, unique=True)
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField(max_length=64)
    state = models.CharField(max_length=10, choices=FileState)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [
            models.Index(fields=["project", "sha256"]),
            models.Index(fields=["state"], condition=~models.Q(state="stored"), name="unsettled_files"),
        ]

    def __str__(self) -> str:
        return self.key


class Hold(models.Model):
    """One reason to keep a file. A named holder has at most one on a file; a `discard` undoes an unnamed one."""

    file = models.ForeignKey(StoredFile, models.DO_NOTHING, related_name="holds")
    holder = models.CharField(max_length=100, blank=True, db_index=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["holder", "file"], condition=~models.Q(holder=""), name="one_named_hold")
        ]

    def __str__(self) -> str:
        return f"{self.holder} holds {self.file_id}"
