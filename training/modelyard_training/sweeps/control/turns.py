from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from modelyard_training.sweeps.models import Sweep


class Overtaken(Exception):
    """A user or another controller has changed the sweep since it was read."""


@contextmanager
def turn(sweep: Sweep) -> Iterator[None]:
    with transaction.atomic():
        if not Sweep.objects.filter(pk=sweep.pk, revision=sweep.revision).update(revision=sweep.revision + 1):
            raise Overtaken
        yield
    sweep.revision += 1
