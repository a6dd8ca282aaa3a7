"""The base of every row that has an address."""

import secrets

from django.db import models

# Without look-alikes (0/o, 1/l), since people read ids from one window and type them in another.
_ALPHABET = "abcdefghijkmnpqrstuvwxyz23456789"


def new_id() -> str:
    return "".join(secrets.choice(_ALPHABET) for _ in range(12))


class Record(models.Model):
    id = models.CharField(primary_key=True, max_length=12, default=new_id, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True
