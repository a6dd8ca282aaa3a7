"""Tells schedulers that a pass is worth making. A ring that is lost only delays it until their next routine pass."""

from django.db import transaction
from django.db.models import F

from modelyard.cluster.models import Doorbell


def ring() -> None:
    # After the commit: the scheduler must see the change, and no transaction should hold this one row's lock.
    transaction.on_commit(_count, robust=True)


def rings() -> int:
    return Doorbell.objects.filter(pk=1).values_list("rings", flat=True).first() or 0


def _count() -> None:
    if not Doorbell.objects.filter(pk=1).update(rings=F("rings") + 1):
        Doorbell.objects.bulk_create([Doorbell(pk=1, rings=1)], ignore_conflicts=True)
