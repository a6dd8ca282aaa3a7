from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from modelyard.projects import services as projects
from modelyard_training.sweeps.models import Sweep


class Overtaken(Exception):
    """A user or another controller has changed the sweep since it was read."""


@contextmanager
def turn(sweep: Sweep, *, with_project: bool = False) -> Iterator[None]:
    """The project's lock comes first, as it does for whoever deletes a pipeline or a run that the sweep points to."""
    with transaction.atomic():
        if with_project:
            projects.lock(sweep.project)
        if not Sweep.objects.filter(pk=sweep.pk, revision=sweep.revision).update(revision=sweep.revision + 1):
            raise Overtaken
        yield
    sweep.revision += 1
