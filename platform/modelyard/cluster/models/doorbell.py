from django.db import models


class Doorbell(models.Model):
    """One row, which schedulers watch so that they need not read the whole queue to learn that nothing changed."""

    rings = models.PositiveBigIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.rings} rings"
