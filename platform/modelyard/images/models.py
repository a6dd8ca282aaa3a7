from django.db import models

from modelyard.accounts.models import User
from modelyard.core.models import Record
from modelyard.datasets.models import Dataset, DatasetVersion


class ImageVersion(models.Model):
    """What a version of images or arrays has besides its index, which is the version's table."""

    version = models.OneToOneField(DatasetVersion, models.CASCADE, primary_key=True, related_name="+")
    manifest = models.JSONField()
    profile = models.JSONField()
    others_key = models.CharField(max_length=200)
    previews_key = models.CharField(max_length=200)
    holder = models.CharField(
        max_length=100, db_index=True, help_text="Holds the files, for all the versions that differ only in labels."
    )

    def __str__(self) -> str:
        return f"the images of {self.version}"


class Draft(Record):
    """A dataset's unpublished labels, which its members share. Every change locks this row."""

    dataset = models.OneToOneField(Dataset, models.CASCADE, related_name="+")
    base = models.ForeignKey(DatasetVersion, models.CASCADE, related_name="+")
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    revision = models.PositiveIntegerField(default=0)
    classes = models.JSONField(help_text="Names by id, the base's first. A removed class leaves a null.")
    labels = models.BinaryField(help_text="The class id of each of the base's images, or -1; see `vectors`.")

    def __str__(self) -> str:
        return f"the draft of {self.dataset}"


class Edit(models.Model):
    """One step in a draft. It is kept for undoing it, and for telling people what others have changed."""

    draft = models.ForeignKey(Draft, models.CASCADE, related_name="edits")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    revision = models.PositiveIntegerField()
    rows = models.BinaryField(help_text="The images whose label it changed.")
    before = models.BinaryField(help_text="Their labels until then.")
    undoable = models.BooleanField()
    undone = models.BooleanField(default=False, help_text="It was undone, or is the undoing of another.")

    class Meta:
        ordering = ["-revision"]
        constraints = [models.UniqueConstraint(fields=["draft", "revision"], name="edits_are_numbered")]

    def __str__(self) -> str:
        return f"edit {self.revision} of {self.draft}"
