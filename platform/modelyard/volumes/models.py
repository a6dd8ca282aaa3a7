from django.db import models

from modelyard.cluster.models import Node
from modelyard.projects.models import InProject


class VolumeKind(models.TextChoices):
    HOME = "home"
    SHARED = "shared"


class Volume(InProject):
    """A lasting folder. It has no place until a workload first uses it, and then exists there or is lost."""

    kind = models.CharField(max_length=10, choices=VolumeKind)
    on_site_volume = models.BooleanField(default=False)
    node = models.ForeignKey(
        Node,
        models.PROTECT,
        null=True,
        related_name="+",
        help_text="Whose own disk holds it. After a move to the site's volume, who still has the old copy.",
    )
    size = models.PositiveBigIntegerField(null=True, help_text="In bytes, as last measured.")
    measured_at = models.DateTimeField(null=True)
    used_at = models.DateTimeField(null=True, help_text="When a workload was last seen to have it.")
    deleted_at = models.DateTimeField(null=True, help_text="The row stays until a node has removed the files.")

    class Meta:
        ordering = ["created_at", "pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["project"], condition=models.Q(kind="shared", deleted_at=None), name="one_shared_folder"
            )
        ]

    def __str__(self) -> str:
        return f"{self.kind} folder {self.pk}"

    @property
    def placed(self) -> bool:
        return self.on_site_volume or self.node_id is not None

    @property
    def title(self) -> str:
        return "The home folder" if self.kind == VolumeKind.HOME else "The project's shared folder"

    @property
    def node_name(self) -> str | None:
        """Of the one node on which it can be used."""
        return self.node.name if self.node and not self.on_site_volume else None


class Marker(models.Model):
    """What the site has written on its volume, by which a node tells that from the empty folder beneath a mount."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    text = models.CharField(max_length=64)

    def __str__(self) -> str:
        return "the marker of the site's volume"
