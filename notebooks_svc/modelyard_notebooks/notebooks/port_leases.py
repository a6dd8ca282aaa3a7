"""Lends MODELYARD_NOTEBOOK_PORTS to running notebooks.

A port is an origin, and a browser remembers things by origin. So a notebook gets its last port again if it can, and
otherwise the one that has rested longest.
"""

import contextlib

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef
from django.db.models.functions import Coalesce, Greatest
from django.utils import timezone

from modelyard.cluster.models import Attempt
from modelyard.core.errors import Conflict
from modelyard_notebooks.notebooks.models import Notebook, Port


def lease(notebook: Notebook) -> int:
    numbers = settings.NOTEBOOK_ORIGINS.ports
    Port.objects.filter(notebook=notebook).exclude(number__in=numbers).update(notebook=None)
    held = Port.objects.filter(notebook=notebook)
    # A round is lost only to another request that has got a port.
    while not held.update(used_at=timezone.now()):
        with contextlib.suppress(IntegrityError), transaction.atomic():
            _take_one(notebook, numbers)
    return held.get().number


def _take_one(notebook: Notebook, numbers: tuple[int, ...]) -> None:
    now, ports = timezone.now(), Port.objects.filter(number__in=numbers)
    if unused := set(numbers) - set(ports.values_list("number", flat=True)):
        Port.objects.create(number=min(unused), notebook=notebook, used_at=now)
        return
    running = Attempt.objects.filter(workload=OuterRef("notebook__workload"), ended_at=None, running_at__isnull=False)
    last_use = Greatest("used_at", Coalesce("notebook__used_at", "used_at"))
    if rested := ports.filter(~Exists(running)).order_by(last_use, "number").first():
        # Its notebook may have started again meanwhile, and has then changed `used_at`.
        Port.objects.filter(pk=rested.pk, used_at=rested.used_at).update(notebook=notebook, used_at=now)
    elif not ports.filter(notebook=notebook).exists():
        raise Conflict(
            f"Every port for notebooks ({len(numbers)}) belongs to one that is running. This one opens once another "
            "stops. A site admin can widen MODELYARD_NOTEBOOK_PORTS."
        )
